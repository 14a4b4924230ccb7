import pytest

from enose_daemon.alarms.engine import AlarmEngine
from enose_daemon.alarms.evidence import Evidence
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.result import Finding, Result

STRANGER = Result(status="unknown")
KNOWN = Result(status="identified", analytes=[Finding(name="CO", concentration=5, unit="ppm")])


@pytest.mark.parametrize(
    ("seconds_unknown", "strength_after", "stands"),
    [(120, 0.5, True), (120, 0.1, False), (5, 0.5, False)],
)
def test_a_lasting_unknown_recovers_only_when_its_response_has_fallen(
    seconds_unknown, strength_after, stands
):
    engine = AlarmEngine([], [Analyte(name="CO", unit="ppm")])
    readings = [(STRANGER, 0.4)] * seconds_unknown + [(KNOWN, strength_after)] * 60
    for time, (result, strength) in enumerate(readings):
        engine.observe(time, result, Evidence(result, strength=strength))
    assert [alarm["present"] for alarm in engine.alarms()] == [stands]
