from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

from enose_daemon.analysis.survey import STATUSES, Survey
from enose_daemon.cli.calibrate import calibrate
from enose_daemon.cli.report import report
from enose_daemon.files.model_file import write_model
from enose_daemon.files.recording import ArrayRecording
from enose_daemon.types.errors import InputError
from enose_drivers.block import Block
from enose_sim import FilmArray, Release
from enose_sim.scenarios import ladder
from enose_sim.writers import write_pattern_table, write_recording
from tests.service.harness import ARRAY, LEAK, Rig, calibrated, replay

MARKUP = "<b>x</b>"
RELEASES = [Release(900, 1500, LEAK)]


def with_markup(model):
    analytes = [
        a.model_copy(update={"name": MARKUP}) if a.name in LEAK else a for a in model.analytes
    ]
    return model.model_copy(update={"analytes": tuple(analytes)})


@pytest.fixture
def shown(page, tmp_path):
    """Opens the report on a subject, and holds that it fetches nothing and has no user's markup."""

    def show(subject, **options):
        report(subject, output=(output := tmp_path / "report.html"), **options)
        fetched = []
        page.on("request", lambda request: fetched.append(request.url))
        page.goto(output.as_uri())
        assert [url for url in fetched if not url.startswith("data:")] == [output.as_uri()]
        assert page.locator("b, script").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        return lambda title: page.locator("section", has=page.get_by_role("heading", name=title))

    return show


@pytest.mark.parametrize("engine", ["forward", "discriminant"])
def test_a_model(shown, tmp_path, engine):
    names = MARKUP, "$\\frac{ 氨"
    gases = [replace(gas, name=name) for gas, name in zip(ARRAY.gases, names, strict=False)]
    table = write_pattern_table(tmp_path / "t.csv", FilmArray(6, gases), ladder(gases, repeats=3))
    calibrate(table, output=tmp_path / "<b>m.enose", engine=engine)
    section = shown(tmp_path / "<b>m.enose")
    expect(section("detection limits").locator("tr", has_text=MARKUP)).to_contain_text(
        "10 to 100 ppm"
    )
    for title in "Fingerprints", "Response curves", "Confusion":
        for name in names:
            expect(section(title).get_by_text(name, exact=True).first).to_be_visible()


def test_a_recording_with_a_configs_limits(shown, tmp_path):
    device = replay(tmp_path / "flight.csv", RELEASES, 3000)
    limit = {"analyte": MARKUP, "above": 20}
    with Rig(tmp_path, with_markup(calibrated()), device, alarm=[limit]) as daemon:
        section = shown(tmp_path / "flight.csv", config=daemon.config)
    expect(section("Events").locator("tbody tr")).to_contain_text([f"{MARKUP} "])
    expect(section("Alarms").locator("tbody tr")).to_contain_text(["active", "recovered"])
    expect(section("Concentrations").locator("svg")).to_contain_text(MARKUP)
    expect(section("Traces")).to_contain_text("baseline")


def test_a_dated_recording_with_no_model(shown, tmp_path):
    samples = ARRAY.recording(RELEASES, 3000)
    path = write_recording(tmp_path / "r.csv", replace(samples, times=samples.times + 1.8e9))
    section = shown(path)
    expect(section("Traces").locator("svg")).to_contain_text("time (UTC)")


def test_a_journal_and_its_samples(shown, page, tmp_path):
    device = replay(tmp_path / "flight.csv", RELEASES, 3000)
    limit = {"analyte": MARKUP, "above": 20}
    with Rig(tmp_path, with_markup(calibrated()), device, alarm=[limit]) as daemon:
        assert daemon.start().wait() == 0
    section = shown(daemon.config)
    expect(page.locator("dl")).to_contain_text(f"{MARKUP}-20 (recovered)")
    expect(section("Events").locator("tbody tr")).to_contain_text([f"{MARKUP} "])
    expect(section("Recorded traces").locator("svg")).to_contain_text(ARRAY.channels[0])


def test_a_survey_keeps_spikes_and_never_draws_a_gap_as_clean_air():
    samples = ARRAY.recording(RELEASES, 20_000)
    samples.values[5000, 0] *= 2
    kept = (samples.times < 6000) | (samples.times > 9000)
    recording = ArrayRecording(ARRAY.channels, Block(samples.times[kept], samples.values[kept]))
    survey = Survey(recording, calibrated(), ())
    gap = (survey.edges[:-1] > 6100) & (survey.edges[1:] < 9000)
    assert np.nanmax(survey.most[:, 0]) == samples.values[5000, 0]
    assert np.isnan(survey.amounts["ammonia"][gap]).all()
    assert not survey.statuses[STATUSES.index("none"), gap].any()
    assert not survey.statuses[STATUSES.index("none"), survey.amounts["ammonia"][:, 0] > 0].any()
    assert survey.amounts["ammonia"][30, 0] == pytest.approx(60, rel=0.1)
    np.testing.assert_allclose(survey.baseline[30], samples.values[290], rtol=1e-3)


def test_replaces_a_report_and_nothing_else(tmp_path):
    write_model(model := tmp_path / "m.enose", calibrated())
    (other := tmp_path / "notes.html").write_text("<!doctype html>mine")
    with pytest.raises(InputError, match="is not a report"):
        report(model, output=other)
    for _ in range(2):
        report(model, output=tmp_path / "m.html")
    assert other.read_text().endswith("mine")
