import numpy as np
import pytest

from enose_daemon import api
from enose_daemon.types.errors import InputError
from tests.cli.running import in_process, json_lines
from tests.files.bench import ARRAY, model, write_table


@pytest.fixture
def identify(tmp_path, capsys):
    def run(table, *options):
        api.write_model(tmp_path / "m.enose", model())
        in_process("identify", table, "--model", tmp_path / "m.enose", *options)
        return capsys.readouterr()

    return run


def test_each_row_gets_a_result_with_its_id_and_channels_match_by_name(tmp_path, identify):
    patterns = ARRAY.patterns(np.array([[40.0, 0, 0]]))
    rows = [["ID", *ARRAY.channels], ["x", *patterns[0]], ["y", *[0] * 10], ["z", *[""] * 10]]
    (tmp_path / "t.csv").write_text("\n".join(",".join(map(str, row[::-1])) for row in rows))
    gas, air, dead = json_lines(identify(tmp_path / "t.csv", "--json").out)
    assert (gas["id"], gas["analytes"][0]["name"]) == ("x", "ammonia")
    assert gas["analytes"][0]["concentration"] == pytest.approx(40, rel=0.2)
    assert (air["status"], dead["status"]) == ("none", "invalid")


def test_truth_in_the_table_scores_the_model(tmp_path, identify):
    table = write_table(tmp_path / "t.csv")
    out, err = identify(table)
    assert len(out.splitlines()) == 1 + 34
    assert f"Accuracy: {api.identify(table, model()).scores.accuracy:.1%} of 34" in err
    assert api.identify(table, model()).scores.accuracy > 0.85
    table.write_text(table.read_text().replace("toluene", "xylene"))
    assert "xylene read as toluene" in identify(table).err


def test_a_missing_channel_is_named(tmp_path, identify):
    (tmp_path / "t.csv").write_text("s1,s2\n0.1,0.2\n")
    with pytest.raises(InputError, match=r"t\.csv: lacks 8 of the model's channels: s3"):
        identify(tmp_path / "t.csv")


def test_several_tables_are_told_apart_and_may_show_probabilities(tmp_path, identify):
    tables = [write_table(tmp_path / f"{name}.csv") for name in "ab"]
    rows = json_lines(identify(*tables, "--json").out)
    assert [row["table"] for row in rows] == [str(table) for table in tables for _ in range(34)]
    out, err = identify(*tables, "--probabilities")
    assert out.split()[:4] == ["table", "row", "result", "probabilities"]
    assert f"Accuracy on {tables[1]}" in err
