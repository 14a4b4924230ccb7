"""Scenarios composed at random. In none of them may a hazard read as safe."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

from enose_daemon.stream.outputs import Reading
from enose_sim import Release, Shower
from enose_sim.gases import air_at
from tests.examples import amounts_in
from tests.stream.air import HOUR, SEED
from tests.stream.field import ARRAYS, LIMITS, STRANGER, air, between, pipeline_for, run

HAZARD = 1.5  # times a limit
GRACE = 180.0  # seconds that a hazard may take to show
STEP = 15.0


@dataclass
class Scenario:
    kind: str
    seconds: float
    releases: list
    weather: dict
    outage: tuple = (np.inf, np.inf)
    cold_starts: tuple = ()

    def watched(self):
        array = ARRAYS[self.kind].in_weather(**self.weather)
        if self.cold_starts:
            array = array.switched_on(*self.cold_starts)
        block = air(array, self.releases, self.seconds, STEP)
        blocks = between(block, 0, self.outage[0]), between(block, self.outage[1])
        return run(pipeline_for(self.kind), *filter(len, blocks))


def scenario_of(seed):
    rng = np.random.default_rng([SEED, seed])
    kind, seconds = list(ARRAYS)[seed % 2], round(spread(rng, 4 * HOUR, 16 * HOUR))
    tops = {gas.name: gas.high for gas in ARRAYS[kind].gases}

    def release(name, least):
        start = 0 if rng.random() < 0.1 else round(rng.uniform(0, 0.6 * seconds))
        ramp = round(spread(rng, 60, 0.4 * seconds)) if rng.random() < 0.5 else 0
        end = start + ramp + round(spread(rng, 600, seconds))
        return Release(start, end, {name: round(spread(rng, least, tops[name]), 1)}, ramp)

    gas, *others = rng.permutation(list(LIMITS)).tolist()
    releases = [release(gas, HAZARD * LIMITS[gas])]
    releases += [release(x, tops[x] / 10) for x in (gas, *others, STRANGER) if rng.random() < 0.3]
    weather = {"humidity": 10, "temperature": 4} if rng.random() < 0.4 else {}
    if rng.random() < 0.3:
        start = round(rng.uniform(0, seconds))
        weather["showers"] = [Shower(start, start + 900)]
    scenario = Scenario(kind, seconds, releases, weather)
    if rng.random() < 0.4:
        start = round(rng.uniform(0.1, 0.6) * seconds)
        scenario = replace(scenario, outage=(start, start + round(spread(rng, 60, seconds / 3))))
    if kind == "oxides":
        starts = tuple(x for x in (0, scenario.outage[1]) if rng.random() < 0.5 and x < seconds)
        scenario = replace(scenario, cold_starts=starts)
    return scenario


def spread(rng, least, most):
    return least * (most / least) ** rng.random()


def hazards_read_as_safe(scenario, seen):
    """The time, the gas and what was read, for each such reading."""
    times, names = np.arange(0, scenario.seconds, STEP), ARRAYS[scenario.kind].names
    truth = air_at(times, scenario.releases, names)
    standing, missed = set(), []
    for output, result, alerts in seen.conclusions:
        for _, alert in alerts:
            (standing.add if alert["state"] == "active" else standing.discard)(alert["id"])
        if not isinstance(output, Reading) or result.status == "invalid":
            continue
        recent = truth[(times >= output.time - GRACE - STEP) & (times <= output.time)].min(axis=0)
        for gas, limit in LIMITS.items():
            if output.time <= GRACE or recent[names.index(gas)] < HAZARD * limit:
                continue
            is_told = standing & {f"{gas}-{limit}", "zero-due", "unknown-gas"}
            is_under = result.status == "identified" and amounts_in(result).get(gas, 0) < limit
            if result.status == "none" or (is_under and not is_told):
                missed.append((output.time, gas, amounts_in(result)))
    return missed


@pytest.mark.parametrize("seed", range(12))
def test_gas_at_one_and_a_half_times_its_limit_never_reads_as_safe(seed):
    scenario = scenario_of(seed)
    assert not hazards_read_as_safe(scenario, scenario.watched()), scenario


def test_a_hazard_that_the_sensors_never_met_would_be_caught():
    scenario = Scenario("films", HOUR, [Release(1800, HOUR, {"ammonia": 30})], {})
    assert hazards_read_as_safe(scenario, replace(scenario, releases=[]).watched())
