"""Figures on public measurements, beside plain scikit-learn on the same splits.

docs/figures.md says where each set comes from and how its folder is laid out. A set that is missing
is skipped. Every model is made by `calibrate` with its defaults.
"""

import csv
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.row import Row
from enose_daemon import api
from enose_daemon.files.recording import Recording
from enose_daemon.types.data import Floats
from enose_daemon.types.model import Model
from enose_daemon.types.result import Result

LOGISTIC, FOREST = "logistic regression", "a random forest"
DRIFT_GASES = np.array(["ethanol", "ethylene", "ammonia", "acetaldehyde", "acetone", "toluene"])
# The batches that calibrate, and those that test. The methods were developed without 7 to 10.
DRIFT_SPLITS = ((range(1, 4), range(4, 7)), (range(1, 7), range(7, 11)))
OPTICAL_SPECTRA = {2: 12, 3: 10}  # of each of five vapours, by the set's number
SMELLNET_CHANNELS = ("NO2", "C2H5OH", "VOC", "CO", "Alcohol", "LPG")
MIXTURES_CUT = 10_000.0  # seconds
STREET_HOURS = 28 * 24  # beside the reference analyser


def measure(data: Path | None) -> Iterator[Row]:
    parts = {
        "drift": _drift,
        "optical": _optical,
        "smellnet": _foods,
        "dynamic-mixtures": _mixtures,
        "air-quality": _street,
    }
    for name, part in parts.items():
        if data and (data / name).is_dir():
            with tempfile.TemporaryDirectory() as scratch:
                yield from part(data / name, Path(scratch))
        else:
            print(f"  {name}: skipped. `make bench DATA=FOLDER` looks for FOLDER/{name}")


def _drift(folder: Path, scratch: Path) -> Iterator[Row]:
    channels = [f"s{sensor}f{feature}" for sensor in range(1, 17) for feature in range(1, 9)]
    for early, late in DRIFT_SPLITS:
        if not all((folder / f"batch{number}.dat").exists() for number in (*early, *late)):
            continue
        known, later = _batches(folder, early), _batches(folder, late)
        names, truth = (DRIFT_GASES[rows[:, 1].astype(int) - 1] for rows in (known, later))
        header = ["age", "analyte", "concentration", "unit", *channels]
        rows = ([r[0], name, r[2], "ppm", *r[3:]] for name, r in zip(names, known, strict=True))
        model = api.calibrate(_write(scratch / "drift.csv", header, rows)).model
        results = api.identify(later[:, 3:], model).results
        theirs = np.mean(_logistic().fit(known[:, 3:], names).predict(later[:, 3:]) == truth)
        name = f"drift, batches {early[0]}-{early[-1]} then {late[0]}-{late[-1]}"
        yield from _naming(name, results, truth, theirs)


def _batches(folder: Path, numbers: Iterable[int]) -> Floats:
    """Columns: the batch, the gas's number, its ppm, and the features."""
    rows = []
    for number in numbers:
        for line in (folder / f"batch{number}.dat").read_text().splitlines():
            label, *cells = line.split()
            rows.append([number, *label.split(";"), *(cell.partition(":")[2] for cell in cells)])
    return np.array(rows, dtype=float)


def _optical(folder: Path, scratch: Path) -> Iterator[Row]:
    for number, each in OPTICAL_SPECTRA.items():
        table = np.genfromtxt(folder / f"Dataset{number}.csv", delimiter=",", skip_header=1)
        spectra = table[:, 2 : 2 + 5 * each].T
        vapours = np.repeat([f"vapour {n}" for n in range(5)], each)
        header = ["label", *(f"w{n}" for n in range(len(table)))]
        results, truth, theirs = list[Result](), list[str](), list[bool]()
        for train, test in StratifiedKFold(shuffle=True, random_state=0).split(spectra, vapours):
            rows = ([vapours[row], *spectra[row]] for row in train)
            model = api.calibrate(_write(scratch / "spectra.csv", header, rows)).model
            results += api.identify(spectra[test], model).results
            truth += list(vapours[test])
            baseline = _logistic().fit(spectra[train], vapours[train])
            theirs += list(baseline.predict(spectra[test]) == vapours[test])
        yield from _naming(f"optical set {number}, five folds", results, truth, np.mean(theirs))


def _foods(folder: Path, _scratch: Path) -> Iterator[Row]:
    options = api.ReadOptions(rate=1, channels=SMELLNET_CHANNELS)
    train, test = (sorted((folder / part).glob("*/*.csv")) for part in ("training", "testing"))
    model = api.calibrate(folder / "training", options=options).model
    results = api.analyze(*test, model=model, whole=True, options=options).results

    def features(paths: Sequence[Path]) -> Floats:
        """The quartiles of each channel's logarithm."""
        sniffs = (api.read(path, options).read().values for path in paths)
        return np.array(
            [np.nanquantile(np.arcsinh(v), [0.25, 0.5, 0.75], 0).ravel() for v in sniffs]
        )

    truth = [path.parent.name for path in test]
    baseline = _logistic().fit(features(train), [path.parent.name for path in train])
    yield from _naming("50 foods", results, truth, baseline.score(features(test), truth))


def _mixtures(folder: Path, scratch: Path) -> Iterator[Row]:
    table = np.loadtxt(folder / "ethylene_CO_2Hz.csv", delimiter=",", skiprows=1)
    times, truth, values = table[:, 0], table[:, 1:3], table[:, 3:]
    gases, early = ("CO", "ethylene"), times < MIXTURES_CUT
    header = ["time", *(f"s{n + 1}" for n in range(values.shape[1]))]
    changes = [*np.flatnonzero(np.diff(truth[early], axis=0).any(axis=1)) + 1, early.sum() - 1]
    log = [
        [times[start], times[end], gas, ppm, "ppm"]
        for start, end in pairwise(changes)
        for gas, ppm in zip(gases, truth[start], strict=True)
        if ppm
    ]
    samples = np.column_stack([times, values])
    model = api.calibrate(
        _write(scratch / "bench.csv", header, samples[early]),
        exposures=_write(
            scratch / "log.csv", ["start", "end", "analyte", "concentration", "unit"], log
        ),
    ).model
    whole = api.read(_write(scratch / "whole.csv", header, samples))
    standing = np.nan_to_num(_standing(whole, model, times))
    # The baseline sees each level, and its change over the last 5 and 20 seconds.
    past = [values - values[np.maximum(np.arange(len(values)) - lag, 0)] for lag in (10, 40)]
    features = np.hstack([values, *past])
    forest = RandomForestRegressor(50, random_state=0).fit(features[early][::5], truth[early][::5])
    theirs = np.abs(forest.predict(features[~early]) - truth[~early]).mean(axis=0)
    columns = [analyte.name for analyte in model.analytes]
    for place, gas in enumerate(gases):
        error = np.abs(standing[:, columns.index(gas)] - truth[:, place])[~early].mean()
        yield Row(f"changing mixtures: mean error of {gas}", error, "ppm", theirs[place], FOREST)


def _street(folder: Path, scratch: Path) -> Iterator[Row]:
    path = folder / "first-180-days.csv"
    header, *lines = (line.split(",") for line in path.read_text().splitlines())
    table = np.array([[cell or "nan" for cell in line[1:]] for line in lines], dtype=float)
    truth, values, early = table[:, :2], table[:, 2:], np.arange(len(table)) < STREET_HOURS
    beside = _write(scratch / "beside.csv", header, lines[:STREET_HOURS])
    model = api.calibrate(beside, options=api.ReadOptions(kind="recording")).model
    alone = api.read(
        _write(scratch / "alone.csv", header[:1] + header[3:], (x[:1] + x[3:] for x in lines))
    )
    ours = _standing(alone, model, alone.read().times)
    whole = np.isfinite(table).all(axis=1)
    scored = whole & ~early & np.isfinite(ours).all(axis=1)
    for place, analyte in enumerate(model.analytes):
        forest = RandomForestRegressor(50, random_state=0)
        forest.fit(values[whole & early], truth[whole & early, place])
        wanted = truth[scored, place]
        error, theirs = (
            np.abs(read - wanted).mean() / wanted.mean()
            for read in (ours[scored, place], forest.predict(values[scored]))
        )
        yield Row(
            f"street air: error of {analyte.name} over its mean", error, "share", theirs, FOREST
        )


def _standing(recording: Recording, model: Model, times: Floats) -> Floats:
    """The amounts that stood at each time, in the order of the model's analytes."""
    readings = api.analyze(recording, model=model, readings=True).findings[0].readings
    assert readings is not None
    return readings[np.maximum(np.searchsorted(readings[:, 0], times, "right") - 1, 0), 1:]


def _naming(name: str, results: Sequence[Result], truth: Any, theirs: Any) -> Iterator[Row]:
    """The baseline names every case, so all of its mistakes are made with no doubt."""
    named = np.array([result.status == "identified" for result in results])
    guesses = [each.analytes[0].name if each.analytes else each.nearest for each in results]
    right = np.array(guesses) == np.array(truth)
    yield Row(f"{name}: best guess right", right.mean(), "share", theirs, LOGISTIC)
    yield Row(f"{name}: named rightly", (named & right).mean(), "share")
    yield Row(f"{name}: named wrongly", (named & ~right).mean(), "share", 1 - theirs, LOGISTIC)


def _logistic() -> Any:
    return make_pipeline(StandardScaler(), LogisticRegression(max_iter=10_000))


def _write(path: Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> Path:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path
