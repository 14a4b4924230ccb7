"""A recording through the stream and the solver, as the daemon would take it."""

from collections.abc import Iterator

from enose_daemon.files.recording import Recording
from enose_daemon.inference.solver import Solver
from enose_daemon.stream.opening import open_stream
from enose_daemon.stream.outputs import EventEnd, Output, Reading
from enose_daemon.types.model import Model
from enose_daemon.types.pattern import Pattern
from enose_daemon.types.result import Result


def analyze_recording(recording: Recording, model: Model) -> Iterator[tuple[Output, Result | None]]:
    """Each of the stream's outputs, with its result if it is a reading or an event's end."""
    stream, solver = open_stream(model), Solver(model.analytes, model.engine)
    columns = model.columns_in(recording.channels, recording.unit, recording.path)
    for block in recording.blocks():
        yield from _solved(stream.push(block.select(columns)), solver)
    yield from _solved(stream.finish(), solver)


def _solved(outputs: list[Output], solver: Solver) -> Iterator[tuple[Output, Result | None]]:
    subjects = [o.subject if isinstance(o, Reading | EventEnd) else None for o in outputs]
    patterns = [subject for subject in subjects if isinstance(subject, Pattern)]
    solved = iter(solver.solve(patterns) if patterns else ())
    for output, subject in zip(outputs, subjects, strict=True):
        result = next(solved) if isinstance(subject, Pattern) else subject
        yield output, output.stamp(result) if isinstance(output, EventEnd) and result else result
