from dataclasses import replace

import pytest

from enose_daemon.cli.report import report
from enose_daemon.types.errors import InputError
from enose_sim import Release
from enose_sim.writers import write_recording
from tests.service.harness import ARRAY, LEAK, LIMIT, Rig, calibrated, replay

RELEASES = [
    Release(900, 2100, LEAK),
    Release(1500, 2700, {"ethanol": 80}),
    Release(4200, 4800, {"ammonia": 30}),
]
LOG = """start,end,analyte,concentration,unit
900,2100,ammonia,60,ppm
1500,2700,ethanol,80,ppm
4200,4800,toluene,30,ppm
"""


def amounts(cell):
    return {gas.split()[0]: float(gas.split()[1]) for gas in cell.split(", ")}


def test_exposures_stand_beside_readings_and_an_event_is_split_by_its_gases(shown, tmp_path):
    device = replay(recording := tmp_path / "flight.csv", RELEASES, 6000)
    (log := tmp_path / "log.csv").write_text(LOG)
    with Rig(tmp_path, calibrated(), device, alarm=[LIMIT]) as daemon:
        shown(recording, config=daemon.config, exposures=log)
    exposures = shown.rows("Exposures")
    assert [row[-1] for row in exposures] == ["right", "right", "right", "wrong"]
    assert exposures[1][:4] == ["1500 s", "2100 s", "10 min", "ammonia 60 ppm ethanol 80 ppm"]
    events = shown.rows("Events")
    assert [row[0] for row in events] == ["1.1", "1.2", "1.3", "2"]
    truths = [LEAK, LEAK | {"ethanol": 80}, {"ethanol": 80}, {"ammonia": 30}]
    assert [amounts(row[4]) for row in events] == [pytest.approx(x, rel=0.15) for x in truths]
    peaks = [float(row[-1].split()[0]) for row in shown.rows("Alarms") if "ammonia-20" in row[0]]
    assert peaks == pytest.approx([60, 30], rel=0.2)
    shown.assert_prints_well()

    shown(recording, config=daemon.config, exposures=log, start="4000", end="5500")
    assert [len(shown.rows(title)) for title in ("Exposures", "Events", "Alarms")] == [1, 1, 1]
    assert "Lasts 25 min" in shown.text()


def test_a_dated_recording_takes_dates_and_refuses_what_it_cannot_use(shown, tmp_path):
    samples = ARRAY.recording(RELEASES, 3000)
    path = write_recording(tmp_path / "r.csv", replace(samples, times=samples.times + 1.8e9))
    assert "From 2027-01-15 08:10:00" in shown(path, start="2027-01-15 08:10").text()
    assert "2027-01-15" in shown.section("Traces").locator("svg").first.text_content()
    for options, cause in [
        ({"start": "noon"}, "--from: 'noon' is not a time"),
        ({"start": "9", "end": "3"}, "--from must be before --to"),
        ({"end": "600"}, "leave nothing. Its times run from 1800000000"),
        ({"exposures": path}, "--exposures needs --model"),
    ]:
        with pytest.raises(InputError, match=cause):
            report(path, output=tmp_path / "refused.html", **options)
