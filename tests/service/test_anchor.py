"""What only the daemon knows: the real time that passed, a damaged journal, a device's silence."""

import time
from contextlib import ExitStack, closing
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from enose_daemon.alarms.limits import Limit
from enose_daemon.analysis.survey import Survey
from enose_daemon.files.recording import ArrayRecording
from enose_daemon.inference.solver import Solver
from enose_daemon.service import arrivals
from enose_daemon.service.config import Config
from enose_daemon.service.monitor import Monitor
from enose_daemon.service.outbox import Outbox
from enose_daemon.service.setup import Setup
from enose_daemon.service.storage.journal import FILE_NAME, Journal, read_journal
from enose_daemon.views.status import exit_code
from enose_drivers.contract import DeviceInfo
from enose_drivers.notices import Connected
from enose_sim import Release
from enose_sim.scenarios import bench_plan
from tests.stream.air import HOUR, changed, model_from
from tests.stream.field import ARRAYS, CEILINGS, DAY, FOR_EVER, air, between, model_for

pytestmark = pytest.mark.parametrize("kind", ARRAYS)


class Host:
    """A monitor that solves its own patterns, on a clock that the test moves."""

    def __init__(self, folder, model):
        self.folder, self.model, self.now, self.journals = folder, model, 0.0, ExitStack()
        self._solver = Solver(model.analytes, model.engine)

    def start(self, limits=CEILINGS, live=True, **device):
        self.journals.close()
        config = Config(name="cabin", model="m", state_dir=self.folder, device=device, alarm=limits)
        journal = self.journals.enter_context(closing(Journal(self.folder, 1e8)))
        outbox = Outbox("cabin", journal, send=lambda _: None)
        self.monitor = Monitor(Setup(self.folder, config, self.model), outbox, live)
        self.monitor.take(Connected(DeviceInfo("board", self.model.channels)))

    def feed(self, block):
        """Gives the reading that then stands."""
        self.monitor.take(block)
        for job in self.monitor.backlog.unsent():
            [job.result] = self._solver.solve([job.pattern])
        self.monitor.apply_results()
        self.monitor.flush()
        return self.monitor.reading

    def wait(self, seconds):
        self.now += seconds
        self.monitor.advance(seconds)
        return self.monitor.reading


@pytest.fixture
def host(kind, tmp_path, monkeypatch):
    host, began = Host(tmp_path, model_for(kind)), time.time()
    clock = SimpleNamespace(monotonic=lambda: host.now, time=lambda: began + host.now)
    monkeypatch.setattr(arrivals, "time", clock)
    with host.journals:
        yield host


def amounts(reading):
    return {each["name"]: each["concentration"] for each in reading.get("analytes", ())}


@pytest.mark.parametrize("restarts", [False, True])
@pytest.mark.parametrize("board_time", [0, 1800], ids=["clock reset", "clock stood"])
def test_days_unseen_age_the_anchor_whatever_the_boards_clock_says(
    host, kind, restarts, board_time
):
    block = air(kind, [], 1800)
    host.start([Limit(analyte="ammonia", above=100)])
    host.feed(block[:100])
    host.monitor.zero({})
    fresh = host.feed(block[100:])["below"]["ammonia"]
    host.wait(3 * DAY)
    if restarts:
        host.monitor.outbox.save_soon()
        host.monitor.flush()
        host.start([Limit(analyte="ammonia", above=100)])
    aged = host.feed(replace(block, times=block.times + board_time)[:-1])["below"]["ammonia"]
    assert aged > 3 * fresh


@pytest.mark.parametrize("after_damage", [False, True])
def test_a_start_in_gas_with_no_state_alarms_and_reads_all_of_it(host, kind, after_damage):
    if after_damage:
        host.start()
        assert host.feed(air(kind, [], 900))["status"] == "none"
        host.journals.close()
        (host.folder / FILE_NAME).write_bytes(b"not a database" * 100)
    releases = [Release(0, FOR_EVER, {"ammonia": 80}), Release(2 * HOUR, FOR_EVER, {"ammonia": 15})]
    block = air(kind, releases, 2.5 * HOUR)
    host.start()
    reading = host.feed(between(block, HOUR, 2 * HOUR))
    assert amounts(reading) == {"ammonia": pytest.approx(80, rel=0.1)}
    assert (host.monitor.status()["state"], exit_code(host.monitor.status())) == ("alarm", 2)
    reading = host.feed(between(block, 2 * HOUR))
    assert amounts(reading) == {"ammonia": pytest.approx(95, rel=0.1)}


@pytest.mark.parametrize(("period", "stands", "lapsed"), [(0.05, 1, 2.5), (3, 6, 12), (20, 40, 80)])
def test_a_reading_lapses_after_a_few_intervals_of_silence(host, kind, period, stands, lapsed):
    settled = max(300, 100 * period)
    block = air(kind, [], settled + 12 * period, period)
    host.start()
    host.feed(block[:-12])
    for row in range(len(block) - 12, len(block) - 1):
        host.wait(period)
        host.feed(block[row : row + 1])
    assert host.wait(stands)["status"] == "none"
    assert host.wait(lapsed - stands)["status"] == "invalid"


@pytest.mark.parametrize(("zero", "status"), [(False, "identified"), (True, "none")])
def test_the_replay_key_zero_declares_the_start_clean(host, kind, zero, status):
    block = between(air(kind, [Release(0, FOR_EVER, {"ammonia": 15})], 1.5 * HOUR), HOUR)
    host.start(live=False, zero=zero)
    assert host.feed(block)["status"] == status


def test_a_report_has_the_alerts_of_the_daemon_at_the_same_times(host, kind):
    means = [Limit(analyte="ammonia", above=x, window="8h", sudden_only=True) for x in (5, 12)]
    block = air(kind, [Release(5 * HOUR, 6 * HOUR, {"ammonia": 60})], 15 * HOUR, step=30)
    host.start([*CEILINGS, *means], live=False)
    told = []
    for first in range(0, len(block), 15):
        piece, seq = block[first : first + 15], host.monitor.outbox.journal.seq
        host.feed(piece)
        if host.monitor.outbox.journal.seq > seq:
            new = (x for x in read_journal(host.folder) if x["seq"] > seq and "state" in x)
            told += [(x["id"], x["state"], pytest.approx(piece.times[7], abs=220)) for x in new]
    recording = ArrayRecording(host.model.channels, block)
    survey = Survey(recording, host.model, host.monitor.setup.site())
    assert [(x["id"], x["state"], x["sample_time"]) for x in survey.alerts] == told
    assert [name for name, *_ in told] == ["ammonia-20", means[0].id] * 2


def test_a_mask_does_not_outlive_a_reload_to_a_model_without_its_channel(host, kind):
    block = changed(air(kind, [], HOUR), 900, HOUR, [15], lambda _: np.nan)
    host.start()
    host.feed(block[:300])
    assert host.monitor.status()["masked"] == {"s16": "dead"}
    plan = bench_plan(ARRAYS[kind].gases[:3], repeats=1)
    bench = air(kind, plan, plan[-1].end + 600, step=3, seed=0).select(list(range(15)))
    host.monitor.use(replace(host.monitor.setup, model=model_from(bench, plan)))
    assert host.feed(block[300:])["status"] == "none"
    assert (host.monitor.status()["masked"], host.monitor.status()["state"]) == ({}, "watching")
