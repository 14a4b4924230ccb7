"""Arrays that have aged, through the daemon and its commands."""

import copy

import numpy as np
import pytest

from enose_daemon.cli.adapt import adapt
from enose_daemon.files.model_file import read_model
from enose_daemon.service.recent_events import RecentEvents
from enose_daemon.service.state import read_state
from enose_daemon.types.errors import InputError
from enose_sim.scenarios import in_turn
from enose_sim.writers import write_recording
from tests.service.harness import ARRAY, LEAK, PATIENCE, Rig, calibrated, enose, journaled, live


def test_a_failed_bump_test_adapts_the_model_and_the_next_one_passes(tmp_path):
    weak = copy.copy(ARRAY)
    weak.sensitivity = 0.3 * ARRAY.sensitivity
    with live(tmp_path, array=weak) as (daemon, device):
        with pytest.raises(InputError, match="run `enose bump` first"):
            adapt(daemon.config)
        daemon.ask("bump", analyte="ammonia", concentration=LEAK["ammonia"], seconds=4.0)
        device.release(LEAK, 300)
        assert not daemon.expect("health", part="bump")["ok"]
        daemon.until(lambda: daemon.heard("event.end"))
        daemon.ask("status")
        done = enose("adapt", daemon.config)
        assert "now reads as ammonia" in done.stdout, done.stderr
        with pytest.raises(InputError, match="already"):
            adapt(daemon.config)
        with pytest.raises(InputError, match="It has: 1"):
            adapt(daemon.config, "ammonia=5", event=7)

        daemon.ask("bump", analyte="ammonia", concentration=LEAK["ammonia"], seconds=PATIENCE)
        device.release(LEAK, 300)
        verdict = daemon.expect("health", part="bump", ok=True)
        assert verdict["concentration"] == pytest.approx(LEAK["ammonia"], rel=0.25)


@pytest.mark.parametrize(("spread", "faults"), [(0, []), (0.12, ["active"])])
def test_events_that_fit_badly_raise_the_fault_until_the_model_is_adapted(spread, faults, tmp_path):
    aged = copy.copy(ARRAY)
    aged.sensitivity = ARRAY.sensitivity * (1 + spread * np.tile([1, -1], 4))
    releases = in_turn([LEAK] * 6)
    path = write_recording(tmp_path / "in.csv", aged.recording(releases, releases[-1].end + 900))
    with Rig(tmp_path, calibrated(), {"driver": "replay", "path": path, "speed": 0}) as daemon:
        assert daemon.start().wait() == 0
    alerts = [each for each in journaled(daemon, "alert.fault") if each["id"] == "ageing"]
    assert [each["state"] for each in alerts] == faults
    if faults:
        assert "Expose them to ammonia at" in alerts[0]["text"]
        adapt(daemon.config, "ammonia=60")
        recent = RecentEvents.model_validate(read_state(daemon.state_dir).recent_events)
        recent.use(model := read_model(daemon.model))
        assert recent.fault(model) is None
