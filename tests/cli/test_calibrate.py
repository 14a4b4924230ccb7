import numpy as np
import pytest

from enose_daemon import api
from enose_daemon.files.options import ReadOptions
from enose_daemon.types.errors import InputError
from enose_sim import FilmArray, Release
from enose_sim.scenarios import ladder
from enose_sim.writers import write_bench, write_pattern_table, write_recording
from tests.cli.running import in_process, json_lines
from tests.files.bench import ARRAY, model, write_table


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def add_columns(path, header, cells):
    first, *lines = path.read_text().splitlines()
    rows = (f"{line},{cells(number)}" for number, line in enumerate(lines))
    path.write_text("\n".join([f"{first},{header}", *rows]))


def test_it_says_what_it_used_how_good_it_is_and_what_is_useless(tmp_path, capsys):
    noise = np.random.default_rng(5).normal(0, 1e-4, 100)
    add_columns(write_table(tmp_path / "t.csv"), "flat,hiss,Battery", lambda n: f"0,{noise[n]},3.7")
    in_process("calibrate", "t.csv", "-o", "m.enose", "--engine", "forward")
    said = capsys.readouterr().out
    assert "amounts (3): ammonia, ethanol, toluene" in said
    assert "ignored, housekeeping: Battery" in said
    assert "never change: flat." in said
    assert "answer no gas above their noise: hiss." in said
    assert "reads tables only" in said
    assert f"Held-out accuracy: {api.read_model('m.enose').scores.accuracy:.1%} of 34" in said


def test_tables_join_by_name_and_channels_can_be_chosen(tmp_path, capsys):
    write_table(tmp_path / "a.csv")
    lines = write_table(tmp_path / "b.csv", seed=1).read_text().upper().splitlines()
    (tmp_path / "b.csv").write_text("\n".join(",".join(x.split(",")[::-1]) for x in lines))
    options = ("--channels", "s?", "--response", "dR/R0", "--engine", "forward", "--json")
    in_process("calibrate", "a.csv", "b.csv", "-o", "m.enose", *options)
    (summary,) = json_lines(capsys.readouterr().out)
    assert summary["columns"]["ignored, not chosen"] == ["s10"]
    assert (summary["scores"]["count"], len(summary["analytes"])) == (68, 3)
    assert summary["scores"]["accuracy"] > 0.85
    assert api.read_model("m.enose").stream.response == "dR/R0"


def test_with_too_little_data_it_says_what_is_missing(tmp_path):
    table = write_pattern_table(tmp_path / "t.csv", ARRAY, 50 * np.repeat(np.eye(3), 2, axis=0))
    advice = " ".join(api.calibrate(table, engine="forward").advice)
    assert "Too few separate exposures of ammonia (2)" in advice
    assert "Only one level" in advice
    assert "No mixture" in advice


def test_a_folder_of_classes_needs_no_log(tmp_path, capsys):
    for number in range(15):
        name = ARRAY.names[number % 3]
        folder = tmp_path / ("train" if number < 12 else "test") / name
        folder.mkdir(parents=True, exist_ok=True)
        samples = ARRAY.recording([Release(10, 90, {name: 50})], 90, step=1, seed=number)
        write_recording(folder / f"{number}.csv", samples)
    (tmp_path / "train/ammonia/.DS_Store").write_bytes(b"\0\1")
    in_process("calibrate", "train", "-o", "m.enose")
    capsys.readouterr()
    in_process("analyze", "test", "--model", "m.enose", "--whole", "--json")
    out, err = capsys.readouterr()
    found = [(r["recording"].split("/")[1], r["analytes"][0]["name"]) for r in json_lines(out)]
    assert found == [(name, name) for name in ARRAY.names]
    assert "100.0% of 3" in err


def test_a_new_gas_extends_a_model_that_then_watches_for_it(tmp_path):
    array = FilmArray(10, 4, seed=1)
    old = ladder(array.gases)
    table = write_pattern_table(tmp_path / "old.csv", array, old[old[:, 3] == 0])
    rows = [line.split(",") for line in table.read_text().splitlines()]
    column = rows[0].index(f"{array.names[3]} [ppm]")
    table.write_text("\n".join(",".join(row[:column] + row[column + 1 :]) for row in rows))
    in_process("calibrate", table, "-o", "m.enose", "--response", "dR/R0", "--engine", "forward")

    new, top = array.names[3], old[:, 3].max()
    releases = [Release(900 + 720 * n, 1140 + 720 * n, {new: top / (1 + n % 3)}) for n in range(6)]
    recording, log = write_bench(tmp_path, array, releases)
    in_process("calibrate", recording, "--exposures", log, "--extend", "m.enose", "-o", "m.enose")
    assert [analyte.name for analyte in api.read_model("m.enose").analytes] == list(array.names)
    assert api.analyze(recording, model="m.enose", exposures=log).scores.accuracy == 1


def test_bad_input_leaves_the_model_as_it_was(tmp_path):
    api.write_model("m.enose", model())
    before = (tmp_path / "m.enose").read_bytes()
    (tmp_path / "t.csv").write_text("ammonia [ppm],s1\n0,0.1\n")
    with pytest.raises(InputError, match=r"t\.csv: no example has a gas"):
        in_process("calibrate", "t.csv", "-o", "m.enose")
    with pytest.raises(InputError, match="--role probe"):
        in_process("calibrate", "t.csv", "-o", "m.enose", "--role", "s1=probe")
    assert (tmp_path / "m.enose").read_bytes() == before


def bench_run(folder, name, ppm, spelling="ammonia", unit="ppm"):
    releases = [Release(200 + 500 * n, 400 + 500 * n, {"ammonia": x}) for n, x in enumerate(ppm)]
    rows = [f"{r.start},{r.end},{spelling},{r.amounts['ammonia']},{unit}" for r in releases]
    log = folder / f"{name}-exposures.csv"
    log.write_text("\n".join(["start,end,analyte,concentration,unit", *rows]))
    samples = ARRAY.recording(releases, releases[-1].end + 300, step=2)
    return write_recording(folder / f"{name}.csv", samples)


def test_each_recording_may_have_its_own_log_beside_it(tmp_path):
    bench_run(tmp_path, "monday", [10, 30, 100])
    bench_run(tmp_path, "tuesday", [20, 60], spelling="Ammonia")
    done = api.calibrate(*sorted(tmp_path.glob("*.csv")), engine="forward")
    assert [analyte.name for analyte in done.model.analytes] == ["ammonia"]
    assert set(done.lesson.examples.amounts[:, 0]) == {0, 10, 20, 30, 60, 100}


def test_own_logs_must_all_be_there_and_agree_on_units(tmp_path):
    runs = bench_run(tmp_path, "a", [10]), bench_run(tmp_path, "b", [20], unit="mg/m3")
    with pytest.raises(InputError, match=r"b\.csv: .* Use one unit"):
        api.calibrate(*runs)
    (tmp_path / "b-exposures.csv").unlink()
    with pytest.raises(InputError, match=r"b\.csv: has no b-exposures\.csv"):
        api.calibrate(*runs)


def test_a_table_of_ratios_with_no_unit_is_told_how_it_was_read(tmp_path):
    def advice(**options):
        given = {"engine": "forward", "response": "dR/R0", "options": ReadOptions(**options)}
        return " ".join(api.calibrate(write_table(tmp_path / "t.csv"), **given).advice)

    assert "If the table is in per cent" in advice()
    assert "per cent" not in advice(units={"s*": "%"})
