import os
import pty
import signal
import subprocess

import pytest

from benchmarks.rig import ENOSE
from enose_daemon.cli.common.target import address_of
from enose_daemon.client import Address
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.errors import InputError
from enose_daemon.types.result import CLEAN_AIR
from tests.alarms.air import ammonia, gas
from tests.cli.running import lines_until, running
from tests.client.puppet import Puppet

AWKWARD = "[red]x\x1b[2J$(false)"


def test_piped_it_prints_a_line_for_each_change_and_ends_quietly_with_its_reader():
    with (
        Puppet() as daemon,
        running(*ENOSE, "watch", daemon.address.publish, stderr=subprocess.PIPE) as watch,
    ):
        lines = lines_until(watch, "cabin: clean air")
        daemon.smell(ammonia(31.2))
        lines += lines_until(watch, "cabin: ammonia 31.2 ppm (25 to 39)")
        assert sum("clean air" in line for line in lines) == 1
        assert any("alarm ammonia-20 active (high)" in line for line in lines)
        watch.stdout.close()
        daemon.smell(CLEAN_AIR)
        assert watch.stderr.read() == ""


def test_a_terminal_gets_the_live_view_in_which_names_stay_text():
    screen, terminal = pty.openpty()
    with (
        Puppet(analytes=[Analyte(name=AWKWARD, unit="ppm", high=100)]) as daemon,
        os.fdopen(screen, errors="replace") as shown,
    ):
        daemon.smell(gas(AWKWARD, 30))
        environment = {**os.environ, "TERM": "xterm", "COLUMNS": "120", "LINES": "40"}
        command = [*ENOSE, "watch", daemon.address.control]
        with running(*command, stdout=terminal, env=environment) as watch:
            os.close(terminal)
            assert r"[red]x\x1b[2J$(false) 30 ppm" in next(x for x in shown if "ALARM" in x)
            daemon.stop()
            assert "no reading" in next(line for line in shown if "SILENT" in line)
            watch.send_signal(signal.SIGINT)


def test_a_config_gives_its_endpoints_and_its_local_key(tmp_path):
    config = tmp_path / "cabin.toml"
    config.write_text('[bus]\npublish = "tcp://*:7001"\ncontrol = "ipc://control"\nkeys = "keys"')
    assert address_of(str(config), None) == Address(
        "tcp://127.0.0.1:7001", f"ipc://{tmp_path}/control", tmp_path / "keys/local.key", "cabin"
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("bus = 3", "as a table"),
        ("[bus]\ncontrol = 5557", "bus.control: write tcp://"),
        ('[bus]\ncontrl = "ipc://x"', "no key `contrl`"),
        ("[buss]", "did you mean"),
        ("[bus", "not valid TOML"),
    ],
)
def test_a_config_that_hides_its_daemon_is_refused(tmp_path, text, cause):
    (config := tmp_path / "cabin.toml").write_text(text)
    with pytest.raises(InputError, match=f"cabin.toml.*{cause}"):
        address_of(str(config), None)
