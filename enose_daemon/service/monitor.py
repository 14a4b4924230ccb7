"""One instrument's state, from a restart's saved one on: samples in, messages out."""

import time
from typing import Any

from enose_daemon.alarms.engine import AlarmEngine
from enose_daemon.service.backlog import Backlog
from enose_daemon.service.bump import Trial
from enose_daemon.service.intake import Intake
from enose_daemon.service.outbox import Outbox
from enose_daemon.service.resuming import refuse_state, resume
from enose_daemon.service.setup import Setup
from enose_daemon.service.state import SavedState
from enose_daemon.service.validation import suggestion
from enose_daemon.types.errors import InputError
from enose_daemon.types.result import invalid
from enose_drivers.block import Block
from enose_drivers.contract import DeviceInfo
from enose_drivers.notices import Connected, Gap, Lost, Notice

LATE_SECONDS = 5.0  # a result that takes longer leaves the last reading too old to stand
LATE_IF_CLEAN = 2.0  # a pattern that waits says already that the air may not be
FROZEN_SECONDS = 10.0  # samples that keep one time for longer would keep one reading for ever


class Monitor:
    def __init__(self, setup: Setup, outbox: Outbox, live: bool) -> None:
        self.setup, self.outbox, self._live = setup, outbox, live
        self.connected = False
        self._waited = self._clock_stood = 0.0
        self._device_time: float | None = None
        self._troubled: set[str] = set()
        saved, self.reporter = resume(setup, outbox)
        self._misfit: dict[str, Any] | None = None
        try:
            self.intake = Intake(setup, saved)
        except ValueError:
            # Kept until the device proves this model right: the wrong file must cost no baseline.
            self._misfit = saved.model_dump(include={"device", "stream", "backlog"})
            self.intake = Intake(setup, SavedState())

    @property
    def alarms(self) -> AlarmEngine:
        return self.reporter.alarms

    @property
    def backlog(self) -> Backlog:
        """The stream's outputs that wait for a worker."""
        return self.intake.backlog

    @property
    def reading(self) -> dict[str, Any]:
        """The reading that stands, as it was published."""
        return self.reporter.reading

    def take(self, arrival: Block | Notice) -> None:
        match arrival:
            case Block():
                self._push(arrival)
            case Connected(info):
                self._connect(info)
            case Lost(reason):
                self._lose(reason)
            case Gap(start, end, samples):
                span = {"start": start, "end": end, "samples": samples}
                self.outbox.health("device", False, str(arrival), gap=True, **span)
            case _:
                self.outbox.health("device", False, str(arrival))

    def finish(self) -> None:
        """The samples have ended, and with them any open event."""
        self.intake.finish()

    def close(self) -> None:
        self.reporter.unknowns.close()

    def zero(self, by: dict[str, Any]) -> None:
        """Take the present air as clean. `by` holds the fields that say who asked."""
        if not self.connected:
            raise InputError("no samples are arriving, so there is no air to declare clean")
        self.intake.stream.zero()
        self.outbox.health("baseline", True, "the air was declared clean", **by)

    def start_bump(
        self, name: str, concentration: float | None, seconds: float, by: dict[str, Any]
    ) -> None:
        units = {each.name: each.unit for each in self.setup.model.analytes}
        bump = self.reporter.bump
        if name not in units:
            raise InputError(f"the model has no analyte {name!r:.80}. {suggestion(name, units)}")
        if concentration and not units[name]:
            raise InputError(f"the model has no amounts for {name}. Give no concentration")
        if bump.trial:
            raise InputError(f"a bump test with {bump.trial.analyte} is under way")
        bump.trial = Trial(analyte=name, expected=concentration, allowed=seconds)
        text = f"a bump test began: {name} must be read within {seconds:g} s"
        self.outbox.health("daemon", True, text, **by)

    def apply_results(self) -> None:
        for job in self.intake.backlog.take_solved():
            self.reporter.apply(job)
            self._waited = 0.0

    def advance(self, seconds: float) -> None:
        """Real time has passed."""
        self._clock_stood += seconds
        waited = self._waited
        self._waited = waited + seconds if self.intake.backlog else 0.0
        clean = self._live and self.reporter.reading["status"] == "none"
        if waited < LATE_SECONDS <= self._waited or (clean and self._waited >= LATE_IF_CLEAN):
            self.reporter.observe(None, invalid("no worker"))
        self.reporter.advance(seconds)
        if self.reporter.unknowns.poll():
            self.outbox.save_soon()

    def condition(self, part: str, trouble: str | None) -> None:
        """A part that is in trouble has a fault, and a health message as that begins and ends."""
        if trouble and part not in self._troubled:
            self._troubled.add(part)
            self.outbox.health(part, False, trouble)
        elif not trouble and part in self._troubled:
            self._troubled.remove(part)
            self.outbox.health(part, True, f"{part}: the fault is over")
        self.reporter.fault(part, trouble)

    def use(self, setup: Setup) -> None:
        """A new model and limits. After an InputError the old ones still stand."""
        try:
            self.intake.use(setup)
        except ValueError as error:
            raise InputError(
                f"{setup.config.model}: the baseline does not fit this model ({error}). "
                "Restart in clean air to use it"
            ) from error
        self.reporter.use(setup)
        self.setup = setup
        self._warn_of_another_device()

    def flush(self) -> None:
        self.outbox.flush(self._save, self.reporter.alarms.standing)

    def heartbeat(self) -> dict[str, Any]:
        return {
            "journal": self.outbox.journal.id,
            "seq": self.outbox.journal.seq,
            "state": self.reporter.alarms.state,
            "alarms": self.reporter.alarms.alarms(),
            "baseline": "verified" if self.intake.stream.verified else "unverified",
            "masked": dict(self.reporter.masked),
            "publish": self.setup.config.bus.publish,
            "control": self.setup.config.bus.control,
        }

    def status(self) -> dict[str, Any]:
        """The heartbeat, and what changes too seldom to be in it."""
        model, limits, info = self.setup.model, self.setup.config.alarm, self.intake.info
        limited = {limit.analyte for limit in limits}
        return {
            **self.heartbeat(),
            "reading": self.reading,
            "channels": model.channels,
            "analytes": [analyte.model_dump() for analyte in model.analytes],
            "limits": [{"id": limit.id, **limit.model_dump()} for limit in limits],
            "no_limit": [each.name for each in model.analytes if each.name not in limited],
            "model": self.intake.served.hash,
            "calibrated_at": model.calibrated_at,
            "calibration_age": model.calibrated_at and time.time() - model.calibrated_at,
            "calibrated_on": model.device,
            "device": info.identity if info and self.connected else None,
            "unknowns": self.reporter.unknowns.status(),
            "last_bump": self.reporter.bump.last,
        }

    def _save(self) -> bytes:
        parts = (self._misfit or self.intake.save()) | self.reporter.save()
        return SavedState.model_construct(saved_at=time.time(), **parts).to_bytes()

    def _start_afresh(self, why: str) -> None:
        """The alarms outlive a baseline that has to be refused."""
        refuse_state(why, self.outbox, self.reporter)
        self.intake, self._misfit = Intake(self.setup, SavedState()), None

    def _push(self, block: Block) -> None:
        if block.times[-1] != self._device_time:
            self._device_time, self._clock_stood = block.times[-1], 0.0
            if not self.connected and self.intake.info:  # a hung driver or a clock has resumed
                self._connect(self.intake.info)
        elif self.connected and self._clock_stood > FROZEN_SECONDS:
            self._lose("the device's clock has stopped. Reset the device")
        self.intake.push(block)

    def _lose(self, reason: str) -> None:
        self.connected = False
        self.outbox.health("device", False, f"no samples: {reason}", gap=True)
        self.reporter.fault("device", reason)
        self.intake.interrupt("no device")

    def _connect(self, info: DeviceInfo) -> None:
        first = self.intake.info is None
        owner = self.intake.identity
        self.intake.connect(info)  # first, so that a device that does not fit costs no state
        if self._misfit:
            self._start_afresh("it does not fit this model's channels")
        elif owner not in (None, info.identity):
            self._start_afresh(f"it belongs to {owner}, and this device is {info.identity}")
        self.intake.connect(info)
        self.connected = True
        self.outbox.health("device", True, str(Connected(info)))
        self.reporter.fault("device", None)
        if first:
            self._warn_of_another_device()

    def _warn_of_another_device(self) -> None:
        calibrated, info = self.setup.model.device, self.intake.info
        if self._live and info and calibrated not in (None, info.identity):
            self.outbox.health(
                "model",
                False,
                f"the model was calibrated on {calibrated}, and this device is {info.identity}. "
                "Adapt it with a few exposures: see `enose calibrate --help`",
            )
