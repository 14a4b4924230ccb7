import numpy as np
import pytest

from enose_daemon.files.patterns import read_pattern_table
from enose_daemon.types.errors import InputError
from enose_daemon.types.model import columns_of


def test_labels_have_one_spelling_and_a_blank_is_clean_air(saved):
    text = "label,400,400.5\ntea,1,2\nTEA.,1,2\nblank,0,0\ncafe\u0301,3,4\ncafé,3,4\n"
    examples = read_pattern_table(saved(text)).examples()
    assert examples.channels == ("400", "400.5")
    assert [(a.name, a.unit) for a in examples.analytes] == [("tea", None), ("café", None)]
    assert examples.amounts.tolist() == [[1, 0], [1, 0], [0, 0], [0, 1], [0, 1]]


def test_id_time_group_and_age_are_not_channels(saved):
    text = "ID,Time,Group,Age,no [ppm],s1\n#007,5,x,1,10,0.1\n#008,6,y,2,40,0.4\n#009,7,x,2,0,0\n"
    table = read_pattern_table(saved(text))
    examples = table.examples()
    assert (table.channels, table.ids) == (("s1",), ["#007", "#008", "#009"])
    assert (examples.groups.tolist(), examples.ages.tolist()) == ([0, 1, 0], [1, 2, 2])
    assert examples.times.tolist() == [5, 6, 7]
    assert (examples.analytes[0].low, examples.analytes[0].high) == (10, 40)


def test_a_gas_and_its_concentration_may_be_two_columns(saved):
    table = read_pattern_table(saved("gas,conc_ppb,s1\nCO,500,1\nNO2,20,2\n"))
    assert table.amounts.tolist() == [[0.5, 0], [0, 0.02]]


def test_responses_in_per_cent_are_channels(saved):
    table = read_pattern_table(saved("CO [ppm],s1 [%],s2 [%]\n10,1.5,-2\n"))
    assert (table.responses.tolist(), table.amounts.tolist()) == ([[0.015, -0.02]], [[10]])


def test_an_empty_amount_is_zero_only_where_no_zero_is_written(saved):
    header = "a [ppm],b [ppm],s1\n"
    assert read_pattern_table(saved(header + "5,,1\n,6,2\n")).amounts.tolist() == [[5, 0], [0, 6]]
    table = read_pattern_table(saved(header + "5,0,1\n,6,2\n"))
    assert np.isnan(table.amounts[1, 0])
    with pytest.raises(InputError, match="line 3: does not say whether there was a"):
        table.examples()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a [ppm],s1\n1,2\n1,about 2\n3,4\n", "line 3, column s1: 'about 2' is not a number"),
        ("a [ppm],s1\n-1,2\n", "line 2, column a: -1 cannot be an amount"),
        ("a [ppm],s1,s2\n1,2,3\n1,2\n", "line 3: has 2 cells"),
        ("a [ppm],A [ppb],s1\n1,2,3\n", "two columns hold amounts"),
        ("time,s1\n1,2\n", "A recording needs --exposures"),
        ("label,s1\n", "no rows"),
    ],
)
def test_a_bad_table_is_refused_with_the_place(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_pattern_table(saved(text)).examples()


def test_a_recording_read_as_a_table_gets_a_warning(saved, caplog):
    def read(values):
        rows = "".join(f"{time},{value}\n" for time, value in enumerate(values))
        read_pattern_table(saved(f"time,s1\n{rows}"))
        return caplog.text

    assert not read(np.random.default_rng(0).random(200))
    assert "looks like a recording" in read(500 + 100 * np.sin(np.arange(200) / 30))


def test_a_unit_may_follow_each_number(saved):
    table = read_pattern_table(saved("gas,concentration,s1,s2\nCO,100ppb,1.5%,2\nCO,2 ppm,3%,4\n"))
    assert table.amounts.tolist() == [[0.1], [2]]
    assert table.responses.tolist() == [[0.015, 2], [0.03, 4]]
    with pytest.raises(InputError, match="line 2, column conc: is in %, but the row's unit is ppm"):
        read_pattern_table(saved("gas,conc,unit,s1\nCO,5%,ppm,1\n"))


def test_a_label_that_looks_like_an_amount_is_a_name(saved):
    table = read_pattern_table(saved("category,label,s1\nx,10ppm,1\nx,2,2\nx,2.0,3\n"))
    assert [analyte.name for analyte in table.analytes] == ["10ppm", "2"]


def test_wavelengths_match_however_many_zeros_they_end_in(saved):
    table = read_pattern_table(saved("label,400.50,400.0,410,1.1\na,1,2,3,4\n"))
    assert columns_of(["400", "400.5", "410.0"], table.channels, "file") == [1, 0, 2]
    with pytest.raises(InputError, match="lacks 1"):
        columns_of(["1.1", "1.10"], table.channels, "file")
