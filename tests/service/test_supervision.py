"""What systemd and Prometheus see of a real daemon."""

import json
import math
import shutil
import socket
import subprocess
from http.client import HTTPConnection
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from enose_daemon.service.metrics import Metrics
from enose_daemon.types.errors import InputError
from tests.alarms.air import ANALYTES
from tests.service.harness import ALARM, PATIENCE, free_endpoint, live, start_leak

UNITS = Path(__file__).parents[2] / "systemd"


def free_port():
    return int(free_endpoint().rpartition(":")[2])


def scrape(port):
    connection = HTTPConnection("127.0.0.1", port)
    connection.request("GET", "/metrics")
    with connection.getresponse() as reply:
        families = text_string_to_metric_families(reply.read().decode())
    return {(s.name, *s.labels.values()): s.value for each in families for s in each.samples}


def test_a_daemon_reports_to_systemd_and_to_prometheus(tmp_path, monkeypatch):
    port = free_port()
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind("")  # any free name in the abstract namespace
        manager.settimeout(PATIENCE)
        monkeypatch.setenv("NOTIFY_SOCKET", "@" + manager.getsockname()[1:].decode())
        monkeypatch.setenv("WATCHDOG_USEC", "4000000")
        with live(tmp_path, metrics={"port": port}) as (daemon, device):
            notices = iter(lambda: manager.recv(4096).decode(), None)
            assert next(notices) == "READY=1"
            assert "WATCHDOG=1" in notices
            start_leak(daemon, device)
            assert any(notice.startswith("STATUS=alarm: ") for notice in notices)
            metrics = scrape(port)
    assert metrics["enose_concentration", "ammonia", "ppm"] > 15
    assert metrics["enose_alarm", ALARM, "gas", "high", "active"] == 1
    assert metrics["enose_state", "alarm"] == 1
    assert metrics["enose_samples_total",] > 0


def test_no_reading_is_not_zero_and_a_taken_port_is_refused():
    port = free_port()
    metrics = Metrics("127.0.0.1", port)
    try:
        metrics.analytes = ANALYTES
        assert math.isnan(scrape(port)["enose_concentration", "ammonia", "ppm"])
        metrics.observe({"topic": "reading", "status": "none"})
        assert scrape(port)["enose_concentration", "ammonia", "ppm"] == 0
        with pytest.raises(InputError, match=f"{port}.*metrics"):
            Metrics("127.0.0.1", port)
    finally:
        metrics.close()


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")
@pytest.mark.parametrize("name", ["enose", "enose-notify"])
def test_the_units_are_valid_and_hardened(tmp_path, name):
    unit = tmp_path / f"{name}@cabin.service"
    text = (UNITS / f"{name}@.service").read_text()
    unit.write_text(text.replace("/opt/enose/bin/enose", shutil.which("true")))

    def analyze(*arguments):
        command = ["systemd-analyze", *arguments, unit]
        return subprocess.run(command, capture_output=True, text=True, check=True)

    assert unit.name not in analyze("verify").stderr
    report = analyze("security", "--offline=true", "--threshold=25", "--json=short").stdout
    settings = {check["json_field"]: check["set"] for check in json.loads(report)}
    assert settings["PrivateDevices"] == (name != "enose"), "the daemon needs its serial port"
