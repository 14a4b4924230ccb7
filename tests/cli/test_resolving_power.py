import json
import shlex

import numpy as np

from enose_daemon.cli.resolving_power import resolving_power
from enose_sim import FilmArray
from enose_sim.scenarios import ladder, mixtures
from enose_sim.writers import write_bench, write_pattern_table
from tests.cli.running import in_process

ARRAY = FilmArray(8, 2)


def test_calibrate_takes_the_channels_that_it_picks(tmp_path, capsys):
    amounts = np.r_[ladder(ARRAY.gases), mixtures(ARRAY.gases, 40)]
    table = write_pattern_table(tmp_path / "t.csv", ARRAY, amounts)
    resolving_power(table, best=4)
    advice = shlex.split(capsys.readouterr().out.splitlines()[-1])[-2:]
    in_process("calibrate", table, *advice, "--engine=forward", "-o", tmp_path / "m", "--json")
    assert sorted(json.loads(capsys.readouterr().out)["channels"]) == sorted(advice[1].split(","))
    assert len(advice[1].split(",")) == 4


def test_reads_a_bench_recording(tmp_path, capsys):
    recording, log = write_bench(tmp_path, ARRAY)
    resolving_power(recording, exposures=log, json=True)
    found = json.loads(capsys.readouterr().out)
    assert (found["dimensions"], len(found["singles"]), len(found["pairs"])) == (2, 8, 28)
    assert found["power"] > found["pairs"][0]["power"] > found["singles"][0]["power"] > 10
