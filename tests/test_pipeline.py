"""Clean air is a claim with a bound, and every command that drives the pipeline makes it alike."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from enose_daemon import api
from enose_daemon.alarms.limits import Limit
from enose_daemon.pipeline import Pipeline, Site, check_bounds
from enose_daemon.stream.first_air import FirstAir, Start
from enose_daemon.types.errors import InputError
from enose_daemon.types.reasons import Reason
from enose_drivers.block import Stage
from enose_sim import Release
from enose_sim.scenarios import bench_plan, in_turn
from enose_sim.writers import write_bench, write_exposure_log, write_recording
from tests.cli.running import in_process, json_lines
from tests.examples import amounts_in
from tests.stream.air import HOUR
from tests.stream.field import (
    ARRAYS,
    DAY,
    FOR_EVER,
    air,
    between,
    model_for,
    pipeline_for,
    run,
)

each_kind = pytest.mark.parametrize("kind", ARRAYS)
DECLARED = FirstAir(Start.DECLARED_CLEAN)


def still_air(kind, releases, seconds):
    """With no weather, so that age alone widens the bounds."""
    return air(ARRAYS[kind].in_weather(0, 0), releases, seconds, step=30)


def below(seen, time):
    [reading] = seen.during(time, time)
    return reading.below


@cache
def low_limit(kind):
    """A limit on ammonia that `below` reaches half a day after a zero."""
    seen = run(pipeline_for(kind, first_air=DECLARED), still_air(kind, [], 12 * HOUR))
    return Limit(analyte="ammonia", above=below(seen, np.inf)["ammonia"])


@each_kind
def test_a_zero_falls_due_when_it_was_foretold_and_a_zero_ends_that(kind):
    limit, block = low_limit(kind), still_air(kind, [], 20 * HOUR)
    pipeline = pipeline_for(kind, [limit], DECLARED)
    early = run(pipeline, between(block, 0, 4 * HOUR))
    foretold = 4 * HOUR + pipeline.zero_due_in()
    seen = run(pipeline, between(block, 4 * HOUR, 18 * HOUR))
    young, older = below(early, HOUR), below(seen, 8 * HOUR)
    assert all(young[name] < older[name] for name in ("ammonia", "ethanol", "toluene"))

    [due] = seen.raised("zero-due")
    assert due == pytest.approx(foretold, rel=0.25)
    assert all(x.below["ammonia"] < limit.above for x in seen.during(0, due) if x.status == "none")
    assert {each.reason for each in seen.during(due, np.inf)} == {Reason.ZERO_DUE}
    assert pipeline.zero_due_in() == 0
    assert not seen.raised("blind")

    pipeline.stream.zero()
    after = run(pipeline, between(block, 18 * HOUR))
    assert after.statuses(18 * HOUR + 60, np.inf) == {"none"}
    assert not pipeline.alarms.is_present("zero-due")
    assert pipeline.zero_due_in() > 4 * HOUR


@each_kind
def test_while_a_zero_is_due_a_rise_alarms_and_only_what_is_ruled_out_recovers(kind):
    low, high = low_limit(kind), Limit(analyte="ammonia", above=30)
    mean = Limit(analyte="ammonia", above=25, window="1h")
    leak = Release(20 * HOUR, 21 * HOUR, {"ammonia": 50})
    seen = run(pipeline_for(kind, [low, high, mean], DECLARED), still_air(kind, [leak], 26 * HOUR))
    assert seen.stands("zero-due", 19 * HOUR, np.inf)
    assert not seen.raised("blind")
    assert seen.amounts("ammonia", leak.start + 900, leak.end) == pytest.approx(50, rel=0.15)
    assert seen.raised(high.id) == [pytest.approx(leak.start + 60, abs=60)]
    assert seen.raised(mean.id) == [pytest.approx(leak.start + HOUR / 2, abs=400)]
    assert seen.alerts(high.id)[-1]["state"] == seen.alerts(mean.id)[-1]["state"] == "recovered"
    assert seen.stands(low.id, leak.start + 120, np.inf)


@each_kind
def test_a_limit_that_a_zero_cannot_rule_out_is_refused_unless_it_is_sudden_only(kind):
    model = model_for(kind)
    least = Pipeline(model).stream.least_bounds()["ammonia"]
    too_low = Limit(analyte="ammonia", above=0.9 * least)
    with pytest.raises(InputError, match=r"site\.toml: alarm 1 .*sudden_only"):
        check_bounds(model, Site([too_low]), "site.toml")
    accepted = too_low.model_copy(update={"sudden_only": True})
    check_bounds(model, Site([accepted, Limit(analyte="ammonia", above=2 * least)]), "site.toml")

    pipeline = pipeline_for(kind, [accepted])
    seen = run(pipeline, air(kind, [Release(2 * HOUR, 2.1 * HOUR, {"ammonia": 10})], 4 * HOUR))
    assert seen.statuses(HOUR, 2 * HOUR) == {"none"}
    assert [each["state"] for each in seen.alerts(accepted.id)] == ["active", "recovered"]
    assert pipeline.zero_due_in() is None


@each_kind
@pytest.mark.parametrize(("removes", "falls_due"), [(["ammonia"], False), (["ethanol"], True)])
def test_reference_air_keeps_a_zero_from_falling_due_for_what_it_removes(kind, removes, falls_due):
    block = still_air(kind, [], 20 * HOUR)
    is_filtered = block.times % (4 * HOUR) > 3.5 * HOUR
    stages = np.where(is_filtered, Stage.REFERENCE, Stage.SAMPLE).astype(np.uint8)
    pipeline = pipeline_for(kind, [low_limit(kind)], DECLARED, removes)
    seen = run(pipeline, replace(block, stages=stages))
    assert bool(seen.raised("zero-due")) == falls_due
    assert ("none" in seen.statuses(18 * HOUR, np.inf)) != falls_due


@pytest.fixture(scope="module", params=ARRAYS)
def calibration(request, tmp_path_factory):
    array = ARRAYS[request.param]
    bench, log = write_bench(tmp_path_factory.mktemp("bench"), array, bench_plan(array.gases[:2]))
    return array, api.calibrate(bench, exposures=log, engine="forward").model


def test_the_detection_limit_is_what_the_pipeline_notices(calibration):
    array, model = calibration

    def noticed(name, ppm):
        releases = in_turn([{name: ppm}] * 10)
        seen = run(Pipeline(model), air(array, releases, releases[-1].end + 60, step=3, seed=5))
        return sum(bool(seen.statuses(x.start, x.end) - {"none", "invalid"}) for x in releases)

    for analyte in model.analytes:
        assert noticed(analyte.name, 1.5 * analyte.detection_limit) >= 9
        assert noticed(analyte.name, analyte.detection_limit / 4) < 9


@each_kind
def test_runs_that_begin_as_the_gas_goes_on_are_scored_as_analyze_finds_them(kind, tmp_path):
    array, runs, rows = ARRAYS[kind], [], ["recording,start,end,analyte,concentration,unit"]
    amounts = [(gas.name, gas.high * x) for gas in array.gases[:2] for x in (0.2, 0.4, 0.7, 1)]
    for number, (name, ppm) in enumerate(amounts):
        samples = array.recording([Release(0, 300, {name: ppm})], 1200, seed=number)
        runs.append(write_recording(tmp_path / f"run{number}.csv", samples))
        rows.append(f"{runs[-1].name},0,300,{name},{ppm},ppm")
    (log := tmp_path / "log.csv").write_text("\n".join(rows))
    calibration = api.calibrate(*runs, exposures=log, engine="forward")
    findings = api.analyze(*runs, model=calibration.model, jobs=1).findings
    found = [[set(amounts_in(result)) for result in each.results] for each in findings]
    assert found == [[{name}] for name, _ in amounts]


@pytest.fixture(params=ARRAYS)
def began_in_gas(request, tmp_path, monkeypatch):
    """Ammonia is there from before the start, and toluene comes later."""
    monkeypatch.chdir(tmp_path)
    api.write_model("m.enose", model_for(request.param))
    releases = [Release(-DAY, FOR_EVER, {"ammonia": 15}), Release(4500, 4800, {"toluene": 30})]
    samples = ARRAYS[request.param].recording(releases, 6600)
    parts = ("times", "values", "temperature", "humidity")
    late = {part: getattr(samples, part)[1200:] for part in parts}
    write_recording(tmp_path / "flight.csv", replace(samples, **late))
    write_exposure_log(tmp_path / "uncovered.csv", releases[1:])
    write_exposure_log(tmp_path / "covered.csv", [Release(0, 6600, {"ammonia": 15}), releases[1]])


@pytest.mark.usefixtures("began_in_gas")
@pytest.mark.parametrize(
    ("options", "is_clean"),
    [
        ([], False),
        (["--zero"], True),
        (["--exposures", "uncovered.csv"], True),
        (["--exposures", "covered.csv"], False),
    ],
)
def test_a_recording_that_begins_in_gas_is_clean_only_if_so_declared(options, is_clean, tmp_path):
    in_process("analyze", "flight.csv", "--model", "m.enose", "--readings", "out.csv", *options)
    rows = np.genfromtxt(tmp_path / "out.csv", delimiter=",", names=True)
    ammonia = rows[rows["time"] < 4400]["ammonia_ppm"][-1]
    assert ammonia == (0 if is_clean else pytest.approx(15, rel=0.2))


@each_kind
def test_analyze_reads_against_reference_air_if_told_what_it_removes(kind, tmp_path, capsys):
    """The first air is declared clean in error, and only the filter shows that."""
    releases = [Release(0, 2 * HOUR, {"ammonia": 30}), Release(3 * HOUR, FOR_EVER, {"ammonia": 30})]
    block = between(air(kind, releases, 4 * HOUR), HOUR)
    stages = np.where(abs(block.times - 2.5 * HOUR + 1) < HOUR / 2, "reference", "sample")
    lines = [",".join(["time", "stage", *ARRAYS[kind].channels])]
    lines += [
        ",".join(map(str, [time, stage, *row]))
        for time, stage, row in zip(block.times, stages, block.values, strict=True)
    ]
    (flight := tmp_path / "flight.csv").write_text("\n".join(lines))
    api.write_model(model := tmp_path / "m.enose", model_for(kind))
    command = ["analyze", flight, "--model", model, "--zero", "--json"]
    in_process(*command)
    assert not json_lines(capsys.readouterr().out)
    in_process(*command, "--filter-removes", "ammonia")
    [event] = json_lines(capsys.readouterr().out)
    assert event["analytes"][0]["concentration"] == pytest.approx(30, rel=0.2)
