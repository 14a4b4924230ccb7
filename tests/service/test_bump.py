from enose_daemon.service.bump import BumpTest, Trial
from enose_daemon.types.result import Finding, Result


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
