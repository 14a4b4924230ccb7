"""`enose run` on a replay, as a user starts it."""

import json
import signal

import msgpack
import numpy as np
import psutil
import pytest
import zmq

from enose_daemon.files.recording import open_recording
from enose_sim.scenarios import in_turn
from tests.service.harness import (
    LEAK,
    LIMIT,
    PATIENCE,
    Rig,
    calibrated,
    enose,
    free_endpoint,
    journaled,
    live,
    replay,
)

RELEASES = in_turn([LEAK, {"ethanol": 90}, {"ammonia": 40, "toluene": 30}])


def listen_with_plain_pyzmq(daemon):
    with zmq.Context() as context, context.socket(zmq.SUB) as socket:
        socket.rcvtimeo = int(PATIENCE * 1000)
        socket.reconnect_ivl = 10
        socket.subscribe("")
        socket.connect(daemon.address.publish)
        daemon.start()
        while True:
            topic, body = socket.recv_multipart()
            yield (message := {"topic": topic.decode(), **msgpack.unpackb(body)})
            if message.get("text", "").startswith("stopped"):
                return


@pytest.fixture(scope="module")
def replayed(tmp_path_factory):
    """The recording ends in the middle of its last release."""
    folder = tmp_path_factory.mktemp("replay")
    device = replay(folder / "flight.csv", RELEASES, RELEASES[-1].end - 30)
    with Rig(folder, calibrated(), device, alarm=[LIMIT], bus={"publish": free_endpoint()}) as rig:
        rig.messages = list(listen_with_plain_pyzmq(rig))
        assert rig.wait() == 0
    return rig


def rounded(findings):
    return json.loads(json.dumps(findings), parse_float=lambda text: f"{float(text):.7g}")


def test_a_subscriber_gets_the_events_of_analyze_with_the_same_numbers(replayed):
    recording = replayed.keys["device"]["path"]
    printed = enose("analyze", recording, "--model", replayed.model, "--json", check=True).stdout
    analyzed = [json.loads(line) for line in printed.splitlines()]
    published = [end for end in replayed.heard("event.end") if end["status"] != "none"]
    assert len(published) == len(RELEASES)
    for end, event, release in zip(published, analyzed, RELEASES, strict=True):
        assert {found["name"] for found in end["analytes"]} == set(release.amounts)
        for key in "status", "start", "end", "detected_at":
            assert end[key] == event[key]
        assert rounded(end["analytes"]) == rounded(event["analytes"])


def test_what_is_published_is_in_the_journal_under_the_same_number(replayed):
    numbered = [message for message in replayed.messages if "journal" in message]
    numbered = [message for message in numbered if message["topic"] != "heartbeat"]
    journal = journaled(replayed)
    assert [message["seq"] for message in journal] == list(range(1, len(journal) + 1))
    assert numbered == journal[-len(numbered) :]
    assert all(each["v"] == 1 and each["instrument"] == "cabin" for each in replayed.messages)


def test_an_events_readings_lie_between_its_start_and_its_end(replayed):
    topics = [each["topic"] for each in replayed.messages if each.get("event_id") == 1]
    assert (topics[0], set(topics[1:-1]), topics[-1]) == ("event.start", {"reading"}, "event.end")
    times = [each["sample_time"] for each in replayed.heard("reading") if "sample_time" in each]
    assert times == sorted(times)


def test_an_alarm_nobody_acknowledged_never_clears(replayed):
    states = [alert["state"] for alert in replayed.heard("alert.gas")]
    assert states == ["active", "recovered", "active"]
    assert "alarm ammonia-20 active" in replayed.log
    assert "event 2 ended" in replayed.log


def test_the_raw_recording_holds_every_sample(replayed):
    source = open_recording(replayed.keys["device"]["path"]).read()
    recorded = open_recording(replayed.state_dir / "recordings").read()
    np.testing.assert_array_equal(recorded.times, source.times)
    np.testing.assert_array_equal(recorded.values, source.values)


def test_a_second_daemon_is_refused_and_the_first_stops_cleanly(tmp_path):
    with live(tmp_path, bus={"publish": free_endpoint()}) as (first, device):
        bus = first.keys["bus"]
        for keys, told in [
            (
                {"state_dir": first.state_dir},
                f"is using it (process {first.process.pid})",
            ),
            ({"bus": {"publish": bus["publish"]}}, "Change `publish` under [bus]"),
            ({"bus": {"control": bus["control"]}}, "give this one its own `control`"),
        ]:
            with Rig(tmp_path / "second", calibrated(), device.table, **keys) as second:
                assert second.start().wait() == 1
                assert told in second.log
        assert first.ask("status")["state"] in ("watching", "no-reading")
        workers = first.until(first.workers)
        assert first.stop(signal.SIGTERM) == 0
        assert not any(psutil.pid_exists(worker.pid) for worker in workers)


@pytest.mark.parametrize(
    ("change", "told"),
    [
        ({"alarm": [{"analyte": "amonia", "above": 20}]}, "Did you mean 'ammonia'?"),
        ({"model": "absent.enose"}, "absent.enose"),
        ({"device": {"driver": "replay", "path": "absent.csv"}}, "absent.csv"),
        ({"device": {"driver": "replay", "path": "other.csv"}}, "lacks 8 of the model's channels"),
    ],
)
def test_bad_input_stops_the_start_with_its_cause(tmp_path, change, told):
    (tmp_path / "other.csv").write_text("time,a,b\n0,1.5,2.5\n1,1.6,2.4\n2,1.7,2.6\n")
    with Rig(tmp_path, calibrated(), replay(tmp_path / "flight.csv", [], 30)) as daemon:
        daemon.configure(**change)
        assert daemon.start().wait() == 1
    assert told in daemon.log
    assert "Traceback" not in daemon.log
