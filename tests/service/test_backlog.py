import numpy as np

from enose_daemon.service.workers.backlog import MOST_READINGS, Backlog, restore_outputs
from enose_daemon.stream.outputs import ChannelChange, EventEnd, EventStart, Reading
from enose_daemon.types.data import pack, unpack
from enose_daemon.types.pattern import Pattern
from enose_daemon.types.result import CLEAN_AIR

PATTERN = Pattern(response=np.ones(3))
OUTPUTS = [
    EventStart(1, 0.0, 1.0),
    Reading(2.0, PATTERN, 1),
    ChannelChange(3.0, 2, "stuck"),
    EventEnd(1, 0.0, 1.0, 4.0, PATTERN),
    Reading(5.0, CLEAN_AIR),
]


def test_results_apply_in_order_whichever_comes_first():
    backlog = Backlog()
    backlog.add(OUTPUTS, model=None)
    reading, end = backlog.unsent()
    end.result = CLEAN_AIR
    assert len(list(backlog.take_solved())) == 1
    reading.result = CLEAN_AIR
    assert [job.output for job in backlog.take_solved()] == OUTPUTS[1:]
    assert not backlog


def test_overload_drops_older_readings_and_no_event():
    backlog = Backlog()
    backlog.add(OUTPUTS, model=None)
    for time in range(10, 3000):
        backlog.add([Reading(time, PATTERN)], model=None)
        backlog.thin()
        assert len(backlog) <= MOST_READINGS + 3
    kept = restore_outputs(unpack(pack(backlog.save())))
    start, change, end = (each for each in kept if not isinstance(each, Reading))
    assert (start, change) == (OUTPUTS[0], OUTPUTS[2])
    assert kept[-1].time == 2999
    np.testing.assert_array_equal(end.subject.response, PATTERN.response)
