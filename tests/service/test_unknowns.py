import time

import numpy as np
import psutil
import pytest

from enose_daemon.calibration.separation.naming import with_named_source
from enose_daemon.files.model_file import read_model
from enose_daemon.service.unknowns.catalogue import MOST_EVENTS, MOST_SOURCES, Catalogue
from enose_daemon.service.unknowns.tracking import Unknowns
from enose_daemon.types.data import pack, unpack
from enose_daemon.types.errors import InputError
from enose_daemon.types.pattern import Pattern
from enose_daemon.types.result import CLEAN_AIR, Finding, Result
from enose_sim import FilmArray
from tests.service.harness import ARRAY, PATIENCE, calibrated, enose, live

WIDER = FilmArray(ARRAY.channels, 5, noise=5e-5)
FIRST, SECOND = WIDER.gases[3:]
UNKNOWN = Result(status="unknown", nearest="ethanol")


def pattern(first, second, ammonia=0.0, seed=0):
    amounts = [[ammonia, 0, 0, first * FIRST.high, second * SECOND.high]]
    return Pattern(response=WIDER.patterns(amounts, seed)[0])


def counts(unknowns):
    return {each["name"]: each["times_seen"] for each in unknowns.status()}


def separate(unknowns):
    deadline = time.monotonic() + PATIENCE
    while not unknowns.poll():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_five_releases_are_one_unknown_and_the_sixth_has_its_name(tmp_path):
    with live(tmp_path, array=WIDER) as (daemon, device):
        for seen, share in enumerate([0.5, 0.3, 0.8, 0.4, 0.6], 1):
            device.release({FIRST.name: share * FIRST.high}, 150)
            end = daemon.expect("event.end")
            assert (end["status"], end["source"], end["times_seen"]) == (
                "unknown",
                "unknown A",
                seen,
            )
        assert daemon.heard("alert.unknown", source="unknown A")
        daemon.until(lambda: "5 unknown events hold unknown A\n" in daemon.log)
        assert len(daemon.workers()) == 1
        [met] = daemon.ask("status")["unknowns"]
        assert (met["name"], met["times_seen"]) == ("unknown A", 5)

        assert "has met: unknown A" in enose("name", daemon.config, "B", "glue").stderr
        done = enose("name", daemon.config, "A", "glue")
        assert done.stdout.startswith("unknown A is now glue, from 5 events.\nIt raises no alarm")
        assert daemon.ask("status")["unknowns"] == []
        device.release({FIRST.name: 0.7 * FIRST.high}, 150)
        end = daemon.expect("event.end")
        assert (end["status"], end["analytes"]) == ("identified", [{"name": "glue"}])
    assert read_model(daemon.model).analytes[-1].unit is None


def test_names_and_counts_outlive_a_restart():
    unknowns = Unknowns(calibrated())
    names = [unknowns.count(pattern(*at), UNKNOWN, 5.0).source for at in [(1, 0), (0, 1), (0.3, 0)]]
    assert names == ["unknown A", "unknown B", "unknown A"]
    restored = Unknowns(calibrated(), unpack(pack(unknowns.save())))
    reading = restored.recognise(pattern(0.5, 0), UNKNOWN)
    assert (reading.source, reading.times_seen) == ("unknown A", 2)
    assert restored.status() == unknowns.status()


def test_a_known_gas_beside_it_is_taken_away_first():
    unknowns = Unknowns(calibrated())
    unknowns.count(pattern(1, 0), UNKNOWN, 0.0)
    both = Result(status="unknown", analytes=(Finding(name="ammonia", concentration=90),))
    assert unknowns.recognise(pattern(0.4, 0, ammonia=90), both).source == "unknown A"


def test_only_an_unknown_with_a_direction_is_counted():
    unknowns = Unknowns(calibrated())
    off_scale = Pattern(response=pattern(1, 0).response, off_scale=True)
    assert unknowns.count(pattern(1, 0), CLEAN_AIR, 0.0) == CLEAN_AIR
    assert unknowns.count(off_scale, UNKNOWN, 0.0) == UNKNOWN
    assert unknowns.count(Pattern(response=np.full(8, np.nan)), UNKNOWN, 0.0) == UNKNOWN
    assert unknowns.status() == []


def test_the_worker_takes_mixtures_apart_and_exits():
    unknowns, before = Unknowns(calibrated()), set(psutil.Process().children())
    shares = [(1, 0), (0, 1), (0.5, 0.5), (0.4, 0), (0, 0.6), (0.7, 0.4), (0.3, 0.6), (0.8, 0)]
    for seed, (first, second) in enumerate(shares):
        unknowns.count(pattern(first, second, seed=seed), UNKNOWN, float(seed))
    separate(unknowns)
    assert counts(unknowns) == {"unknown A": 6, "unknown B": 5}
    assert set(psutil.Process().children()) <= before


def test_a_killed_worker_costs_no_count(caplog):
    unknowns, before = Unknowns(calibrated()), set(psutil.Process().children())
    for seed in range(4):
        unknowns.count(pattern(1, 0, seed=seed), UNKNOWN, 0.0)
    unknowns.poll()
    [worker] = set(psutil.Process().children()) - before
    worker.kill()
    while "was killed" not in caplog.text:
        assert not unknowns.poll()
        time.sleep(0.02)
    assert counts(unknowns) == {"unknown A": 4}


def test_the_catalogue_is_bounded_and_keeps_what_recurs():
    catalogue, rng = Catalogue(channels=(), analytes=()), np.random.default_rng(0)
    for moment in range(300):
        catalogue.add(np.ones(40) if moment % 2 == 0 else rng.normal(size=40), moment, None, 0.9)
    assert len(catalogue.events) <= MOST_EVENTS
    assert len(catalogue.sources) == MOST_SOURCES
    assert catalogue.times_seen("unknown A") == 150


@pytest.mark.parametrize("name", ["Ammonia", "", "clean air", "a\nb"])
def test_a_name_must_be_new_and_a_name(name):
    with pytest.raises(InputError):
        with_named_source(calibrated(), name, np.ones(8))
