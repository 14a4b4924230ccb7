import signal
from contextlib import closing

import numpy as np

from enose_daemon.files.recording import open_recording
from enose_daemon.service.config import Config
from enose_daemon.service.device import make_driver
from enose_daemon.service.storage.recorder import Recorder, RotatingFiles
from enose_drivers.block import Block
from enose_drivers.contract import DeviceInfo
from enose_drivers.notices import Connected
from tests.service.harness import LEAK, enose, live

INFO = DeviceInfo("board", ("a", "b", "c"))
QUOTA = 200_000


def noise(first, rows):
    return Block(np.arange(first, first + rows, 1.0), np.random.default_rng(0).random((rows, 3)))


def test_rotation_keeps_the_newest_samples_within_the_quota_and_spares_other_files(tmp_path):
    (notes := tmp_path / "notes.txt").write_text("mine")
    first = 0
    for _restart in range(2):
        with closing(RotatingFiles(tmp_path, QUOTA, INFO)) as files:
            for rows in [50] * 100 + [20_000]:
                files.write(noise(first, rows))
                first += rows
                assert sum(file.stat().st_size for file in tmp_path.iterdir()) <= QUOTA
    times = open_recording(tmp_path).read().times
    np.testing.assert_array_equal(times, np.arange(first - len(times), first))
    assert len(times) * 4 * 8 > QUOTA / 2
    assert notes.exists()


def recorder_of(folder, source):
    device = {"driver": "replay", "path": source}
    config = Config(name="cabin", model="cabin.enose", state_dir=folder, device=device)
    recorder = Recorder(config, make_driver(config, folder / "cabin.toml"))
    recorder.take(Connected(INFO))
    for first in range(1000):
        recorder.take(noise(first, 1))
    return closing(recorder)


def test_small_blocks_reach_the_disk_in_batches(tmp_path, monkeypatch):
    monkeypatch.setattr("enose_daemon.service.storage.recorder.BATCH_SECONDS", 1000)
    with recorder_of(tmp_path, "flight.csv"):
        assert not list(tmp_path.iterdir())
    [file] = tmp_path.glob("recordings/*")
    assert len(open_recording(file).read()) == 1000
    assert file.stat().st_size < 1000 * 4 * 8


def test_a_replay_of_the_recordings_leaves_them_as_they_are(tmp_path):
    with recorder_of(tmp_path, "recordings"):
        pass
    assert not list(tmp_path.iterdir())


def test_analyze_finds_the_event_in_a_recording_that_a_kill_cut(tmp_path):
    with live(tmp_path) as (daemon, device):
        device.release(LEAK, 240)
        end = daemon.expect("event.end")
        recordings = daemon.state_dir / "recordings"
        for _ in range(2):
            size = sum(file.stat().st_size for file in recordings.iterdir())
            daemon.until(lambda: sum(f.stat().st_size for f in recordings.iterdir()) > size)  # noqa: B023
        daemon.stop(signal.SIGKILL)
    found = enose("analyze", recordings, "--model", daemon.model, "--json", check=True).stdout
    assert f'"start": {end["start"]}' in found
    assert "ammonia" in found
