"""Rounds of leaks and faults against a real daemon."""

import random
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import dropwhile
from pathlib import Path

from benchmarks import stepped_clock
from benchmarks.cabin import ALARM, ARRAY, LEAK, LIMIT, STEP, calibrated
from benchmarks.rig import Rig
from benchmarks.soak.audit import Witness, audit, audit_delivery
from benchmarks.soak.faults import Faults
from benchmarks.soak.pager import Pager
from enose_daemon.messages import Message
from enose_daemon.service.wording import News, describe
from enose_sim.emulator import Emulator
from enose_sim.serving import serve

SPEED = 200
CATCHING_UP_SECONDS = 1.5
SHORTEST_LEAK = 180.0  # seconds on the device's clock


class Campaign:
    """Each round is a leak with faults in and after it, then repair and an acknowledgement."""

    def __init__(
        self, daemon: Rig, device: Emulator, witness: Witness, pager: Pager, seed: int
    ) -> None:
        self._daemon, self._device, self._witness = daemon, device, witness
        self._pager = pager
        self._random = random.Random(seed)
        self.faults = Faults(daemon, device, witness, pager, self._random)
        self.tally: Counter[str] = Counter()
        self.violations: list[str] = []
        self.acknowledged: set[int] = set()  # the journal's numbers that our own `ack` caused

    def play_round(self) -> None:
        daemon, device = self._daemon, self._device
        first = len(daemon.messages)
        leak = device.release(LEAK, seconds=1e9)
        self._strike(self._random.randint(1, 12))
        daemon.until(lambda: device.now > leak.start + SHORTEST_LEAK)
        if outlasts_its_faults := self._random.random() < 0.5:
            self.faults.repair()
            daemon.until(
                lambda: any(each["id"] == ALARM for each in daemon.ask("status")["alarms"])
            )
        during = daemon.messages[first:]
        device.chamber.releases[:] = [replace(leak, end=device.now)]
        self._strike(self._random.randint(0, 4))
        self.faults.repair()
        daemon.until(lambda: device.now > device.chamber.releases[0].end + SHORTEST_LEAK)
        self._pager.mend_command()
        self._acknowledge_when_well()

        told = daemon.messages[first:]
        if any(each.get("id") == ALARM and each["state"] == "active" for each in told):
            self.tally["leaks with an alert"] += 1
        elif not outlasts_its_faults and any(each.get("gap") for each in told):
            self.tally["leaks within a reported gap"] += 1
        else:
            story = "\n  ".join(map(describe, filter(News().holds, told)))
            self.violations.append(f"a leak had no alert, and no gap that excuses it:\n  {story}")
        self.violations += _lapses(during)

    def _strike(self, count: int) -> None:
        for _ in range(count):
            self.tally[self.faults.strike()] += 1
            self.tally["faults"] += 1

    def _acknowledge_when_well(self) -> None:
        # A monitor or a worker that was stopped may still have the leak to read.
        daemon, caught_up_at = self._daemon, time.monotonic() + CATCHING_UP_SECONDS
        daemon.until(lambda: time.monotonic() > caught_up_at)
        earlier = daemon.ask("status")["reading"]

        def is_well() -> bool:
            status = daemon.ask("status")
            is_new = status["reading"] != earlier
            return is_new and (status["state"], status["reading"]["status"]) == ("watching", "none")

        daemon.until(is_well)
        reply = daemon.ask("ack")
        self.acknowledged.update(range(reply["seq"], reply["seq"] - len(reply["changed"]), -1))
        daemon.until(lambda: any(each.get("seq") == reply["seq"] for each in daemon.messages[-99:]))


def _lapses(during_a_leak: list[Message]) -> Iterator[str]:
    for message in dropwhile(lambda each: each.get("id") != ALARM, during_a_leak):
        if message.get("status") == "none":
            yield f"clean air was read in a leak: {message}"
        if message.get("id") == ALARM and message["state"] != "active":
            yield f"the alarm went in a leak: {message}"


def soak(folder: Path, faults: int, seed: int) -> tuple[Counter[str], list[str]]:
    """What was done and seen, and every broken promise."""
    with (
        serve("lines", ARRAY, speed=SPEED, period=STEP, port=0) as device,
        Rig(folder, calibrated(), device.table, alarm=[LIMIT], workers={"timeout": 2}) as daemon,
        closing(Witness(daemon.address)) as witness,
        closing(Pager(daemon)) as pager,
    ):
        daemon.command = stepped_clock.COMMAND
        daemon.start().expect("reading", status="none")
        campaign = Campaign(daemon, device, witness, pager, seed)
        while campaign.tally["faults"] < faults:
            campaign.play_round()
            print(f"{campaign.tally['faults']} of {faults} faults", file=sys.stderr)
        violations = audit(daemon, witness, campaign.acknowledged, campaign.tally)
        violations += audit_delivery(daemon, pager, campaign.tally)
    return campaign.tally, campaign.violations + violations
