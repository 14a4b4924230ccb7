"""A finished sniff as one pattern, with a history of fixed size."""

import numpy as np

from enose_daemon.stream.sniff_trace import Sniff
from enose_daemon.types import sniff as rows
from enose_daemon.types.data import Bools, Floats
from enose_daemon.types.pattern import Pattern
from enose_daemon.types.result import Result, invalid
from enose_daemon.types.sniff import SniffSettings
from enose_drivers.block import Stage

SHORTEST_SHARE = 0.25  # of the shortest exposure that calibration saw
OPENING_SHARE = 0.02  # of the exposure: the baseline of a sniff with no reference air
LATE_ODOUR = 3.0  # times the change within the usual length
POINTS_IN_A_ROW = 16
SHARES = (0.02, 0.25, 0.5, 0.75, 0.98)


def sniff_pattern(sniff: Sniff, settings: SniffSettings) -> Pattern | Result:
    """The sniff's pattern, or an `invalid` result that says why it has none."""
    if problem := _problem(sniff, settings):
        return invalid(problem)
    times, values = sniff.means()
    finite = np.isfinite(values)
    off_scale = np.isinf(values).sum(axis=0) > max(1, len(times) // 50)
    readable = (finite.mean(axis=0) > 0.5) & ~off_scale
    readable &= ~(settings.restless & is_still(values))
    if not readable.any() and not off_scale.any():
        return invalid("no channel gave a reading that changed during the sniff")
    history = np.full((rows.HISTORY_ROWS, len(readable)), np.nan)
    if readable.any():
        levels = np.arcsinh(values / settings.knees) - np.arcsinh(settings.usual / settings.knees)
        history[:, readable] = _history(sniff, times, _mend(times, levels[:, readable]), settings)
    # A constant channel must give zeros, or standardising makes a feature of its rounding errors.
    history = history.round(12)
    exposure = history[rows.EXPOSE]
    strongest = np.argmax(np.nansum(exposure**2, axis=1))
    return Pattern(response=exposure[strongest], history=history, off_scale=bool(off_scale.any()))


def is_still(values: Floats) -> Bools:
    """For each channel, whether all that it read is one value, to within rounding."""
    finite = np.where(np.isfinite(values), values, np.nan)
    highest, lowest = np.fmax.reduce(finite), np.fmin.reduce(finite)
    return highest - lowest <= 1e-12 * np.abs(highest)


def exposure_span(sniff: Sniff, staged: bool) -> tuple[float, float]:
    """A model that knows no stages takes the whole cycle as the exposure."""
    traces = [sniff.traces[Stage.SAMPLE]] if staged else list(sniff.traces.values())
    return traces[0].start, traces[-1].end


def _problem(sniff: Sniff, settings: SniffSettings) -> str | None:
    if not sniff.exposed:
        return "the sniff has no sample stage"
    if settings.stabilise and Stage.REFERENCE not in sniff.traces:
        return "the sniff has no reference air before the sample, as the calibration's had"
    if settings.purge and sniff.seconds(Stage.PURGE) < SHORTEST_SHARE * settings.purge:
        return f"the purge was missing or cut short: calibration's took {settings.purge:.3g} s"
    start, end = exposure_span(sniff, settings.staged)
    if end - start < SHORTEST_SHARE * settings.shortest:
        return f"the sniff is too short: {end - start:.3g} s, against {settings.expose:.3g} s"
    return None


def _mend(times: Floats, levels: Floats) -> Floats:
    """Bridge failed reads, and remove lone spikes with a running median of three."""
    for column in levels.T:
        read = np.isfinite(column)
        column[~read] = np.interp(times[~read], times[read], column[read])
    if len(levels) >= 4:
        levels[1:-1] = np.median([levels[:-2], levels[1:-1], levels[2:]], axis=0)
        # Tukey's end rule, which leaves a steady slope as it is.
        for end, near, far in ((0, 1, 2), (-1, -2, -3)):
            onward = 3 * levels[near] - 2 * levels[far]
            levels[end] = np.median([levels[end], levels[near], onward], axis=0)
    return levels


def _history(sniff: Sniff, times: Floats, levels: Floats, settings: SniffSettings) -> Floats:
    def course(within: tuple[float, float], first: float, seconds: float, part: slice) -> Floats:
        """Means over equal steps of real time. A stage that ends early holds its last level."""
        count = part.stop - part.start
        points = count * POINTS_IN_A_ROW
        grid = np.clip(first + seconds * (np.arange(points) + 0.5) / points, *within)
        curves = np.column_stack([np.interp(grid, times, column) for column in levels.T])
        return curves.reshape(count, POINTS_IN_A_ROW, -1).mean(axis=1)

    start, end = exposure_span(sniff, settings.staged)
    history = np.zeros((rows.HISTORY_ROWS, levels.shape[1]))
    if settings.stabilise:
        span = (times[0], times[max(int(np.searchsorted(times, start)) - 1, 0)])
        reference = course(span, start - settings.stabilise, settings.stabilise, rows.STABILISE)
        baseline = reference[len(reference) // 2 :].mean(axis=0)
        history[rows.STABILISE] = reference - baseline
    else:
        baseline = course((start, end), start, OPENING_SHARE * settings.expose, rows.BASELINE)[0]
    history[rows.BASELINE] = baseline
    usual, whole = (
        course((start, end), start, seconds, rows.EXPOSE) - baseline
        for seconds in (settings.expose, end - start)
    )
    # What follows the usual length is left out, unless that is when the odour came.
    late = np.linalg.norm(whole) > LATE_ODOUR * np.linalg.norm(usual)
    history[rows.EXPOSE] = whole if late else usual
    if settings.purge:
        purge = sniff.traces[Stage.PURGE]
        span = (purge.start, purge.end)
        history[rows.PURGE] = course(span, purge.start, settings.purge, rows.PURGE) - baseline
    # These cover all of the exposure, however long it is and whenever the odour came.
    exposed = levels[np.searchsorted(times, start) : np.searchsorted(times, end) + 1]
    history[rows.QUANTILES] = np.quantile(exposed, SHARES, axis=0) - baseline
    return history
