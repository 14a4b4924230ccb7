import re
import tomllib
from pathlib import Path

import pytest

from enose_daemon.alarms.duration import parse_duration
from enose_daemon.alarms.limits import Limit, check_limits
from enose_daemon.types.errors import InputError
from tests.alarms.air import ANALYTES


@pytest.mark.parametrize(
    ("analyte", "above", "cause"),
    [
        ("Amonia", 20, "Did you mean 'ammonia'"),
        ("xenon", 20, "It has ammonia, ethanol, smoke"),
        ("smoke", 1, "no amounts"),
        ("ammonia", 1, "below the detection limit of 2 ppm"),
        ("ammonia", 101, "ends at 100 ppm"),
        ("ethanol", 500, "repeats alarm 1"),
    ],
)
def test_a_limit_that_could_never_fire_is_refused(analyte, above, cause):
    limits = [Limit(analyte="ethanol", above=500), Limit(analyte=analyte, above=above)]
    with pytest.raises(InputError, match=f"cabin.toml: alarm 2 .*{cause}"):
        check_limits(limits, ANALYTES, "cabin.toml")


@pytest.mark.parametrize(
    "wrong",
    [
        {"above": 0},
        {"above": True},
        {"above": float("nan")},
        {"deadband": 20},
        {"window": 0},
        {"window": "a while"},
        {"on_delay": -1},
        {"on_delay": float("inf")},
        {"severity": "dire"},
    ],
)
def test_a_limit_that_makes_no_sense_is_refused(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        Limit(**{"analyte": "ammonia", "above": 20, **wrong})


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("90", 90), ("15 min", 900), ("30m", 1800), ("1.5H", 5400), ("2 days", 172800)],
)
def test_durations(text, seconds):
    assert parse_duration(text) == seconds


def test_the_docs_limits_have_the_ids_that_the_docs_give():
    text = (Path(__file__).parents[2] / "docs/alarms.md").read_text()
    tables = tomllib.loads(re.search(r"```toml\n(.*?)```", text, re.DOTALL)[1])
    assert ", ".join(f"`{Limit(**each).id}`" for each in tables["alarm"]) in text
