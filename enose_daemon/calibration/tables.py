"""Several pattern tables as one set of examples."""

from collections.abc import Sequence

import numpy as np

from enose_daemon.files.labels import label_key
from enose_daemon.files.patterns import PatternTable, number_groups, with_ranges
from enose_daemon.files.recording import Recording
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.errors import InputError
from enose_daemon.types.examples import Examples
from enose_daemon.types.model import Model
from enose_daemon.types.names import places_by_name


def places_of(file: PatternTable | Recording, like: PatternTable | Recording | Model) -> list[int]:
    """Where the channels of a model, or of the first file, are in this file."""
    if isinstance(like, Model):
        return like.columns_in(file.channels, file.unit, file.path)
    if file.unit and like.unit and file.unit != like.unit:
        raise InputError(f"{file.path}: is in {file.unit}, but {like.path} is in {like.unit}")
    places = places_by_name(like.channels, file.channels)
    if missing := [name for name in like.channels if name not in places]:
        raise InputError(
            f"{file.path}: lacks the channel {missing[0]}, which {like.path} has. "
            "Choose the channels that all files have with --channels"
        )
    return [places[name] for name in like.channels]


def join_tables(tables: Sequence[PatternTable], like: Model | None = None) -> Examples:
    """Channels, analytes and groups match by name. An analyte that a table lacks is absent."""
    parts = [table.examples() for table in tables]
    analytes = _all_analytes(tables)
    amounts = np.concatenate([table.amounts_of(analytes) for table in tables])
    responses = [
        part.responses[:, places_of(table, like or tables[0])]
        for table, part in zip(tables, parts, strict=True)
    ]
    ages = [part.ages for part in parts if part.ages is not None]
    times = [part.times for part in parts if part.times is not None]
    if 0 < len(ages) < len(parts):
        ageless = next(table.path for table in tables if table.ages is None)
        raise InputError(f"{ageless}: has no `age`, as other tables do. Give it in all or in none")
    return Examples(
        channels=(like or tables[0]).channels,
        analytes=with_ranges(analytes, amounts),
        responses=np.concatenate(responses),
        amounts=amounts,
        groups=number_groups(tables),
        ages=np.concatenate(ages) if ages else None,
        times=np.concatenate(times) if len(times) == len(parts) else None,
        runs=np.repeat(np.arange(len(parts)), [len(part) for part in parts]),
    )


def _all_analytes(tables: Sequence[PatternTable]) -> list[Analyte]:
    analytes: dict[str, Analyte] = {}
    for table in tables:
        for analyte in table.analytes:
            first = analytes.setdefault(label_key(analyte.name), analyte)
            if first.unit != analyte.unit:
                here, there = (each.unit or "no unit" for each in (analyte, first))
                raise InputError(f"{table.path}: {analyte.name} has {here}, and before had {there}")
    return list(analytes.values())
