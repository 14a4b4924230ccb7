import pytest

from enose_daemon.bench.guides import Plan, Prompts, describe, parse_gases
from enose_daemon.types.errors import InputError


@pytest.mark.parametrize(
    ("line", "read"),
    [
        ("ammonia 50", "ammonia 50 ppm"),
        ("2-propanol 1.5PPB + freon-113 2 %", "2-propanol 1.5 ppb + freon-113 2 %"),
        ("1,4-dioxane 3 ppm, CO2 400", "1,4-dioxane 3 ppm + CO2 400 ppm"),
        ("green tea", "green tea"),
    ],
)
def test_typed_gases(line, read):
    assert describe(parse_gases(line)) == read


@pytest.mark.parametrize("line", ["CO 2,5 ppm", "CO -3", "CO 0", "CO 5 pmm", "50", "CO 1 + co 2"])
def test_a_slip_is_never_taken_for_a_name(line):
    with pytest.raises(InputError):
        parse_gases(line)


def test_a_line_ends_the_exposure_before_it():
    prompts = Prompts()
    for now, line in enumerate(["a 1", "b 2", "", "oops", "drop", "c", "", "drop", "d"]):
        prompts.enter(line, now)
    logged = [(row.analyte, row.start, row.end) for row in prompts.exposures(20)]
    assert logged == [("a", 0, 1), ("b", 1, 2), ("d", 8, 20)]


def test_a_plan_in_dates_is_refused(tmp_path):
    (plan := tmp_path / "plan.csv").write_text(
        "start,end,analyte\n2026-03-01 10:00:00,2026-03-01 10:05:00,tea\n"
    )
    with pytest.raises(InputError, match="seconds after the first sample"):
        Plan(plan)
