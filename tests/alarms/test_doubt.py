import pytest

from enose_daemon.types.result import CLEAN_AIR, Finding, Result
from tests.alarms.air import ammonia, gas, in_doubt
from tests.alarms.test_engine import Bench

ETHANOL = gas("ethanol", 80)


def standing(bench):
    return {each["id"]: each.get("in_doubt") for each in bench.engine.alarms() if each["present"]}


@pytest.mark.parametrize("status", ["unknown", "identified"])
@pytest.mark.parametrize(
    ("probability", "amount", "alarms"),
    [(0.2, 30, {"ammonia-20": True}), (0.19, 30, {}), (0.4, 10, {})],
)
def test_a_likely_candidate_raises_its_alarm_and_no_unknown_gas(
    status, probability, amount, alarms
):
    bench = Bench({})
    bench.hold(in_doubt((0.55, ETHANOL), (probability, ammonia(amount)), status=status), 30)
    assert standing(bench) == alarms


def test_a_doubt_ends_no_alarm_and_a_sure_reading_ends_the_doubt():
    bench = Bench({})
    bench.hold(in_doubt((0.5, ammonia(30)), (0.5, ETHANOL)))
    bench.hold(ammonia(30))
    assert standing(bench) == {"ammonia-20": None}
    bench.hold(in_doubt((0.5, ammonia(5)), (0.5, ETHANOL)), 60)
    assert "ammonia-20" in standing(bench)
    bench.hold(CLEAN_AIR, 60)
    assert not standing(bench)


@pytest.mark.parametrize(
    ("readings", "alarm"),
    [
        (
            [(0.5, ETHANOL), (0.4, Result(status="identified", analytes=[Finding(name="smoke")]))],
            "unknown-gas",
        ),
        ([(0.15, ETHANOL), (0.15, ammonia(30))], "unknown-gas"),
        ([(0.5, ammonia(5)), (0.4, gas("ethanol", 900, over_range=True))], "ethanol-over-range"),
    ],
)
def test_a_doubt_that_no_limit_can_judge_still_alarms(readings, alarm):
    bench = Bench({})
    bench.hold(in_doubt(*readings), 5)
    assert list(standing(bench)) == [alarm]
