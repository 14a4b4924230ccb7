"""However a table was saved, it reads as the plain one does."""

import contextlib
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from enose_daemon.files import text
from enose_daemon.files.exposures import read_exposure_log
from enose_daemon.files.formats import delimited
from enose_daemon.files.options import ReadOptions
from enose_daemon.files.patterns import read_pattern_table
from enose_daemon.files.recording import open_recording
from enose_daemon.types.errors import InputError
from enose_daemon.types.exposure import Exposure
from tests.files.saved import FORMS

each_form = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)

RECORDING = [
    ["time", "sé1 [ohm]", "s2 [ohm]", "humidity"],
    ["0", "1200.5", "-0.00000000012345", "40"],
    ["0.5", "1201.25", "12.125", "41"],
    ["1", "15000", "", "41.5"],
]
TABLE = [
    ["id", "éthanol [ppm]", "toluene (ppb)", "s1", "s2"],
    ["a", "1200.5", "0", "0.00123", "-0.5"],
    ["b", "0", "2500", "0.0023", ""],
    ["c", "30", "7", "0.0033", "1.125"],
]
LOG = [
    ["start", "end", "analyte", "concentration", "unit"],
    ["100", "1200.5", "éthanol", "0.25", "%"],
    ["2000", "2400", "carbon monoxide", "12.5", "ppm"],
    ["2000", "2400", "éthanol", "1500", "ppb"],
]


def in_order(names, wanted):
    return [[name.lower() for name in names].index(name) for name in wanted]


@each_form
def test_a_recording(saved, form):
    recording = open_recording(saved(form(RECORDING)))
    block = recording.read().select(in_order(recording.channels, ["sé1", "s2"]))
    assert (len(recording.channels), recording.unit) == (2, "ohm")
    assert block.times.tolist() == [0, 0.5, 1]
    assert block.humidity.tolist() == [40, 41, 41.5]
    expected = [[1200.5, -1.2345e-10], [1201.25, 12.125], [15000, np.nan]]
    np.testing.assert_array_equal(block.values, expected)


@each_form
def test_a_pattern_table(saved, form):
    table = read_pattern_table(saved(form(TABLE)))
    gases = in_order([analyte.name for analyte in table.analytes], ["éthanol", "toluene"])
    assert (table.ids, len(table.channels)) == (["a", "b", "c"], 2)
    assert {analyte.unit for analyte in table.analytes} == {"ppm"}
    np.testing.assert_allclose(table.amounts[:, gases], [[1200.5, 0], [0, 2.5], [30, 0.007]])
    np.testing.assert_array_equal(
        table.responses[:, in_order(table.channels, ["s1", "s2"])],
        [[0.00123, -0.5], [0.0023, np.nan], [0.0033, 1.125]],
    )


@each_form
def test_an_exposure_log(saved, form):
    assert read_exposure_log(saved(form(LOG))) == [
        Exposure("éthanol", 100, 1200.5, 2500, "ppm"),
        Exposure("carbon monoxide", 2000, 2400, 12.5, "ppm"),
        Exposure("éthanol", 2000, 2400, 1.5, "ppm"),
    ]


@pytest.mark.parametrize("name", ["crlf", "cr", "utf-16", "utf-8-sig", "remarks", "title"])
@pytest.mark.parametrize("size", [64, 101, 1000])
def test_the_size_of_the_pieces_changes_nothing(saved, monkeypatch, name, size):
    monkeypatch.setattr(text.TextFile.pieces, "__defaults__", (size,))
    monkeypatch.setattr(delimited, "_PART_BYTES", 50)
    rows = [["time", "sé"], *([str(n), str(n * 1.5)] for n in range(60))]
    blocks = list(open_recording(saved(FORMS[name](rows))).blocks())
    assert np.concatenate([b.values[:, 0] for b in blocks]).tolist() == [n * 1.5 for n in range(60)]


@pytest.mark.parametrize(
    ("content", "comma", "point"),
    [
        ('time,a\n0,"1,234"\n1,"1,236"\n', 1.234, 1234),
        ("time\ta\n0\t1,234\n1\t1,236\n", 1.234, 1234),
        ("time;a\n0;1.200\n1;950\n", 1200, 1.2),
    ],
)
def test_a_doubtful_mark_needs_the_option(saved, content, comma, point):
    path = saved(content)
    with pytest.raises(InputError, match=r"line 2.*--decimal"):
        open_recording(path)
    for decimal, value in {"comma": comma, "point": point}.items():
        assert open_recording(path, ReadOptions(decimal=decimal)).read().values[0, 0] == value


def test_another_encoding_can_be_named(saved):
    path = saved("recording,analyte\na.csv,кофе\n".encode("cp1251"))
    assert read_exposure_log(path, ReadOptions(encoding="cp1251"))[0].analyte == "кофе"
    with pytest.raises(InputError, match="no encoding"):
        read_exposure_log(path, ReadOptions(encoding="runes"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"time,a\n", "no samples"),
        (b"\x1f\x8b\x08", "compressed file is damaged"),
        (b"PK\x03\x04 and no more", "not a workbook"),
        (b"TDSm" + bytes(40), "TDMS|no samples"),
        (b"time,a\n" + b"1" * 9_000_000, "longer than"),
        (b"time,a\n" + b"0,1\n" * 300 + b'0,"' + b"1\n" * 100_000, "quote"),
        (b"a," * 60_000, "limit is 50,000"),
        (b"time,a,A\n0,1,2\n", "2 columns are named a"),
        (bytes(range(256)) * 9, "binary"),
        (b'[\n {"time": 1}]', "JSON"),
        (b"\n" * 200_000, "no table in its first"),
        (b"time,a\n" + b"0,%bx\n" % (b"1" * 100_000) * 3, "no column is a channel"),
        (b"time,who\n0,me\n", "no column is a channel"),
    ],
    ids=range(14),
)
def test_what_is_no_recording_is_refused_with_the_cause(saved, content, cause):
    with pytest.raises(InputError, match=rf"file\.csv.*({cause})"):
        open_recording(saved(content)).read()


def test_an_opendocument_sheet(saved):
    def row(*cells):
        return f"<table:table-row>{''.join(cells)}</table:table-row>"

    def cell(kind, value):
        key = "value" if kind == "float" else f"{kind}-value"
        return f'<table:table-cell office:value-type="{kind}" office:{key}="{value}"/>'

    header = row(*(cell("string", name) for name in ("Date", "Time", "a")))
    sample = row(cell("date", "1970-01-02"), cell("time", "PT01H00M01.5S"), cell("float", 1.234))
    sheet = f'<table:table table:name="Data">{header}{sample}</table:table>'
    with zipfile.ZipFile(path := saved(b""), "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr("content.xml", f"<office:spreadsheet>{sheet}</office:spreadsheet>")
    block = open_recording(path).read()
    assert (block.times.tolist(), block.values.tolist()) == ([90_001.5], [[1.234]])


def test_a_lone_separator_is_an_empty_row(saved):
    with pytest.raises(InputError, match="no rows"):
        read_pattern_table(saved("s1\n\n;"))


NAMES = ["time", "s1", "label", "start", "end", "analyte", "recording", "stage", "x [ppm]"]
VALUES = ["1", "2.5", "1,234", "nan", "2026-01-05", "3/4/26", "10:00", "Total"]
PIECES = st.sampled_from([*',,,;\t\n\n\n\r" #.-:\0é', *NAMES, *VALUES])


@given(pieces=st.lists(PIECES, max_size=40), header=st.sampled_from(["", "time,a,label\n"]))
def test_any_text_is_read_or_refused(tmp_path_factory, pieces, header):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text(header + "".join(pieces))
    for read in (lambda p: open_recording(p).read(), read_pattern_table, read_exposure_log):
        with contextlib.suppress(InputError):
            read(path)
