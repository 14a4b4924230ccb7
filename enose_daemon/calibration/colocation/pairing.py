"""Each reading of a reference analyser, beside the sensors' mean over the same time."""

from collections.abc import Sequence

import numpy as np

from enose_daemon.files.blocks import window_means
from enose_daemon.files.labelling import Truth
from enose_daemon.files.labels import label_key
from enose_daemon.files.recording import Recording
from enose_daemon.stream.colocation_stream import inputs_of
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.colocation import CLIMATE_INPUTS, ColocationSettings
from enose_daemon.types.data import Floats
from enose_daemon.types.errors import InputError
from enose_daemon.types.examples import DATED, Examples

MOST_PAIRS = 5000
LONGEST_STEP = 10.0  # seconds between readings, however slow the reference was
# An analyser's time may be the middle of its period, the start or the end. These are in periods.
_PERIOD_STARTS = (-0.5, 0.0, -1.0)


def pair_with_reference(
    recordings: Sequence[Recording], truths: Sequence[Truth]
) -> tuple[Examples, ColocationSettings]:
    """An example's response is the raw channels, and then the temperature and the humidity."""
    analytes = merged_analytes([truth.analytes for truth in truths])
    parts, periods = [], []
    for recording, truth in zip(recordings, truths, strict=True):
        amounts = amounts_of(analytes, truth.analytes, truth.amounts)
        first, last = recording.span()
        is_read = ~np.isnan(amounts).all(axis=1)
        steps = np.diff(np.unique(truth.times[is_read]))
        period = float(np.median(steps)) if len(steps) else 0.0
        rows = np.flatnonzero(
            is_read & (truth.times > first - period) & (truth.times < last + period)
        )
        if len(rows) < 2:
            raise InputError(
                f"{recording.path}: the reference has no readings between its times {first:.12g} "
                f"and {last:.12g} s. Put both on one clock and time zone"
            )
        rows = rows[np.argsort(truth.times[rows], stable=True)][
            :: 1 + len(rows) * len(truths) // MOST_PAIRS
        ]
        inputs = _best_means(recording, truth.times[rows], period, amounts[rows])
        parts.append(np.column_stack([truth.times[rows], amounts[rows], inputs]))
        periods.append(period)
    table = np.vstack(parts)
    times, amounts, inputs = (
        table[:, 0],
        table[:, 1 : 1 + len(analytes)],
        table[:, 1 + len(analytes) :],
    )
    channels = (*recordings[0].channels, *CLIMATE_INPUTS)
    settings = ColocationSettings(
        step=min(LONGEST_STEP, *periods),
        longest_still=np.max([_longest_still(recording) for recording in recordings], axis=0),
        ended_at=float(times.max()) if times.max() > DATED else None,
    )
    return Examples(
        channels, analytes, inputs, amounts, np.arange(len(table)), times=times
    ), settings


def merged_analytes(lists: Sequence[Sequence[Analyte]]) -> tuple[Analyte, ...]:
    """Each analyte once. Raises InputError if one comes in two units."""
    merged: dict[str, Analyte] = {}
    for analyte in (analyte for analytes in lists for analyte in analytes):
        first = merged.setdefault(label_key(analyte.name), analyte)
        if first.unit != analyte.unit or not analyte.unit:
            raise InputError(
                f"{first.name} is in {first.unit} and in {analyte.unit or 'no unit'}. Use one unit"
            )
    return tuple(merged.values())


def amounts_of(wanted: Sequence[Analyte], given: Sequence[Analyte], amounts: Floats) -> Floats:
    """A column for each of `wanted`. What a reference did not measure is not known."""
    places = {label_key(analyte.name): place for place, analyte in enumerate(given)}
    padded = np.column_stack([amounts, np.full(len(amounts), np.nan)])
    return padded[:, [places.get(label_key(analyte.name), -1) for analyte in wanted]]


def _best_means(recording: Recording, times: Floats, period: float, amounts: Floats) -> Floats:
    """The inputs' means over the periods, placed so that they best explain the amounts."""
    starts = np.concatenate([times + start * period for start in _PERIOD_STARTS])
    samples = ((block.times, inputs_of(block)) for block in recording.blocks())
    every, counts = window_means(samples, starts, starts + period)
    means = np.split(np.where(np.isinf(every), np.nan, every), len(_PERIOD_STARTS))
    # With a sample or so to a period, another placing would pair it with its neighbour's reading.
    ways = means if np.median(counts.max(axis=1)) > 2 else means[:1]
    return min(ways, key=lambda inputs: _unexplained(inputs, amounts))


def _longest_still(recording: Recording) -> Floats:
    """For each channel, the most seconds that went by between two changes of its value."""
    longest = np.zeros(len(recording.channels))
    latest, changed_at = np.full((2, len(longest)), np.nan)
    for block in recording.blocks():
        # A pause in the recording is no time that a channel stood still in.
        steps = np.diff(block.times, prepend=block.times[0]).clip(0)
        seconds = np.minimum(steps, np.median(steps[1:]) if len(steps) > 1 else 0).cumsum()
        is_change = np.diff(block.values, axis=0, prepend=latest[None]) != 0
        marks = np.where(is_change, seconds[:, None], np.nan_to_num(changed_at))
        marks = np.maximum.accumulate(marks, axis=0)
        longest = np.maximum(longest, (seconds[:, None] - marks).max(axis=0) + steps[1:2].sum())
        latest, changed_at = block.values[-1], marks[-1] - seconds[-1]
    return longest


def _unexplained(inputs: Floats, amounts: Floats) -> float:
    inputs = inputs[:, np.isfinite(inputs).mean(axis=0) > 0.5]
    total = 0.0
    for column in amounts.T:
        rows = np.isfinite(inputs).all(axis=1) & np.isfinite(column)
        if rows.sum() > inputs.shape[1] + 1 and np.ptp(column[rows]):
            design = np.column_stack([np.ones(rows.sum()), inputs[rows]])
            errors = column[rows] - design @ np.linalg.lstsq(design, column[rows])[0]
            total += errors.var() / column[rows].var()
    return total
