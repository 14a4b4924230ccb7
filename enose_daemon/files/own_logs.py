"""Recordings that each have a log beside them, as bench runs leave them."""

from collections.abc import Sequence
from dataclasses import replace

from enose_daemon.files.exposures import log_beside, read_exposure_log
from enose_daemon.files.labels import label_key, one_spelling
from enose_daemon.files.matching import match_exposures
from enose_daemon.files.options import ReadOptions
from enose_daemon.files.recording import Recording
from enose_daemon.types.errors import InputError
from enose_daemon.types.exposure import Exposure


def own_exposures(recordings: Sequence[Recording], options: ReadOptions) -> list[Exposure]:
    """The rows of all the logs, with each analyte in one spelling and one unit."""
    rows: list[Exposure] = []
    for recording in recordings:
        if not (log := log_beside(recording.path)).is_file():
            raise InputError(
                f"{recording.path}: has no {log.name} beside it, as other recordings have. "
                "Add it, or give one log for them all with --exposures"
            )
        rows += match_exposures([recording], read_exposure_log(log, options), log)
    return in_one_spelling(rows)


def in_one_spelling(rows: Sequence[Exposure]) -> list[Exposure]:
    """Rows from several files, with their names alike. Raises InputError if their units differ."""
    firsts: dict[str, Exposure] = {}
    for row in rows:
        if row.unit != (first := firsts.setdefault(label_key(row.analyte), row)).unit:
            raise InputError(
                f"{row.recording}: has {row.analyte} in {row.unit or 'no unit'}, and "
                f"{first.recording} has it in {first.unit or 'no unit'}. Use one unit for each gas"
            )
    names = one_spelling([row.analyte for row in rows])
    groups = one_spelling([row.group or "" for row in rows])
    return [
        replace(row, analyte=name, group=group or None)
        for row, name, group in zip(rows, names, groups, strict=True)
    ]
