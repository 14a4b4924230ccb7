"""A device's own valves, seen through the whole daemon."""

import re

from enose_sim import FilmArray
from enose_sim.serving import serve
from tests.service.harness import LIMIT, Rig, calibrated, start_leak

MARKS = {"reference air": "r", "none": "v", "identified": "v"}


def wait_out_the_filter(daemon):
    """Until a whole stretch of reference air has passed, and the readings after it."""
    first = len(daemon.heard("reading"))

    def states():
        readings = daemon.heard("reading")[first:]
        return "".join(MARKS.get(each.get("reason", each["status"]), "") for each in readings)

    daemon.until(lambda: re.search("vr+v+r", states()))


def test_the_filter_cycle_raises_no_event_and_clears_no_alarm(tmp_path):
    array = FilmArray([f"film{n}" for n in range(1, 9)], 3)
    with serve("jpl", array, speed=600) as controller:
        device = controller.table | {"filter_every": 1200, "filter_for": 240}
        with Rig(tmp_path, calibrated(array), device, alarm=[LIMIT]) as daemon:
            wait_out_the_filter(daemon.start())
            assert not daemon.heard("event.start")

            start_leak(daemon, controller)
            wait_out_the_filter(daemon)
            assert [alert["state"] for alert in daemon.heard("alert.gas")] == ["active"]
            assert len(daemon.heard("event.start")) == 1

            controller.clear_air()
            daemon.expect("alert.gas", state="recovered")
