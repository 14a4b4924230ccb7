import signal
import subprocess
from dataclasses import replace

import pytest
import zmq

from benchmarks.rig import ENOSE
from enose_daemon.client import request, use_key
from enose_daemon.service.bus.keys import make_client_key, read_keyring
from enose_daemon.types.errors import InputError
from tests.service.harness import PATIENCE, enose, free_endpoint, live, start_leak

ROLES = "read", "operate", "work"


@pytest.fixture(scope="module")
def secured(tmp_path_factory):
    """A daemon with no worker of its own, and a key named after each role."""
    folder = tmp_path_factory.mktemp("secured")
    for role in ROLES:
        make_client_key(folder / "keys", role, role, folder / f"{role}.key")
    make_client_key(folder / "keys", "stranger", "operate", folder / "stranger.key")
    (folder / "keys/operate/stranger.pub").unlink()
    bus = {name: free_endpoint() for name in ("publish", "control", "workers")}
    with live(folder, bus={**bus, "keys": "keys"}, workers={"count": 0, "timeout": 99}) as both:
        yield both


def key_of(daemon, name):
    return name and daemon.config.with_name(f"{name}.key")


def ask_as(daemon, name, command):
    return request(replace(daemon.address, key=key_of(daemon, name)), command, PATIENCE)


def is_admitted(daemon, name, endpoint):
    failures = zmq.EVENT_HANDSHAKE_FAILED_AUTH | zmq.EVENT_DISCONNECTED
    kind = zmq.SUB if endpoint == "publish" else zmq.DEALER
    with zmq.Context() as context, context.socket(kind) as socket:
        socket.linger = 0
        if name:
            use_key(socket, key_of(daemon, name))
        with socket.get_monitor_socket(failures | zmq.EVENT_HANDSHAKE_SUCCEEDED) as events:
            socket.connect(daemon.keys["bus"][endpoint])
            event = int.from_bytes(events.recv_multipart()[0][:2], "little")
            socket.disable_monitor()
    return event == zmq.EVENT_HANDSHAKE_SUCCEEDED


@pytest.mark.parametrize(
    ("endpoint", "admitted"),
    [("publish", ["read", "operate"]), ("control", ["read", "operate"]), ("workers", ["work"])],
)
def test_each_endpoint_admits_its_roles_alone(secured, endpoint, admitted):
    names = [*ROLES, "stranger", None]
    assert [name for name in names if is_admitted(secured[0], name, endpoint)] == admitted


def test_a_remote_worker_finds_a_leak_that_only_an_operator_may_acknowledge(secured):
    daemon, device = secured
    command = ["worker", daemon.keys["bus"]["workers"], "--key", key_of(daemon, "work")]
    with subprocess.Popen([*ENOSE, *command]) as worker:
        try:
            start_leak(daemon, device)
        finally:
            worker.terminate()
    assert worker.returncode == 0
    assert ask_as(daemon, "read", "status")["state"] == "alarm"
    for command in "ack", "zero", "reload":
        with pytest.raises(InputError, match=f"may not use `{command}`"):
            ask_as(daemon, "read", command)
    ask_as(daemon, "operate", "ack")
    assert daemon.expect("alert.gas", state="acknowledged")["by"] == "operate"


def test_sighup_admits_a_new_key_and_revokes_a_deleted_one(secured):
    daemon, _ = secured
    enose("keys", daemon.config, "guest", cwd=daemon.config.parent, check=True)
    assert key_of(daemon, "guest").stat().st_mode & 0o077 == 0
    for admitted in True, False:
        assert is_admitted(daemon, "guest", "publish") != admitted
        daemon.process.send_signal(signal.SIGHUP)
        daemon.expect("health", part="config", ok=True)
        assert is_admitted(daemon, "guest", "publish") == admitted
        daemon.config.with_name("keys").joinpath("read/guest.pub").unlink(missing_ok=True)


def test_no_key_is_overwritten_or_made_outside_its_folder(tmp_path):
    make_client_key(tmp_path, "one", "read", tmp_path / "one.key")
    before = read_keyring(tmp_path), (tmp_path / "one.key").read_text()
    for name, output in ("one", "new.key"), ("two", "one.key"), ("../two", "new.key"):
        with pytest.raises(InputError):
            make_client_key(tmp_path, name, "operate", tmp_path / output)
    assert (read_keyring(tmp_path), (tmp_path / "one.key").read_text()) == before
