import re
from pathlib import Path

import numpy as np
import pytest

from enose_daemon import api
from enose_daemon.files.exposures import read_exposure_log
from enose_sim.writers import write_bench
from tests.files.bench import ARRAY, model, write_table

DOCS = Path(__file__).parent.parent / "docs"


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


def test_the_documented_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_bench(tmp_path, ARRAY)
    write_table(tmp_path / "table.csv")
    exec(examples("python.md", "python")[0], names := {})
    assert len(names["events"]) == len(read_exposure_log("exposures.csv"))
    assert names["readings"].shape[1] == 1 + len(ARRAY.names)


def test_the_documented_files_can_be_read(tmp_path):
    paths = [tmp_path / name for name in ("recording", "rows", "table", "log")]
    for path, text in zip(paths, examples("files.md", "csv"), strict=True):
        path.write_text(text)
    assert api.read(paths[0]).channels == api.read_table(paths[2]).channels == ("s1", "s2")
    assert [row.concentration for row in read_exposure_log(paths[3])] == [20, 20, 0.5]
    assert api.read(paths[1]).channels == ("mq2", "mq3")


def test_an_array_is_identified_in_the_models_order():
    (result,) = api.identify(ARRAY.patterns(np.array([[0, 80.0, 0]])), model()).results
    assert [found.name for found in result.analytes] == ["ethanol"]
    with pytest.raises(api.InputError, match="10 channels"):
        api.identify(np.zeros((2, 3)), model())
