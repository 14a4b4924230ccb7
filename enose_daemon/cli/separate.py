"""`enose separate`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from cyclopts import Parameter
from cyclopts.validators import Number

from enose_daemon.calibration.separation.matching import THRESHOLD, Method, best_match
from enose_daemon.calibration.separation.preprocessing import Baseline, Compression, Normalisation
from enose_daemon.cli.common.output import Flag, print_json, print_table, progress_bar
from enose_daemon.cli.common.reading import DEFAULT_READING, Reading
from enose_daemon.files.paths import expand_folders
from enose_daemon.types.errors import InputError, blaming

if TYPE_CHECKING:
    from enose_daemon.calibration.separation.sources import Sources


def separate(
    *inputs: Path,
    sources: int | None = None,
    model: Path | None = None,
    library: Path | None = None,
    match: Method = "correlation",
    threshold: Annotated[float, Parameter(validator=Number(gte=-1, lte=1))] = THRESHOLD,
    refine: bool = True,
    whole: Flag = False,
    baseline: Baseline = "fractional",
    compression: Compression = "steady",
    normalise: Normalisation = "none",
    json: Flag = False,
    reading: Reading = DEFAULT_READING,
) -> None:
    """Find the fingerprints of the gases in unlabelled responses, with no calibration.

    Parameters
    ----------
    inputs
        Pattern tables or, with --whole, one recording for each exposure.
    sources
        How many gases there are. By default the data decide.
    model
        Name each source after the most similar analyte of this model.
    library
        Or of this labelled pattern table.
    match
        Compare with each gas's mean response, or take a vote of the 3 nearest responses.
    threshold
        The least correlation that earns a name.
    refine
        Move FICA's fingerprints to the edges of the responses. Not for gases that are never absent.
    whole
        Each input is a recording of one exposure, and starts in clean air.
    baseline
        With --whole: R - R0, R / R0, or (R - R0) / R0.
    compression
        With --whole: the greatest change, or the mean one.
    normalise
        Before ICA: each row to length 1, each sensor to variance 1, or each row to variance 1.
    json
        One JSON object for each source.
    """
    from enose_daemon.calibration.separation import inputs as reader
    from enose_daemon.calibration.separation.sources import find_sources

    paths, options = expand_folders(inputs), reading.options()
    if not paths:
        raise InputError("give a pattern table, or recordings and --whole")
    if whole:
        data = reader.from_exposures(paths, options, baseline, compression)
    else:
        data = reader.from_tables(paths, options)
    known = reader.library_of_model(model, data.channels) if model else []
    known += reader.library_of_table(library, data.channels, options) if library else []
    fica = replace(data.fica, normalisation=normalise)
    with blaming(data.path), progress_bar() as progress:
        found = find_sources(data.responses, sources, fica, refine, progress)

    entries = _entries(found, data.channels)
    for entry, fingerprint in zip(entries, found.fingerprints, strict=True) if known else ():
        best = best_match(fingerprint, known, match)
        name = best.nearest if best.correlation >= threshold else None
        entry |= {"name": name, "nearest": best.nearest, "correlation": best.correlation}
    if json:
        for entry in entries:
            print_json(entry)
    else:
        _print(entries, data.channels)


def _entries(found: "Sources", channels: Sequence[str]) -> list[dict[str, Any]]:
    present = found.amounts > 0
    alone = present & (present.sum(axis=1, keepdims=True) == 1)
    return [
        {
            "source": place + 1,
            "rows": int(present[:, place].sum()),
            "alone": int(alone[:, place].sum()),
            "fingerprint": {
                channel: value if np.isfinite(value) else None
                for channel, value in zip(channels, fingerprint.tolist(), strict=True)
            },
        }
        for place, fingerprint in enumerate(found.fingerprints)
    ]


def _print(entries: Sequence[dict[str, Any]], channels: Sequence[str]) -> None:
    rows = [[key, *(entry[key] for entry in entries)] for key in ("rows", "alone")]
    if "nearest" in entries[0]:
        rows.append(["name", *(entry["name"] or "-" for entry in entries)])
        rows.append(
            ["most like", *(f"{e['nearest']}, r = {e['correlation']:.2f}" for e in entries)]
        )
    rows.append([""] * (len(entries) + 1))
    for channel in channels:
        values = (entry["fingerprint"][channel] for entry in entries)
        rows.append([channel, *("-" if value is None else f"{value:.4g}" for value in values)])
    print_table(["", *(f"source {entry['source']}" for entry in entries)], rows)
