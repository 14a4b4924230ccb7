import math

import numpy as np
import pytest

from enose_daemon.service.bump import DEFAULT_EVERY, BumpTest, Trial
from enose_daemon.types.result import CLEAN_AIR, Finding, Result


def reading(name, ppm):
    return Result(status="identified", analytes=[Finding(name=name, concentration=ppm, unit="ppm")])


def test_a_weak_answer_or_another_gas_fails_with_the_strongest_reading():
    bump = BumpTest(trial=Trial(analyte="ethanol", expected=100, allowed=60))
    for result in reading("ethanol", 49), reading("ethanol", 20), reading("toluene", 100):
        assert bump.observe(result) is None
    assert bump.advance(59) is None
    verdict = BumpTest.model_validate(bump.model_dump()).advance(2)
    assert (verdict["ok"], verdict["concentration"]) == (False, 49)


def test_only_a_pass_puts_off_the_next_test():
    bump = BumpTest(trial=Trial(analyte="ethanol", expected=None, allowed=600))
    bump.advance(101)
    assert "overdue" in bump.fault(every=100)
    assert bump.fault(every=None) is None
    assert bump.observe(reading("ethanol", 1))["ok"]
    assert bump.fault(every=100) is None


@pytest.mark.parametrize("time_constant", [0.5, 5, 40])
@pytest.mark.parametrize(
    ("level", "passes"), [(3, False), (6, True), (18, True), (25, False), (1000, False)]
)
def test_a_rising_reading_is_judged_where_it_settles(level, passes, time_constant):
    bump = BumpTest(trial=Trial(analyte="ethanol", expected=10, allowed=300))
    for second in range(1, 302):
        ppm = level * -np.expm1(-second / time_constant)
        if verdict := bump.observe(reading("ethanol", ppm)) or bump.advance(1):
            break
    assert verdict["ok"] is passes
    assert verdict["concentration"] == pytest.approx(level, rel=0.1)


@pytest.mark.parametrize(("peak", "passes"), [(12, True), (50, False)])
def test_a_puff_is_judged_by_its_peak_once_it_has_gone(peak, passes):
    bump = BumpTest(trial=Trial(analyte="ethanol", expected=10, allowed=300))
    assert not any(bump.observe(reading("ethanol", peak * share)) for share in (0.2, 1, 0.2))
    assert bump.observe(CLEAN_AIR)["ok"] is passes


def test_limits_want_a_test_every_thirty_days_counted_from_the_upgrade():
    bump = BumpTest.model_validate({"trial": None, "last": None, "since_pass": 10 * DEFAULT_EVERY})
    assert bump.fault(None, has_limits=True) is None
    bump.advance(DEFAULT_EVERY - 1)
    bump = BumpTest.model_validate(bump.model_dump())
    assert bump.due_in(None, has_limits=True) == 1
    bump.advance(2)
    assert "overdue" in bump.fault(None, has_limits=True)
    assert bump.fault(None, has_limits=False) is None
    assert bump.fault(math.inf, has_limits=True) is None
