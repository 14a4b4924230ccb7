import pytest

from enose_daemon import api
from enose_daemon.files.patterns import read_pattern_table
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


def drifting_run(path, extra=lambda time: ""):
    """A baseline that steps up after each exposure, and responses of 10 % and 20 %."""
    levels = [100, 110, 200, 240, 400]
    lines = (f"{time},{levels[time // 20]},7{extra(time)}\n" for time in range(100))
    path.write_text("time,s1,s2" + ",stage" * bool(extra(0)) + "\n" + "".join(lines))
    return path


def test_each_response_is_against_its_own_baseline(tmp_path):
    run, table = drifting_run(tmp_path / "run.csv"), tmp_path / "table.csv"
    (log := tmp_path / "log.csv").write_text("start,end,CO [ppm],group\n20,40,5,a\n60,80,9,b\n")
    in_process("export", run, "--responses", "--exposures", log, "-o", table)
    read = read_pattern_table(table)
    assert read.responses.tolist() == [[0.1, 0], [0.2, 0]]
    assert (read.amounts.tolist(), read.groups) == ([[5], [9]], ["a", "b"])
    log.write_text("start,end\n20,40\n40,60\n")
    in_process("export", run, "--responses", "--exposures", log, "--response", "dR", "-o", table)
    assert read_pattern_table(table).responses.tolist() == [[10, 0], [100, 0]]


def test_stages_are_valve_times_and_a_run_with_none_is_refused(tmp_path):
    run, table = tmp_path / "run.csv", tmp_path / "table.csv"
    drifting_run(run, lambda time: ",sample" if time // 20 % 2 else ",reference")
    in_process("export", run, "--responses", "-o", table)
    assert read_pattern_table(table).responses[:, 0].tolist() == [0.1, 0.2]
    with pytest.raises(InputError, match="when its valve opened"):
        in_process("export", drifting_run(run), "--responses", "-o", table)


def test_labels_are_written_on_request_and_stay_text(tmp_path):
    run, out = tmp_path / "run.csv", tmp_path / "out.csv"
    run.write_text("time,s1,class\n0,5,air\n1,6,=tea\n2,7,\n")
    in_process("export", run, "--as", "recording", "-o", out)
    assert out.read_text().splitlines()[1:] == ["0.0,5.0,none", "1.0,6.0,'=tea", '2.0,7.0,""']
    run.write_text("time,CO [ppb],s1\n0,0,5\n1,500,6\n")
    in_process("export", run, "--as", "recording", "-o", out)
    assert out.read_text() == "time,s1,CO [ppm]\n0.0,5.0,0.0\n1.0,6.0,0.5\n"
