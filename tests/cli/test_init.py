"""`enose init`, on boards that print over a real port."""

import socket
import threading
import tomllib
from contextlib import contextmanager, suppress

import pytest

from enose_daemon.types.errors import InputError
from enose_sim.devices.lines import LinesBoard
from enose_sim.serving import serve
from tests.cli.running import in_process
from tests.drivers.rig import connected


@contextmanager
def printing(form, above=""):
    """The address of a board that prints forty samples to each client."""
    lines = (form.format(n=n, ms=250 * n, a=400 + n % 7, b=90 + n % 5) for n in range(40))
    text = above + "".join(f"{line}\r\n" for line in lines)

    def serve_clients():
        with suppress(OSError):
            while True:
                with server.accept()[0] as client:
                    client.sendall(text.encode())
                    client.recv(1)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve_clients, daemon=True).start()
        yield f"socket://127.0.0.1:{server.getsockname()[1]}"


def initialised(port, folder, *options):
    in_process("init", port, "-o", folder / "board.toml", *options)
    return tomllib.loads((folder / "board.toml").read_text())["device"]


@pytest.mark.parametrize(
    ("form", "above", "options", "channels", "step"),
    [
        ("{ms};{a};{b};68;3.7", "ms;a;b;Temp (°F);Battery\n", [], ("a", "b"), 0.25),
        ("{ms}\t{a}\t{b}", "Starting...\n", [], ("ch1", "ch2"), 0.25),
        ("a:{a},b:{b}\nTemp:20,Hum:40,RSSI:-70", "", [], ("a", "b"), None),
        ('{{"time": {n}, "a": {a}, "b": {b}}}', "", [], ("a", "b"), 1),
        ("{n},{a},{b}", "", [], ("ch1", "ch2"), None),
        ("{n},1,{a}\n{n},2,{b}", "time,sensor,R\n", [], ("sensor1", "sensor2"), 1),
        ("a is {a}\nb is {b}", "", ["--line-pattern", "{name} is {value}"], ("a", "b"), None),
    ],
    ids=range(7),
)
def test_the_config_reads_the_board(tmp_path, form, above, options, channels, step):
    with printing(form, above) as port, connected(initialised(port, tmp_path, *options)) as rig:
        rig.take(30)
    assert rig.connection.info.channels == channels
    assert (rig.values // 10).clip(max=40).tolist() == [[40, 9]] * rig.count
    assert step is None or rig.times[1] - rig.times[0] == step
    assert "Temp" not in form + above or rig.column("temperature")[0] == 20


def test_the_baud_rate_is_found(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(LinesBoard, "baud", 9600)
    with serve("lines", speed=40) as board:
        device = initialised(board.address, tmp_path)
    assert (device["baud"], len(device["columns"])) == (9600, 19)
    assert "at 9600 baud, one every 1 s by the board's clock" in capsys.readouterr().out


def test_a_heater_cycle_is_found(tmp_path):
    with serve("bme688", speed=100) as board:
        with connected(initialised(board.address, tmp_path)) as rig:
            rig.take(3)
        assert (rig.connection.info.channels, rig.connection.info.unit) == (board.channels, "ohm")
        clean_air = board.digitise(board.array.resistance)
    assert rig.values[-1] == pytest.approx(clean_air, rel=0.05)
    assert rig.times[-1] - rig.times[-2] == pytest.approx(10.78)


def test_what_cannot_be_understood_writes_nothing(tmp_path):
    with printing("a is {a}") as port, pytest.raises(InputError, match=r"pattern.*a is"):
        initialised(port, tmp_path, "--seconds", 0.5)
    with pytest.raises(InputError, match="no such port"):
        initialised(tmp_path / "absent", tmp_path)
    assert not list(tmp_path.iterdir())
    (tmp_path / "board.toml").write_text("mine")
    with pytest.raises(InputError, match="exists, so it is kept"):
        initialised("any", tmp_path)


def test_with_no_port_the_ports_are_listed(capsys):
    in_process("init")
    assert "port" in capsys.readouterr().out
