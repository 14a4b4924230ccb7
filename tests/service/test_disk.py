import resource
import signal
import sys

from tests.service.harness import ALARM, journaled, live, start_leak

ON_A_FULL_DISK = f"""
import resource
resource.setrlimit(resource.RLIMIT_FSIZE, (0, {resource.RLIM_INFINITY}))
from enose_daemon.cli.main import main
main()
"""


def test_a_full_disk_stops_no_alert_and_the_journal_then_tells_its_gap(tmp_path):
    with live(tmp_path) as (daemon, device):
        daemon.expect("heartbeat")
        daemon.fill_disk()
        assert start_leak(daemon, device)["seq"] is None
        for fault in "journal", "disk":
            daemon.until(lambda: daemon.heard("alert.fault", id=fault, seq=None))  # noqa: B023

        assert daemon.ask("since", seq=0)["messages"][0]["text"] == "started"

        daemon.fill_disk(False)
        assert daemon.expect("health", part="journal", gap=True)["missed"] >= 2
        daemon.expect("alert.gas", id=ALARM, state="active", repeat=True)
        for fault in "journal", "disk":
            daemon.until(lambda: daemon.heard("alert.fault", id=fault, state="recovered"))  # noqa: B023
        numbers = [message["seq"] for message in journaled(daemon)]
        assert numbers == list(range(1, len(numbers) + 1))
        assert all(file.stat().st_size for file in (daemon.state_dir / "recordings").iterdir())

        daemon.stop(signal.SIGKILL)
        daemon.command = [sys.executable, "-c", ON_A_FULL_DISK]
        daemon.start().expect("health", part="journal", ok=False, seq=None)
        assert ALARM in {alarm["id"] for alarm in daemon.ask("status")["alarms"]}
        daemon.expect("reading", status="identified")
