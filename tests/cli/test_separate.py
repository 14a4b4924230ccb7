import numpy as np
import polars as pl
import pytest
from scipy.linalg import hadamard

from enose_daemon.cli.separate import separate
from enose_daemon.files.model_file import write_model
from enose_daemon.types.errors import InputError
from enose_sim import FilmArray, Release
from enose_sim.scenarios import ladder, named
from enose_sim.writers import write_pattern_table, write_recording
from tests.calibration.separation.mixing import paired, sparse_amounts
from tests.cli.running import in_process, json_lines
from tests.service.harness import ARRAY, calibrated

WIDER = FilmArray(ARRAY.channels, 4)


def unlabelled(path, array, rows=60):
    responses = array.patterns(sparse_amounts(array, rows))
    pl.DataFrame(responses, list(array.channels), orient="row").write_csv(path)
    return path


def test_names_the_sources_that_a_model_knows(tmp_path, capsys):
    write_model(model := tmp_path / "m.enose", calibrated())
    table = unlabelled(tmp_path / "t.csv", WIDER)
    in_process("separate", table, "--model", model, "--threshold", 0.98, "--json")
    sources = json_lines(capsys.readouterr().out)
    assert sorted(source["name"] or "" for source in sources) == ["", *sorted(ARRAY.names)]
    found = [[source["fingerprint"][channel] for channel in WIDER.channels] for source in sources]
    assert paired(found, WIDER.sensitivity)[0].min() > 0.98


def test_a_labelled_table_serves_as_the_library(tmp_path, capsys):
    library = write_pattern_table(tmp_path / "library.csv", ARRAY, ladder(ARRAY.gases))
    separate(unlabelled(tmp_path / "t.csv", ARRAY), sources=3, library=library, match="knn")
    names = next(line for line in capsys.readouterr().out.splitlines() if line.startswith("name"))
    assert set(names.split()[1:]) == set(ARRAY.names)


@pytest.mark.parametrize(
    ("baseline", "compression"), [("relative", "steady"), ("fractional", "integral")]
)
def test_separates_one_recording_for_each_exposure(tmp_path, capsys, baseline, compression):
    array = FilmArray(8, 2)
    for seed, gases in enumerate(named(array.gases, sparse_amounts(array, 12))):
        samples = array.recording([Release(30, 200, gases)], 300, seed=seed)
        write_recording(tmp_path / f"{seed}.csv", samples)
    separate(tmp_path, sources=2, whole=True, baseline=baseline, compression=compression, json=True)
    found = [[*source["fingerprint"].values()] for source in json_lines(capsys.readouterr().out)]
    assert paired(found, array.sensitivity)[0].min() > 0.98
    assert np.max(found) < 0.1


def test_the_thesis_method_takes_copies_and_repeats_from_the_table(tmp_path, capsys):
    truth = np.repeat(0.5 + 0.4 * hadamard(4)[1:], 2, axis=1)
    shares = np.tile([[6, 3, 1], [1, 6, 3], [3, 1, 6], [3, 3, 4]], (15, 1))
    drift = np.outer(np.linspace(-1, 1, 60), np.repeat([0.2, 0.5, 0.1, 0.4], 2))
    responses = shares @ truth + drift + np.random.default_rng(0).normal(0, 0.05, (60, 8))
    table = pl.DataFrame(responses, [kind + copy for kind in "wxyz" for copy in "12"], orient="row")
    table.with_columns(group=np.arange(60) % 4).write_csv(path := tmp_path / "t.csv")
    types = [f"--sensor-type={kind}*={kind}" for kind in "wxyz"]
    in_process("separate", path, "--sources=3", "--no-refine", "--json", *types)
    found = [[*source["fingerprint"].values()] for source in json_lines(capsys.readouterr().out)]
    assert paired(found, truth)[0].min() > 0.98


def test_too_many_sources_names_the_file(tmp_path):
    with pytest.raises(InputError, match=r"t\.csv: cannot find 9 sources.* 1 to 8"):
        separate(unlabelled(tmp_path / "t.csv", ARRAY), sources=9)
