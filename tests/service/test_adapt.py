"""An array that has lost most of its gain, through the daemon and its commands."""

import copy

import pytest

from tests.service.harness import ARRAY, LEAK, PATIENCE, enose, live


def test_a_failed_bump_test_adapts_the_model_and_the_next_one_passes(tmp_path):
    weak = copy.copy(ARRAY)
    weak.sensitivity = 0.3 * ARRAY.sensitivity
    with live(tmp_path, array=weak) as (daemon, device):
        assert "run `enose bump` first" in enose("adapt", daemon.config).stderr
        daemon.ask("bump", analyte="ammonia", concentration=LEAK["ammonia"], seconds=4.0)
        device.release(LEAK, 300)
        assert not daemon.expect("health", part="bump")["ok"]
        daemon.until(lambda: daemon.heard("event.end"))
        daemon.ask("status")
        done = enose("adapt", daemon.config)
        assert "now reads as ammonia" in done.stdout, done.stderr
        assert "already" in enose("adapt", daemon.config).stderr
        assert "It has: 1" in enose("adapt", daemon.config, "ammonia=5", "--event", 7).stderr

        daemon.ask("bump", analyte="ammonia", concentration=LEAK["ammonia"], seconds=PATIENCE)
        device.release(LEAK, 300)
        verdict = daemon.expect("health", part="bump", ok=True)
        assert verdict["concentration"] == pytest.approx(LEAK["ammonia"], rel=0.25)
