"""One instrument's pipeline, from a restart's saved state on: samples in, messages out."""

import math
import time
from collections.abc import Iterable
from typing import Any

from enose_daemon.alarms.duration import rough_duration
from enose_daemon.alarms.engine import AlarmEngine
from enose_daemon.alarms.limits import no_such_analyte
from enose_daemon.pipeline import Pipeline, Site
from enose_daemon.service.arrivals import LEAST_LAPSE_SECONDS, Arrivals
from enose_daemon.service.bump import Trial
from enose_daemon.service.outbox import Outbox
from enose_daemon.service.reporter import Reporter
from enose_daemon.service.setup import Setup
from enose_daemon.service.state import SavedState, keep_refused, state_from_bytes
from enose_daemon.service.workers.backlog import Backlog, restore_outputs
from enose_daemon.service.workers.protocol import PackedModel
from enose_daemon.stream.first_air import FirstAir, Start
from enose_daemon.stream.outputs import Output, Reading
from enose_daemon.types.errors import InputError
from enose_daemon.types.model import Model
from enose_daemon.types.reasons import Reason
from enose_daemon.types.result import invalid
from enose_daemon.types.stream import StreamSettings
from enose_drivers.block import Block
from enose_drivers.contract import DeviceInfo
from enose_drivers.notices import Connected, Gap, Lost, Notice

LATE_SECONDS = 5.0  # a result that takes longer leaves the last reading too old to stand
LATE_IF_CLEAN = 2.0  # a pattern that waits says already that the air may not be
FROZEN_SECONDS = 10.0  # samples that keep one time for longer would keep one reading for ever


class Monitor:
    def __init__(self, setup: Setup, outbox: Outbox, live: bool) -> None:
        self.setup, self.outbox, self._live = setup, outbox, live
        self.connected = self._has_lapsed = False
        self.backlog = Backlog()  # the stream's outputs that wait for a worker
        self._served = PackedModel(setup.model)
        self._info: DeviceInfo | None = None
        self._columns: list[int] = []
        self._waited = self._clock_stood = 0.0
        self._device_time: float | None = None
        self._troubled: set[str] = set()
        self._misfit: dict[str, Any] | None = None
        self._resume()

    @property
    def alarms(self) -> AlarmEngine:
        return self._pipeline.alarms

    @property
    def reading(self) -> dict[str, Any]:
        """The reading that stands, as it was published."""
        return self._reporter.reading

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
        self._queue(self._pipeline.stream.finish())

    def close(self) -> None:
        self._reporter.unknowns.close()

    def zero(self, by: dict[str, Any]) -> None:
        """Take the present air as clean. `by` holds the fields that say who asked."""
        if not self.connected or self._has_lapsed:
            raise InputError("no samples are arriving, so there is no air to declare clean")
        self._queue(self._pipeline.stream.zero())
        self.outbox.health("baseline", True, "the air was declared clean", **by)
        self.apply_results()

    def start_bump(
        self, name: str, concentration: float | None, seconds: float, by: dict[str, Any]
    ) -> None:
        units = {each.name: each.unit for each in self.setup.model.analytes}
        bump = self._reporter.bump
        if name not in units:
            raise InputError(no_such_analyte(name, units))
        if concentration and not units[name]:
            raise InputError(f"the model has no amounts for {name}. Give no concentration")
        if bump.trial:
            raise InputError(f"a bump test with {bump.trial.analyte} is under way")
        bump.trial = Trial(analyte=name, expected=concentration, allowed=seconds)
        text = f"a bump test began: {name} must be read within {seconds:g} s"
        self.outbox.health("daemon", True, text, **by)

    def apply_results(self) -> None:
        for job in self.backlog.take_solved():
            self._reporter.apply(job)
            self._waited = 0.0

    def advance(self, seconds: float) -> None:
        """Real time has passed."""
        self._clock_stood += seconds
        waited = self._waited
        self._waited = waited + seconds if self.backlog else 0.0
        clean = self._live and self.reading["status"] == "none"
        if waited < LATE_SECONDS <= self._waited or (clean and self._waited >= LATE_IF_CLEAN):
            self._reporter.report_no_reading(Reason.NO_WORKER)
        if self._live and self.connected and not self._has_lapsed and self._arrivals.are_late:
            self._has_lapsed = True
            self._interrupt(Reason.SAMPLES_LATE)
            self.apply_results()
        self._reporter.advance(seconds)

    def condition(self, part: str, trouble: str | None) -> None:
        """A part that is in trouble has a fault, and a health message as that begins and ends."""
        if trouble and part not in self._troubled:
            self._troubled.add(part)
            self.outbox.health(part, False, trouble)
        elif not trouble and part in self._troubled:
            self._troubled.remove(part)
            self.outbox.health(part, True, f"{part}: the fault is over")
        self._reporter.fault(part, trouble)

    def use(self, setup: Setup) -> None:
        """A new model and limits. After an InputError the old ones still stand."""
        columns = _columns_of(setup.model, self._info) if self._info else []
        try:
            self._pipeline.use(setup.model, self._site(setup))
        except ValueError as error:
            raise InputError(
                f"{setup.config.model}: the baseline does not fit this model ({error}). "
                "Restart in clean air to use it"
            ) from error
        self._reporter.use(setup)
        self.setup, self._served, self._columns = setup, PackedModel(setup.model), columns
        self._warn_of_another_device()

    def flush(self) -> None:
        self.outbox.flush(self._save, self.alarms.standing)

    def heartbeat(self) -> dict[str, Any]:
        stream = self._pipeline.stream
        faults = zip(self.setup.model.channels, stream.masked, strict=True)
        return {
            "journal": self.outbox.journal.id,
            "seq": self.outbox.journal.seq,
            "state": self.alarms.state,
            "alarms": self.alarms.alarms(),
            "baseline": "verified" if stream.verified else "unverified",
            "zero_due_in": self._pipeline.zero_due_in(),
            "masked": {name: fault.value for name, fault in faults if fault},
            "publish": self.setup.config.bus.publish,
            "control": self.setup.config.bus.control,
        }

    def status(self) -> dict[str, Any]:
        """The heartbeat, and what changes too seldom to be in it."""
        model, config, bump = self.setup.model, self.setup.config, self._reporter.bump
        limited = {limit.analyte for limit in config.alarm}
        return {
            **self.heartbeat(),
            "reading": self.reading,
            "channels": model.channels,
            "analytes": [analyte.model_dump() for analyte in model.analytes],
            "limits": [{"id": limit.id, **limit.model_dump()} for limit in config.alarm],
            "no_limit": [each.name for each in model.analytes if each.name not in limited],
            "model": self._served.hash,
            "calibrated_at": model.calibrated_at,
            "calibration_age": model.calibrated_at and time.time() - model.calibrated_at,
            "calibrated_on": model.device,
            "device": self._info.identity if self._info and self.connected else None,
            "unknowns": self._reporter.unknowns.status(),
            "wanted_exposures": self._reporter.recent_events.wanted_exposures(model),
            "last_bump": bump.last,
            "bump_due_in": bump.due_in(config.bump.every, bool(config.alarm)),
        }

    # Starting and saving.

    def _resume(self) -> None:
        """Carry on from the saved state, or without it if it is damaged, and say which."""
        journal, is_damaged = self.outbox.journal, False
        try:
            raw = journal.state
            saved = state_from_bytes(raw, self.setup.config.state_dir) if raw else SavedState()
            self._restore(saved)
        except ValueError:
            saved, is_damaged = SavedState(), True
            self._restore(saved)
        self._reporter.report_no_reading(Reason.STARTING)
        if saved.saved_at is None:
            self.outbox.health("daemon", True, "started")
        else:
            since = journal.last_period.end if journal.last_period else saved.saved_at
            unseen = rough_duration(time.time() - since)
            text = f"started after {unseen} with no reading; the air in that time is not known"
            self.outbox.health("daemon", True, text, gap=True, since=since)
        if is_damaged:
            self._refuse_state("it is damaged")
        if copy := journal.damaged_copy:
            text = (
                f"the journal was damaged, with the alarms and the baseline. It is kept in {copy}"
            )
            self.outbox.health("journal", False, text, gap=True)
            self._reporter.incident("state", text)

    def _restore(self, saved: SavedState) -> None:
        setup, site = self.setup, self._site(self.setup)
        self._pipeline = Pipeline(setup.model, site, saved.alarms, saved.present, repeats=True)
        self._reporter = Reporter(setup, self._pipeline, saved, self.outbox)
        self._identity, self._arrivals = saved.device, Arrivals(saved.sampled_at)
        try:
            waiting = restore_outputs(saved.backlog)
            if site.first_air.start is not Start.DECLARED_CLEAN:
                self._pipeline.restore_stream(saved.stream)
        except ValueError:
            # Kept until the device proves this model right: the wrong file must cost no baseline.
            self._misfit = saved.model_dump(include={"device", "sampled_at", "stream", "backlog"})
            return
        if waiting:  # these still count for events and alarms, but the air has moved on
            self._queue(waiting)
            self._interrupt(Reason.STARTING)

    def _site(self, setup: Setup) -> Site:
        if not self._live:
            is_declared = setup.config.device.get("zero")
            return setup.site(FirstAir(Start.DECLARED_CLEAN if is_declared else Start.RECORDING))
        settings, now = setup.model.stream, time.time()
        clean_air = settings.clean_air if isinstance(settings, StreamSettings) else None
        ended_at = settings.ended_at if settings and settings.kind == "colocation" else None
        seen_at = (clean_air and clean_air.until) or ended_at or setup.model.calibrated_at or now
        return setup.site(FirstAir(Start.LIVE, age=abs(now - seen_at)))

    def _refuse_state(self, why: str) -> None:
        """The alarms outlive a stream's state that has to be refused."""
        journal = self.outbox.journal
        kept = keep_refused(journal.state or b"", journal.path.parent)
        text = f"the saved state is refused, as {why}. {kept}. The baseline is learned anew"
        self.outbox.health("state", False, text)
        self._reporter.incident("state", text)
        self._reporter.end_event(invalid("the saved state was refused"))
        self._pipeline.restore_stream(None)
        self.backlog, self._misfit = Backlog(), None

    def _save(self) -> bytes:
        parts = self._pipeline.save() | self._reporter.save()
        parts |= {"device": self._identity, "sampled_at": self._arrivals.last_utc}
        parts |= {"backlog": self.backlog.save()} | (self._misfit or {})
        return SavedState.model_construct(saved_at=time.time(), **parts).to_bytes()

    # The device.

    def _push(self, block: Block) -> None:
        if block.times[-1] != self._device_time:
            self._device_time, self._clock_stood = block.times[-1], 0.0
            if not self.connected and self._info:  # a hung driver or a clock has resumed
                self._connect(self._info)
            self._has_lapsed, silence = False, self._arrivals.note()
            if self._live and silence > LEAST_LAPSE_SECONDS:
                self._pipeline.stream.note_absence(silence)
        elif self.connected and self._clock_stood > FROZEN_SECONDS:
            self._lose("the device's clock has stopped. Reset the device")
        self._queue(self._pipeline.stream.push(block.select(self._columns)))

    def _queue(self, outputs: Iterable[Output]) -> None:
        self.backlog.add(outputs, self._served)

    def _interrupt(self, reason: Reason) -> None:
        """Say, after the readings so far, that there will be none for a while."""
        self._queue([Reading(math.nan, invalid(reason))])

    def _lose(self, reason: str) -> None:
        self.connected = False
        self.outbox.health("device", False, f"no samples: {reason}", gap=True)
        self._reporter.fault("device", reason)
        self._interrupt(Reason.NO_DEVICE)

    def _connect(self, info: DeviceInfo) -> None:
        # First, so that a device that does not fit costs no state.
        self._columns = _columns_of(self.setup.model, info)
        if self._misfit:
            self._refuse_state("it does not fit this model's channels")
        elif self._identity not in (None, info.identity):
            self._refuse_state(
                f"it belongs to {self._identity}, and this device is {info.identity}"
            )
        # The calibration has aged while the device was away.
        self._pipeline.use(self.setup.model, self._site(self.setup))
        is_first, self._info, self._identity = self._info is None, info, info.identity
        self.connected = True
        self.outbox.health("device", True, str(Connected(info)))
        self._reporter.fault("device", None)
        if is_first:
            self._warn_of_another_device()

    def _warn_of_another_device(self) -> None:
        calibrated, info = self.setup.model.device, self._info
        if self._live and info and calibrated not in (None, info.identity):
            self.outbox.health(
                "model",
                False,
                f"the model was calibrated on {calibrated}, and this device is {info.identity}. "
                "Adapt it with a few exposures: see `enose calibrate --help`",
            )


def _columns_of(model: Model, info: DeviceInfo) -> list[int]:
    return model.columns_in(info.channels, info.unit, f"the device ({info.identity})")
