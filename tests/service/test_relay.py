"""What one client of the control socket can cost the daemon."""

from contextlib import ExitStack

import psutil
import pytest
import zmq

from enose_daemon.service.bus.gate import Gate, waiting_messages
from enose_daemon.service.bus.relay import ALLOWANCE
from tests.service.harness import PATIENCE, free_endpoint, live

WAIT_MS = int(PATIENCE * 1000)


@pytest.fixture(params=["tcp", "ipc"])
def ends(request, tmp_path_factory):
    """A control socket, and a client of it."""
    folder = tmp_path_factory.mktemp("bus")
    endpoint = free_endpoint() if request.param == "tcp" else f"ipc://{folder}/control"
    with ExitStack() as resources:
        gate = Gate(None, resources)
        server = gate.bind(gate.socket(zmq.ROUTER, rcvtimeo=WAIT_MS), "control", endpoint)
        client = gate.socket(zmq.DEALER, rcvtimeo=WAIT_MS)
        client.connect(endpoint)
        yield server, client


def test_a_client_that_is_answered_may_ask_for_ever_and_get_long_replies(ends):
    server, client = ends
    for size in [1000] * (3 * ALLOWANCE // 1000) + [1 << 20]:
        client.send(bytes(900))
        name, _ = server.recv_multipart()
        server.send_multipart([name, bytes(size)])
        assert len(client.recv()) == size


def test_a_short_message_of_many_frames_is_dropped(ends):
    server, client = ends
    client.send_multipart([b""] * 1000)
    client.send(b"next")
    taken = []
    while not taken and server.poll(WAIT_MS):
        taken += waiting_messages(server)
    assert [frames[1].bytes for frames in taken] == [b"next"]


def test_a_request_of_endless_frames_costs_its_sender_the_link_and_the_daemon_nothing(tmp_path):
    with (
        live(tmp_path) as (daemon, _),
        zmq.Context() as context,
        context.socket(zmq.DEALER) as client,
    ):
        monitor = psutil.Process(daemon.process.pid)
        before = monitor.memory_info().rss
        client.linger = 0
        with client.get_monitor_socket(zmq.EVENT_DISCONNECTED) as disconnections:
            client.connect(daemon.address.control)
            client.send_multipart([zmq.Frame(bytes(4000))] * 30_000, copy=False)
            assert disconnections.poll(WAIT_MS)
            client.disable_monitor()
        assert daemon.ask("status")["ok"]
        assert monitor.memory_info().rss - before < 20e6
