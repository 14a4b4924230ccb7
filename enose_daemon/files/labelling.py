"""What was in the air, wherever it is kept: in columns, file names, folders or a reference file."""

import logging
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path

import numpy as np

from enose_daemon.files.columns import Column, column_for, listed, with_role
from enose_daemon.files.exposures import read_exposure_log
from enose_daemon.files.formats.bosch import tag_names
from enose_daemon.files.formats.opening import open_table
from enose_daemon.files.labels import is_clean_air, label_key, one_spelling
from enose_daemon.files.matching import match_exposures
from enose_daemon.files.meaning.roles import assign_roles
from enose_daemon.files.meaning.settings import settings_of_log
from enose_daemon.files.meaning.times import Clock
from enose_daemon.files.meaning.truth import (
    read_ages,
    read_groups,
    read_labels,
    recorded_amounts,
    truth_of_labels,
)
from enose_daemon.files.options import ReadOptions
from enose_daemon.files.own_logs import in_one_spelling
from enose_daemon.files.pivot import with_a_row_for_each_sample
from enose_daemon.files.recording import Recording
from enose_daemon.files.table import Damage, Rows, refuse
from enose_daemon.files.table_recording import TableRecording
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.data import Floats
from enose_daemon.types.errors import InputError
from enose_daemon.types.exposure import Exposure
from enose_drivers.text.cells import clean_text, is_missing, parse_number
from enose_drivers.text.lines import match_pattern
from enose_drivers.text.units import CONCENTRATIONS, in_ppm, split_quantity, standard_unit

# Set points take a few values, hold each for many samples, and leave some clean air.
_MOST_SET_POINTS = 20
_LEAST_CLEAN_SHARE = 0.02

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Truth:
    """What was in the air at one recording. Each row holds from its time to the next row's."""

    times: Floats
    analytes: tuple[Analyte, ...]
    amounts: Floats  # rows x analytes; NaN is not known
    groups: list[str] | None = None
    ages: Floats | None = None
    is_measured: bool = False  # by a reference analyser, and not set by whoever ran the bench

    @property
    def is_one_sniff(self) -> bool:
        known = self.amounts[~np.isnan(self.amounts).any(axis=1)]
        return len(np.unique(known, axis=0)) == 1


@dataclass(frozen=True)
class Labels:
    """All that is known of the air at some recordings."""

    exposures: Sequence[Exposure] = ()  # each with its recording's path
    truths: Mapping[Path, Truth] = field(default_factory=dict)  # of those with their own labels
    is_logged: bool = False  # a log covers every recording
    is_told: bool = False  # the user has said that the recordings' own labels are the truth

    def of(self, path: Path) -> list[Exposure] | None:
        """A recording's exposures, or None if nothing says what they were."""
        truth = self.truths.get(path)
        if self.is_logged or (truth and not truth.is_measured):
            return [exposure for exposure in self.exposures if exposure.recording == path]
        return None

    def vouching_for(self, path: Path) -> list[Exposure] | None:
        """The same, if a start that they leave uncovered is thereby declared to be clean air."""
        return (
            self.of(path)
            if self.is_logged or (self.is_told and self.is_known(path, -math.inf))
            else None
        )

    def is_known(self, path: Path, time: float) -> bool:
        if (truth := self.truths.get(path)) is None:
            return self.is_logged
        row = max(0, int(truth.times.searchsorted(time, "right")) - 1)
        return not np.isnan(truth.amounts[row]).any()


def find_labels(
    recordings: Sequence[Recording],
    log: Path | None,
    options: ReadOptions,
    analytes: Sequence[Analyte] | None = None,
    *,
    folders: Mapping[Path, str] | None = None,
    as_sniffs: bool = False,
    valve_times: bool = False,
) -> Labels:
    """From the log if there is one, and otherwise from the labels that each recording has.

    Unless the user asks for them, a recording's columns count only if they fit `analytes`.
    """
    if log:
        rows = read_exposure_log(log, options, valve_times)
        return Labels(match_exposures(recordings, rows, log), is_logged=True)
    truths, exposures = dict[Path, Truth](), list[Exposure]()
    for recording in recordings:
        folder = (folders or {}).get(recording.path)
        is_asked = bool(options.says_recording or folder or valve_times)
        try:
            truth = (require_truth if options.says_recording else truth_of)(
                recording, options, folder
            )
            if truth is None or not (is_asked or _fits(truth, analytes or ())):
                continue
            if not truth.is_measured and (truth.is_one_sniff or not as_sniffs):
                exposures += exposures_of([recording], [truth], as_sniffs)[1]
            truths[recording.path] = truth
        except InputError as error:
            if is_asked:
                raise
            logger.warning("%s. Its labels are not used", error)
    return Labels(in_one_spelling(exposures), truths, is_told=options.says_recording)


def _fits(truth: Truth, analytes: Sequence[Analyte]) -> bool:
    units = {label_key(analyte.name): analyte.unit for analyte in analytes}
    shared = [(units[key], a.unit) for a in truth.analytes if (key := label_key(a.name)) in units]
    return bool(shared) and all(None in pair or pair[0] == pair[1] for pair in shared)


def truth_of(recording: Recording, options: ReadOptions, folder: str | None = None) -> Truth | None:
    """None if nothing says what was in the air. `folder` is the class that it is kept under."""
    if options.reference:
        return _read_reference(options.reference, options)
    named = _fields_in_name(recording.path, options)
    analyte = named.get("analyte", folder)
    columns = list(recording.columns)
    if analyte:  # a board's own estimates do not overrule the name that the user gave the file
        guessed = ["label", "analyte", "amount", *["concentration"] * (not options.says_recording)]
        columns = [c for c in columns if c.role not in guessed or c.why == "--role"]
    source = recording.source
    has_gases = any(c.role in ("label", "analyte", "amount") for c in columns)
    if isinstance(source, TableRecording) and (
        has_gases or (analyte and column_for(columns, "concentration"))
    ):
        truth = _in_columns(source, columns, analyte or "")
    elif analyte:
        truth = _of_whole_file(recording.path, options.renamed(analyte), named, options)
    else:
        return None
    if "group" in named:
        truth = replace(truth, groups=[named["group"]] * len(truth.times))
    if "age" in named:
        truth = replace(
            truth, ages=np.full(len(truth.times), _number(recording.path, named["age"]))
        )
    return truth


def require_truth(recording: Recording, options: ReadOptions, folder: str | None = None) -> Truth:
    return truth_of(recording, options, folder) or refuse(
        f"{recording.path}: does not say what was in the air. It needs a column 'label' or one "
        "such as 'CO [ppm]' (or --role NAME=label), --file-names PATTERN, or --exposures LOG"
    )


def exposures_of(
    recordings: Sequence[Recording], truths: Sequence[Truth], as_sniffs: bool
) -> tuple[list[Recording], list[Exposure]]:
    """The recordings without the samples whose air is not known, and the log of the rest."""
    known, exposures = [], []
    for recording, truth in zip(recordings, truths, strict=True):
        if np.any(np.diff(truth.times) < 0):
            refuse(
                f"{recording.path}: its time goes back, so its labels cannot be placed. Split it"
            )
        is_known = np.isnan(truth.amounts).sum(axis=1) == 0
        if not is_known.any():
            refuse(f"{recording.path}: no sample has a label")
        known.append(recording if is_known.all() else recording.during(truth.times, is_known))
        rows = _sniff(truth, int(is_known.argmax())) if as_sniffs else _spans(truth, recording)
        exposures += [replace(row, recording=recording.path) for row in rows]
    return known, in_one_spelling(exposures)


def require_clean_air(truths: Sequence[Truth], source: Path) -> None:
    if not any((truth.amounts == 0).all(axis=1).any() for truth in truths):
        names = listed(list(dict.fromkeys(a.name for truth in truths for a in truth.analytes)))
        refuse(
            f"{source}: labels none of its samples as clean air, only as {names}. Say which label "
            "is clean air with --label NAME=air, or with --label =air if it is no label at all"
        )


def _in_columns(recording: TableRecording, columns: Sequence[Column], analyte: str) -> Truth:
    times, rows = recording.label_changes()
    if amounts := with_role(columns, "amount"):
        analytes, levels = recorded_amounts(rows, amounts)
    else:
        label = column_for(columns, "label") or column_for(columns, "analyte")
        names = _labels(rows, label) if label else [rows.table.options.renamed(analyte)] * len(rows)
        if column := column_for(columns, "concentration"):
            pairs = list(zip(names, rows.numbers([column])[:, 0].tolist(), strict=True))
            is_measured = {name for name, level in pairs if level > 0}
            names = [
                "air" if level == 0 else "" if math.isnan(level) and name in is_measured else name
                for name, level in pairs
            ]
        analytes, levels = truth_of_labels(rows, names, columns)
        if not analytes:  # the rows with no label still differ from clean air
            analytes = (Analyte(name="blank"),)
            levels = np.array([[math.nan if is_missing(name) else 0.0] for name in names])
    groups, ages = read_groups(rows, columns), read_ages(rows, columns)
    return Truth(times, analytes, levels, groups, ages, _are_measurements(rows, levels))


def _labels(rows: Rows, column: Column) -> list[str]:
    """A kit's tags go by their names. The user may rename a tag by its number or by its name."""
    if not re.fullmatch("label.?tag", column.name, re.IGNORECASE):
        return read_labels(rows, column)
    names, renamed = tag_names(rows.table.path), rows.table.options.renamed
    tags = map(label_key, rows.texts(column))
    return one_spelling([renamed(names.get(t, t)) if renamed(t) == t else renamed(t) for t in tags])


def _are_measurements(rows: Rows, amounts: Floats) -> bool:
    known = amounts[~np.isnan(amounts).all(axis=1)]
    if len(np.unique(np.nan_to_num(known), axis=0)) <= _MOST_SET_POINTS:
        return False
    is_clean = (np.nan_to_num(known) == 0).all(axis=1)
    has_clean_air = np.mean(is_clean) > _LEAST_CLEAN_SHARE or is_clean[0]
    return bool(not has_clean_air or np.median(np.diff(rows.lines)) < 3)


def _read_reference(path: Path, options: ReadOptions) -> Truth:
    told = settings_of_log(options)
    own = told.model_copy(update=options.model_dump(include={"dates", "decimal", "missing"}))
    table = with_a_row_for_each_sample(open_table(path, own))
    columns = assign_roles(table, ("time", "start", "date", "amount"))
    if not column_for(columns, "time"):
        columns = [replace(c, role="time") if c.role == "start" else c for c in columns]
    if not with_role(columns, "amount") or not (
        column_for(columns, "time") or column_for(columns, "date")
    ):
        refuse(
            f"{path}: a reference needs a time column and amounts such as 'CO [ppm]', and this has "
            f"{listed(columns)}. Name an amount with --role NAME=amount --unit NAME=ppm"
        )
    rows = table.all_rows([], damage=Damage(tolerated=True))
    times = Clock(table, columns).seconds(rows, 0, np.nan)
    analytes, amounts = recorded_amounts(rows, with_role(columns, "amount"))
    rows.damage.check(len(rows))
    order = np.argsort(times)[: np.isfinite(times).sum()]
    return Truth(times[order], analytes, amounts[order], is_measured=True)


def _fields_in_name(path: Path, options: ReadOptions) -> dict[str, str]:
    """A pattern with slashes covers the file's folders too. It may leave out the extension."""
    if not (pattern := options.file_names):
        return {}
    name = "/".join(path.absolute().parts[-1 - pattern.count("/") :])
    stem = re.sub(r"\.[A-Za-z]\w*(\.gz)?$", "", name)
    fields = match_pattern(pattern, stem) or match_pattern(pattern, name)
    if not fields:
        refuse(f"{path}: its name does not fit --file-names {pattern!r}")
    return {"analyte" if key == "label" else key: clean_text(text) for key, text in fields}


def _of_whole_file(path: Path, name: str, named: dict[str, str], options: ReadOptions) -> Truth:
    always = np.array([-np.inf])
    if is_clean_air(name):
        return Truth(always, (), np.zeros((1, 0)))
    if "concentration" not in named:
        return Truth(always, (Analyte(name=name),), np.ones((1, 1)))
    number, written = split_quantity(named["concentration"])
    after = re.search(r"\{concentration\}[ _-]?([^\W_]+|%)", options.file_names or "")
    units = [named.get("unit"), written, after and after[1], options.units.get("concentration")]
    unit = next((u for u in (standard_unit(u or "") for u in units) if u in CONCENTRATIONS), "ppm")
    factor, unit = in_ppm(str(unit))
    return Truth(
        always, (Analyte(name=name, unit=unit),), np.array([[_number(path, number) * factor]])
    )


def _number(path: Path, text: str) -> float:
    number = parse_number(text)
    if number is None or not 0 <= number < math.inf:
        refuse(f"{path}: {text!r} in its name is not a number")
    return number


def _sniff(truth: Truth, row: int) -> list[Exposure]:
    """The gases of one row, with no times."""
    group = (truth.groups[row] or None) if truth.groups else None
    age = (
        float(truth.ages[row]) if truth.ages is not None and np.isfinite(truth.ages[row]) else None
    )
    present = [
        (a, x) for a, x in zip(truth.analytes, truth.amounts[row].tolist(), strict=True) if x
    ]
    return [
        Exposure(
            analyte.name,
            None,
            None,
            amount if analyte.unit else None,
            analyte.unit,
            None,
            group,
            age,
        )
        for analyte, amount in present or [(Analyte(name="blank"), 0)]
    ]


def _spans(truth: Truth, recording: Recording) -> list[Exposure]:
    first, last = recording.span()
    edges = [*np.maximum(truth.times, first).tolist(), math.nextafter(last, math.inf)]
    exposures = []
    for _, run in groupby(range(len(truth.times)), lambda row: truth.amounts[row].tobytes()):
        rows = list(run)
        start, end = edges[rows[0]], edges[rows[-1] + 1]
        if start < end and truth.amounts[rows[0]].sum() > 0:
            exposures += [replace(gas, start=start, end=end) for gas in _sniff(truth, rows[0])]
    return exposures
