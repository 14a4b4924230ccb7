"""`enose demo`: an emulator, a calibration, the real daemon and a subscriber."""

import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO

from enose_daemon import api
from enose_daemon.client import Address, Subscription
from enose_daemon.messages import Message
from enose_daemon.operating_system import private_endpoint
from enose_daemon.service.wording import describe, describe_result, number
from enose_daemon.types.errors import needing_extra
from enose_sim import Release
from enose_sim.emulator import Emulator
from enose_sim.scenarios import bench_plan, in_turn, tour
from enose_sim.serving import Device, emulator_class, serve

SPEED = 150
WARM_UP, EXPOSE, RECOVER = 400.0, 150.0, 330.0
CONFIG = """\
name = "demo"
model = "demo.enose"
state_dir = "state"

{device}
[bus]
publish = "{address.publish}"
control = "{address.control}"

[[alarm]]
analyte = "{gas}"
above = {limit}
"""


def demo(*, device: Device = "jpl") -> None:
    """Release gases at an emulated instrument, and show what the daemon finds.

    Exits 1 if a gas is missed or misnamed, or an amount is off by half.

    Parameters
    ----------
    device
        The instrument to emulate.
    """
    with needing_extra("ni", device):
        emulator_class(device)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    with (
        TemporaryDirectory(prefix="enose-") as name,
        TemporaryFile() as log,  # outside the folder, as a worker may still have it open at the end
        serve(device, speed=SPEED) as emulator,
    ):
        folder = Path(name)
        _calibrate(folder, emulator)
        releases = in_turn(tour(emulator.array.gases), WARM_UP, EXPOSE, RECOVER)
        for release in releases:
            emulator.release(release.amounts, release.end - release.start, release.start)
        gas = emulator.array.gases[0]
        address = Address(private_endpoint(folder, "publish"), private_endpoint(folder, "control"))
        config = CONFIG.format(
            device=emulator.toml, address=address, gas=gas.name, limit=0.3 * gas.high
        )
        print(
            f"The daemon reads an emulated {device} at {emulator.address}, at {SPEED} times real "
            f"time.\nIts limit for {gas.name} is {number(0.3 * gas.high)} ppm.\n",
            flush=True,
        )
        with _daemon(folder, config, log) as daemon, Subscription(address, since=0) as subscription:
            deadline = releases[-1].end + 10 * RECOVER
            messages = _listen(
                subscription, lambda: daemon.poll() is None and emulator.now < deadline
            )
            right = _show(messages, releases)
        print(f"\n{right} of {len(releases)} releases named and measured right.")
        if right < len(releases):
            log.seek(0)
            sys.exit(f"The daemon's log:\n{log.read().decode(errors='replace')}")


def _calibrate(folder: Path, emulator: Emulator) -> None:
    names = ", ".join(emulator.array.names)
    print(f"Calibrating {len(emulator.channels)} channels for {names} ...", flush=True)
    recording, log = emulator.write_bench(folder, bench_plan(emulator.array.gases, pairs=8))
    model = api.calibrate(recording, exposures=log, engine="forward").model
    api.write_model(folder / "demo.enose", model)


@contextmanager
def _daemon(folder: Path, config: str, log: IO[bytes]) -> Iterator[subprocess.Popen[bytes]]:
    (folder / "demo.toml").write_text(config, "utf-8")
    command = [sys.executable, "-m", "enose_daemon", "run", str(folder / "demo.toml")]
    with subprocess.Popen(command, stdout=log, stderr=log) as run:
        try:
            yield run
        finally:
            run.terminate()


def _listen(subscription: Subscription, going: Callable[[], bool]) -> Iterator[Message]:
    while going():
        if message := subscription.receive(timeout=0.5):
            yield message


def _show(messages: Iterator[Message], releases: Sequence[Release]) -> int:
    """Print each event beside the release that it began in. Returns how many were right."""
    right, waiting = 0, list(releases)
    for message in messages:
        if message["topic"].startswith("alert."):
            print(f"  ! {describe(message)}", flush=True)
        if message["topic"] == "event.end":
            release = min(releases, key=lambda each: abs(each.start - message["start"]))
            told = " + ".join(f"{gas} {number(ppm)} ppm" for gas, ppm in release.amounts.items())
            print(f"released {told:36} found {describe_result(message)}", flush=True)
            right += release in waiting and _is_right(message, release)
            waiting = [each for each in waiting if each.start > release.start]
        if not waiting:
            break
    return right


def _is_right(result: Message, release: Release) -> bool:
    found = {each["name"]: each["concentration"] for each in result.get("analytes", ())}
    same_gases = result["status"] == "identified" and found.keys() == release.amounts.keys()
    return same_gases and all(
        abs(found[gas] / ppm - 1) <= 0.5 for gas, ppm in release.amounts.items()
    )
