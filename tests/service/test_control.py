import re

import msgpack
import psutil
import pytest
import zmq

from enose_daemon.types.errors import InputError
from tests.service.harness import LEAK, PATIENCE, live, start_leak


@pytest.fixture(scope="module")
def quiet(tmp_path_factory):
    with live(tmp_path_factory.mktemp("quiet")) as (daemon, _):
        yield daemon


@pytest.fixture
def asker(quiet):
    with zmq.Context() as context, context.socket(zmq.DEALER) as socket:
        socket.linger, socket.rcvtimeo = 0, int(PATIENCE * 1000)
        socket.connect(quiet.address.control)
        yield socket


@pytest.mark.parametrize(
    ("sent", "told"),
    [
        (b"", "not msgpack"),
        (b"\xdd\xff\xff\xff\xff", "not msgpack"),
        (b"\x91" * 4000, "not msgpack"),
        (["status"], "not a map"),
        ({"v": 2, "command": "status"}, "version 2"),
        ({}, "command"),
        ({"command": "reboot"}, "'status', 'since'"),
        ({"command": ["status"]}, "command"),
        ({"command": "since"}, "seq: Field required"),
        ({"command": "since", "seq": -1}, "seq"),
        ({"command": "since", "seq": 2**64 - 1}, "seq"),
        ({"command": "ack", "alarm": "x"}, "alarm"),
        ({"command": "ack", "id": "x"}, "no alarm 'x'"),
        ({"command": "shelve", "id": "x", "seconds": float("nan")}, "seconds"),
        ({"command": "bump", "analyte": "amonia"}, "Did you mean 'ammonia'?"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_malformed_request_gets_its_cause(asker, sent, told):
    asker.send(sent if isinstance(sent, bytes) else msgpack.packb(sent))
    reply = msgpack.unpackb(asker.recv())
    assert reply["ok"] is False
    assert told in reply["error"]


def test_an_oversized_request_is_dropped_unread(quiet, asker):
    with asker.get_monitor_socket(zmq.EVENT_DISCONNECTED) as disconnections:
        asker.send(msgpack.packb({"command": "status", "padding": bytes(1 << 20)}))
        assert disconnections.poll(PATIENCE * 1000)
        asker.disable_monitor()
    assert quiet.ask("status")["ok"]


def test_status_tells_what_is_not_watched(quiet):
    status = quiet.ask("status")
    assert (status["state"], status["reading"]["status"]) == ("watching", "none")
    assert (status["no_limit"], status["baseline"]) == (["ethanol", "toluene"], "verified")


def test_zero_verifies_the_baseline_and_takes_the_air_for_clean(tmp_path):
    with live(tmp_path) as (daemon, device):
        start_leak(daemon, device)
        daemon.until(lambda: daemon.expect("reading").get("sample_time", 0) > settled(device))
        daemon.ask("zero")
        daemon.expect("health", part="baseline", ok=True)
        daemon.expect("reading", status="none")
        daemon.expect("heartbeat", baseline="verified")
        assert daemon.heard("event.end", event_id=1)
        device.inject("unplug")
        daemon.expect("alert.fault", id="device")
        with pytest.raises(InputError, match="no samples"):
            daemon.ask("zero")


def settled(device):
    return device.chamber.releases[0].start + 300


def test_a_bump_that_is_overdue_or_fails_is_a_fault_until_one_passes(tmp_path):
    with live(tmp_path, bump={"every": 0.1}) as (daemon, device):
        daemon.until(lambda: daemon.heard("alert.fault", id="bump", state="active"))
        assert "overdue" in daemon.heard("alert.fault", id="bump")[0]["text"]
        daemon.configure(bump={"every": "30d"})
        daemon.ask("reload")
        daemon.expect("alert.fault", id="bump", state="recovered")

        daemon.ask("bump", analyte="ammonia", concentration=60.0, seconds=0.1)
        assert "read no ammonia" in daemon.expect("health", part="bump", ok=False)["text"]
        daemon.expect("alert.fault", id="bump", state="active")

        daemon.ask("bump", analyte="ammonia", concentration=60.0, seconds=PATIENCE)
        device.release(LEAK, 600)
        assert daemon.expect("health", part="bump", ok=True)["concentration"] >= 30
        daemon.expect("alert.fault", id="bump", state="recovered")
        assert daemon.ask("status")["last_bump"]["ok"]


def test_watching_a_live_device_loads_no_library_of_the_bench(quiet):
    for process in psutil.Process(quiet.process.pid), *quiet.until(quiet.workers):
        loaded = {part for mapped in process.memory_maps() for part in mapped.path.split("/")}
        assert "numpy" in loaded
        assert not [
            part for part in loaded if re.match("_?(scipy$|sklearn|polars|matplotlib)", part)
        ]
