from dataclasses import replace

import pytest
from playwright.sync_api import expect

from enose_daemon.cli.calibrate import calibrate
from enose_daemon.cli.report import report
from enose_daemon.files.model_file import read_model, write_model
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.errors import InputError
from enose_daemon.types.scores import AnalyteScore, Confusion, Scores
from enose_sim import FilmArray
from enose_sim.scenarios import ladder
from enose_sim.writers import write_pattern_table
from tests.service.harness import ARRAY, calibrated

NAMES = "<b>x</b>", "$\\frac{ 氨"


def small_model(folder, engine):
    gases = [replace(gas, name=name) for gas, name in zip(ARRAY.gases, NAMES, strict=False)]
    table = write_pattern_table(folder / "t.csv", FilmArray(6, gases), ladder(gases, repeats=3))
    calibrate(table, output=(path := folder / "<b>m.enose"), engine=engine)
    return path


@pytest.mark.parametrize("engine", ["forward", "discriminant"])
def test_every_analyte_is_in_every_section_and_the_detection_limit_is_explained(
    shown, tmp_path, engine
):
    shown(small_model(tmp_path, engine))
    assert [NAMES[0], "10 to 100 ppm"] in [row[:2] for row in shown.rows("detection limits")]
    assert "Less than that can be there and read as clean air" in shown.text()
    for title in "Fingerprints", "Response curves", "Confusion":
        for name in NAMES:
            expect(shown.section(title).get_by_text(name, exact=True).first).to_be_visible()
    shown.assert_prints_well()


def test_false_readings_show_and_the_notes_fit_a_model_with_no_amounts(shown, tmp_path):
    model = read_model(path := small_model(tmp_path, "discriminant"))
    amounts = model.engine.memory.amounts
    amounts[amounts[:, 1] > 0, 0] = 1  # the second gas only ever came in a mixture
    confusion = [("none", "none", 7), ("none", "tea", 3), ("tea", "none", 10)]
    scores = Scores(
        count=20,
        accuracy=0.35,
        analytes=[AnalyteScore(name="tea", count=10, found=0, false=3)],
        confusion=[Confusion(truth=t, found=f, count=n) for t, f, n in confusion],
    )
    named = (Analyte(name="tea"), Analyte(name="milk"))
    write_model(path, model.model_copy(update={"analytes": named, "scores": scores}))
    text = shown(path).text()
    assert "Clean air read as gas 3 of 10" in text
    assert shown.rows("Analytes")[0] == ["tea", "10", "0 %", "3 of 10"]
    assert shown.rows("Confusion") == [
        ["clean air", "10", "7", "tea (3)"],
        ["tea", "10", "0", "clean air (10)"],
    ]
    assert "no example of the gas by itself: milk" in text
    assert not [word for word in ("50 %", "dashed", "etection limit", "none") if word in text]


def test_replaces_a_report_and_nothing_else(tmp_path):
    write_model(model := tmp_path / "m.enose", calibrated())
    (other := tmp_path / "notes.html").write_text("<!doctype html>mine")
    with pytest.raises(InputError, match="is not a report"):
        report(model, output=other)
    for _ in range(2):
        report(model, output=tmp_path / "m.html")
    assert other.read_text().endswith("mine")
