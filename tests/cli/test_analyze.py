import csv
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.rig import ENOSE
from enose_daemon import api
from enose_daemon.types.errors import InputError
from enose_sim import Release
from enose_sim.gases import air_at
from enose_sim.scenarios import in_turn
from enose_sim.writers import write_exposure_log, write_recording
from tests.cli.running import in_process, json_lines
from tests.files.bench import ARRAY, model

RELEASES = [Release(900, 1200, {"ammonia": 40}), Release(2100, 2400, {"toluene": 30})]


@pytest.fixture(autouse=True)
def flight(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    api.write_model("m.enose", model())
    return write_recording(tmp_path / "flight.csv", ARRAY.recording(RELEASES, 3300))


def test_events_and_readings(tmp_path, capsys):
    in_process("analyze", "flight.csv", "--model", "m.enose", "--json", "--readings", "out.csv")
    out, err = capsys.readouterr()
    events = [(e["recording"], e["analytes"][0]["name"]) for e in json_lines(out)]
    assert events == [("flight.csv", "ammonia"), ("flight.csv", "toluene")]
    assert "no reading for" in err
    header, *rows = csv.reader((tmp_path / "out.csv").read_text().splitlines())
    assert header == ["time", "ammonia [ppm]", "ethanol [ppm]", "toluene [ppm]"]
    assert rows[0] == ["0.0", "", "", ""]
    at = {t: [row for row in rows if float(row[0]) <= t][-1][1:] for t in (800, 1190, 3290)}
    assert at[800] == at[3290] == ["0.0"] * 3
    np.testing.assert_allclose(np.array(at[1190], dtype=float), [40, 0, 0], rtol=0.2)


def test_a_recording_with_no_reading_does_not_pass_for_clean_air(tmp_path):
    write_recording(tmp_path / "short.csv", ARRAY.recording([], 15))
    (result,) = api.analyze("short.csv", model=model()).results
    assert (result.status, result.reason) == ("invalid", "warm-up")


def test_a_log_scores_right_missed_and_stray_events(tmp_path):
    logged = [RELEASES[0], Release(3000, 3200, {"ethanol": 50})]
    log = write_exposure_log(tmp_path / "log.csv", logged)
    scores = api.analyze("flight.csv", model=model(), exposures=log).scores
    assert {(entry.truth, entry.found) for entry in scores.confusion} == {
        ("ammonia", "ammonia"),
        ("ethanol", "none"),
        ("none", "toluene"),
    }


def test_processes_give_the_same_results_in_the_same_order(tmp_path):
    write_recording(tmp_path / "other.csv", ARRAY.recording(RELEASES[1:], 3300))
    arguments = [*ENOSE, "analyze", "other.csv", "flight.csv"]
    done = subprocess.run(
        [*arguments, "--model", "m.enose", "--json", "--jobs", "2"], capture_output=True, check=True
    )
    alone = api.analyze("other.csv", "flight.csv", model="m.enose", jobs=1).results
    assert len(alone) == 3
    assert [r["analytes"] for r in json_lines(done.stdout)] == [
        r.fields()["analytes"] for r in alone
    ]


def test_a_name_like_a_formula_stays_text(tmp_path):
    analytes = (model().analytes[0].model_copy(update={"name": "=1+1"}), *model().analytes[1:])
    api.write_model("m.enose", model().model_copy(update={"analytes": analytes}))
    in_process("analyze", "flight.csv", "--model", "m.enose", "--readings", "out.csv")
    assert (tmp_path / "out.csv").read_text().startswith("time,'=1+1 [ppm],")


def test_no_input_and_no_earlier_output_is_lost(tmp_path, flight):
    with pytest.raises(InputError, match="also an input"):
        in_process("analyze", flight, "--model", "m.enose", "--readings", "flight.csv")
    (tmp_path / "out.csv").write_text("earlier")
    api.write_model("m.enose", model().model_copy(update={"unit": "ohm"}))
    with pytest.raises(InputError, match="channels are in V"):
        in_process(
            "analyze", flight, "--model", "m.enose", "--readings", "out.csv", "--unit", "s*=V"
        )
    assert (tmp_path / "out.csv").read_text() == "earlier"


def test_it_loads_no_fitting_library():
    code = (
        "import sys; from enose_daemon.cli.analyze import analyze; from pathlib import Path;"
        "analyze(Path('flight.csv'), model=Path('m.enose'));"
        "assert not {'sklearn', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)


def test_milliseconds_taken_for_seconds_get_the_remedy(tmp_path, capsys):
    samples = ARRAY.recording([], 600)
    write_recording(tmp_path / "ms.csv", replace(samples, times=1000 * samples.times))
    api.write_model("ms.enose", model())
    in_process("analyze", "ms.csv", "--model", "ms.enose")
    assert "--unit time=ms" in capsys.readouterr().err


def test_labels_in_place_a_log_alone_and_each_exposure_all_score_the_model(tmp_path):
    releases = in_turn([{"ammonia": 40}, {"ethanol": 100}])
    samples = ARRAY.recording(releases, releases[-1].end + 500)
    levels = air_at(samples.times, releases, ["ammonia", "ethanol"])
    header = ",".join(["time", "ammonia [ppm]", "ethanol [ppm]", *ARRAY.channels])
    table = np.column_stack([samples.times, levels, samples.values])
    np.savetxt(run := tmp_path / "run.csv", table, "%.10g", ",", header=header, comments="")
    rows = [f"run.csv,{each.start},{each.end}\n" for each in releases]
    (log := tmp_path / "valve.csv").write_text("recording,start,end\n" + "".join(rows))

    for each_exposure in False, True:
        scores = api.analyze(run, model=model(), each_exposure=each_exposure).scores
        assert (scores.count, scores.accuracy) == (2, 1)
    unlabelled = api.analyze(model=model(), exposures=log, each_exposure=True)
    found = [(x.start, x.analytes[0].name, x.analytes[0].concentration) for x in unlabelled.results]
    assert found == [
        (releases[0].start, "ammonia", pytest.approx(40, rel=0.15)),
        (releases[1].start, "ethanol", pytest.approx(100, rel=0.15)),
    ]
    assert unlabelled.scores is None
