"""A recording through the stream and the solver, as the daemon would take it."""

from collections.abc import Callable, Iterator

from enose_daemon.files.recording import Recording
from enose_daemon.inference.solver import Solver
from enose_daemon.stream.continuous import ContinuousStream
from enose_daemon.stream.opening import open_stream
from enose_daemon.stream.outputs import EventEnd, Output, Reading
from enose_daemon.types.data import Floats
from enose_daemon.types.model import Model
from enose_daemon.types.pattern import Pattern
from enose_daemon.types.result import Result
from enose_drivers.block import Block

# The stream is quicker on pieces whose working arrays stay in the processor's cache.
VALUES_IN_CACHE = 2**16


def analyze_recording(
    recording: Recording,
    model: Model,
    on_block: Callable[[Block, Floats | None], None] | None = None,
) -> Iterator[tuple[Output, Result | None]]:
    """Each of the stream's outputs, with its result if it is a reading or an event's end.

    `on_block` is shown the model's channels of each block, and the baseline after it.
    """
    stream, solver = open_stream(model), Solver(model.analytes, model.engine)
    columns = model.columns_in(recording.channels, recording.unit, recording.path)
    rows = 1 + VALUES_IN_CACHE // len(columns)
    for block in recording.blocks():
        own = block.select(columns)
        pieces = (own[first : first + rows] for first in range(0, len(own), rows))
        yield from solved([output for piece in pieces for output in stream.push(piece)], solver)
        if on_block:
            on_block(own, stream.baseline if isinstance(stream, ContinuousStream) else None)
    yield from solved(stream.finish(), solver)


def solved(outputs: list[Output], solver: Solver) -> Iterator[tuple[Output, Result | None]]:
    subjects = [o.subject if isinstance(o, Reading | EventEnd) else None for o in outputs]
    patterns = [subject for subject in subjects if isinstance(subject, Pattern)]
    answers = iter(solver.solve(patterns) if patterns else ())
    for output, subject in zip(outputs, subjects, strict=True):
        result = next(answers) if isinstance(subject, Pattern) else subject
        yield output, output.stamp(result) if isinstance(output, EventEnd) and result else result
