import numpy as np
import pytest

from enose_daemon.files import replay
from enose_daemon.files.replay import ReplayDriver, ReplaySettings
from enose_drivers.contract import DeviceInfo, EndOfSamples
from enose_drivers.registry import driver_class


class Clock:
    now = 0.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        assert seconds <= 0.1
        self.now += seconds


def arrivals(driver, clock):
    """Each sample's time, beside the moment at which it came."""
    pairs = []
    with pytest.raises(EndOfSamples):
        while True:
            if block := driver.read():
                pairs += [(time, clock.now) for time in block.times]
    return np.array(pairs).T


@pytest.mark.parametrize(("speed", "moments"), [(0, [0] * 6), (2, [0, 1, 2, 10, 11, 12])])
def test_samples_come_when_due_with_their_own_times(saved, monkeypatch, speed, moments):
    monkeypatch.setattr(replay, "time", clock := Clock())
    times = [0, 2, 4, 20, 6, 8]
    path = saved("time,a [V]\n" + "".join(f"{time},1\n" for time in times))
    driver = driver_class("replay")(ReplaySettings(path=path, speed=speed))
    assert driver.open() == DeviceInfo("replay", ("a",), "V", 0.5)
    assert driver.can_wait == (speed == 0)
    found, came = arrivals(driver, clock)
    assert found.tolist() == times
    np.testing.assert_allclose(came, moments, atol=0.02)


def test_the_reading_options_are_config_keys(saved):
    settings = {"path": saved("a,b\n1,2\n3,4\n"), "speed": 0, "rate": 4, "roles": {"b": "ignore"}}
    driver = ReplayDriver(ReplaySettings.model_validate(settings))
    assert driver.open().channels == ("a",)
    assert driver.read().times.tolist() == [0, 0.25]
    driver.close()
    driver.close()
