import json
import logging
import os
import subprocess
import sys

from enose_daemon.service.logs import Trouble

PROGRAM = """
import sys
from enose_daemon.messages import envelope
from enose_daemon.service.logs import log_message, setup_logs

setup_logs("info", json_lines=sys.argv[1] == "json")
for topic, fields in [
    ("reading", {"status": "none"}),
    ("reading", {"status": "none"}),
    ("heartbeat", {"state": "watching"}),
    ("health", {"ok": False, "text": "100% of\\n<0>two lines"}),
    ("alert.gas", {"id": "co-9", "state": "active", "severity": "critical", "text": "co above 9"}),
]:
    log_message(envelope(topic, "cabin", 5.0, fields))
"""


def logged(path, form, journald):
    with path.open("w") as file:
        stream = os.fstat(file.fileno())
        names = f"{stream.st_dev}:{stream.st_ino}" if journald else "1:2"
        command = [sys.executable, "-c", PROGRAM, form]
        subprocess.run(
            command, stderr=file, env={**os.environ, "JOURNAL_STREAM": names}, check=True
        )
    return path.read_text().splitlines()


def test_journald_gets_one_line_for_each_change_with_its_priority(tmp_path):
    assert logged(tmp_path / "log", "text", journald=True) == [
        "<6>clean air",
        r"<4>100% of\n<0>two lines",
        "<2>alarm co-9 active (critical): co above 9",
    ]


def test_json_lines_carry_the_messages_fields(tmp_path):
    *_, alert = map(json.loads, logged(tmp_path / "log", "json", journald=False))
    assert alert.items() >= {"level": "critical", "topic": "alert.gas", "id": "co-9"}.items()


def test_a_repeated_error_is_logged_once_then_counted_then_recovers(caplog):
    caplog.set_level(logging.INFO)
    trouble = Trouble("device")
    for _ in range(500):
        trouble.failed("unplugged")
    trouble.recovered()
    trouble.recovered()
    assert caplog.messages == [
        "device: unplugged",
        "device: failed 10 times in a row: unplugged",
        "device: failed 100 times in a row: unplugged",
        "device: recovered after 500 failures",
    ]


def test_an_error_whose_text_keeps_changing_floods_nothing(caplog):
    trouble = Trouble("device")
    for number in range(5000):
        trouble.failed(f"bad frame {number}")
    assert len(caplog.messages) < 10
