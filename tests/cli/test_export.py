import pytest

from enose_daemon import api
from enose_daemon.types.errors import InputError
from tests.cli.running import in_process

ODD = "Run 7\nZeit;=1+1 [Ω];Flag;RH;b;Stage\n2;0,1;0;40;65535;Purge\n1;1e-300;0;;inf;sample\n"
PLAIN = "time,'=1+1 [ohm],humidity,b,stage\n2.0,0.1,40.0,,purge\n1.0,1e-300,,inf,sample\n"


def test_values_and_order_stay_and_a_second_export_changes_nothing(tmp_path):
    odd, once, twice = (tmp_path / name for name in ("odd.csv", "once.csv", "twice.csv"))
    odd.write_text(ODD, "utf-16")
    in_process("export", odd, "-o", once, "--missing", "65535")
    in_process("export", once, "-o", twice)
    assert once.read_text() == twice.read_text() == PLAIN
    assert api.read(once).channels == ("=1+1", "b")


def test_the_input_is_never_replaced(tmp_path):
    (path := tmp_path / "a.csv").write_text(ODD)
    with pytest.raises(InputError, match="also an input"):
        in_process("export", path, "-o", path)
    with pytest.raises(InputError, match="cannot write"):
        in_process("export", path, "-o", tmp_path / "absent" / "b.csv")
    assert path.read_text() == ODD


def test_a_model_is_never_replaced(tmp_path):
    (path := tmp_path / "a.csv").write_text(ODD)
    (model := tmp_path / "a.enose").write_text("enose model 1\n")
    with pytest.raises(InputError, match="is a model"):
        in_process("export", path, "-o", model)
    assert model.read_text() == "enose model 1\n"


def test_no_column_is_lost_in_silence(tmp_path, capsys):
    (path := tmp_path / "a.csv").write_text("time,a,temperature,Temp2,Battery\n0,1,2,3,4\n")
    in_process("export", path, "-o", tmp_path / "b.csv")
    assert "Temp2 (a second temperature), Battery (housekeeping)" in capsys.readouterr().err
    with pytest.raises(InputError, match="Temp2 would replace the channel"):
        in_process("export", path, "-o", tmp_path / "b.csv", "--role", "temperature=channel")
