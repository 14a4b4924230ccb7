"""A user's files as responses to separate, and as a library to name them from."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from enose_daemon.calibration.separation.fica import Fica
from enose_daemon.calibration.separation.known import KnownGas, gases_alone, gases_of
from enose_daemon.calibration.separation.preprocessing import (
    Baseline,
    Compression,
    clean_air,
    compress,
)
from enose_daemon.calibration.tables import places_of
from enose_daemon.files.columns import with_role
from enose_daemon.files.model_file import read_model
from enose_daemon.files.options import ReadOptions
from enose_daemon.files.patterns import read_pattern_table
from enose_daemon.files.recording import open_recording
from enose_daemon.types.data import Floats
from enose_daemon.types.errors import InputError
from enose_daemon.types.names import places_by_name

LEAST_SHARED = 3


@dataclass(frozen=True)
class Unlabelled:
    path: Path  # the first file
    channels: tuple[str, ...]
    responses: Floats
    fica: Fica


def from_tables(paths: Sequence[Path], options: ReadOptions) -> Unlabelled:
    """Groups that are all of one size are taken as repeats of one mixture each."""
    tables = [read_pattern_table(path, options) for path in paths]
    first = tables[0]
    responses = np.vstack([table.responses[:, places_of(table, first)] for table in tables])
    groups = [(place, name) for place, table in enumerate(tables) for name in table.groups or ()]
    sizes, repeats = set(Counter(groups).values()), 1
    if len(groups) == len(responses) and len(sizes) == 1 < len(set(groups)):
        responses, repeats = (
            responses[sorted(range(len(groups)), key=groups.__getitem__)],
            min(sizes),
        )
    fica = Fica(_types(first.channels, first.types), repeats)
    return Unlabelled(first.path, first.channels, responses, fica)


def from_exposures(
    paths: Sequence[Path], options: ReadOptions, baseline: Baseline, compression: Compression
) -> Unlabelled:
    """Each recording is one exposure, and starts in clean air."""
    first = open_recording(paths[0], options)
    recordings = (open_recording(path, options) for path in paths)
    curves = (each.read().values[:, places_of(each, first)] for each in recordings)
    responses = np.array([compress(curve, baseline, compression) for curve in curves])
    types = _types(first.channels, [column.type for column in with_role(first.columns, "channel")])
    fica = Fica(types, clean_air=clean_air(baseline))
    return Unlabelled(first.path, first.channels, responses, fica)


def library_of_model(path: Path, channels: Sequence[str]) -> list[KnownGas]:
    model = read_model(path)
    return _on_channels(gases_of(model), model.channels, channels, path)


def library_of_table(path: Path, channels: Sequence[str], options: ReadOptions) -> list[KnownGas]:
    examples = read_pattern_table(path, options).examples()
    gases = gases_alone(examples.analytes, examples.amounts, examples.responses)
    return _on_channels(gases, examples.channels, channels, path)


def _on_channels(
    gases: Sequence[KnownGas], theirs: Sequence[str], ours: Sequence[str], path: Path
) -> list[KnownGas]:
    """NaN for a channel of ours that the library lacks."""
    if not gases:
        raise InputError(f"{path}: has no gas by itself to compare with. Give a --library that has")
    known = places_by_name(ours, theirs)
    places = np.array([known.get(name, -1) for name in ours])
    if (shared := (places >= 0).sum()) < LEAST_SHARED:
        raise InputError(
            f"{path}: shares {shared} channels with the data, and a correlation needs "
            f"{LEAST_SHARED}. Channels match by name"
        )
    return [
        replace(gas, responses=np.where(places < 0, np.nan, gas.responses[:, places]))
        for gas in gases
    ]


def _types(channels: Sequence[str], types: Sequence[str | None]) -> list[str]:
    return [kind or f"only {name}" for name, kind in zip(channels, types, strict=True)]
