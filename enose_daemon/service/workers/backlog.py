"""The stream's outputs, which wait for their results and then apply in the order they came."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from typing import Any, get_args

from enose_daemon.service.workers.protocol import PackedModel
from enose_daemon.stream.outputs import Bounds, EventEnd, Output, Reading
from enose_daemon.types.pattern import Pattern
from enose_daemon.types.result import Result

MOST_READINGS = 256

_KINDS = {kind.__name__: kind for kind in get_args(Output)}


@dataclass(eq=False, slots=True)
class Job:
    output: Output
    model: PackedModel
    pattern: Pattern | None = None
    result: Result | None = None
    failed_on: tuple[bytes, ...] = ()  # a worker for each try
    sent: bool = False

    @property
    def solved(self) -> bool:
        return self.pattern is None or self.result is not None


class Backlog:
    def __init__(self) -> None:
        self._jobs: deque[Job] = deque()
        self.dropped = 0

    def __len__(self) -> int:
        return len(self._jobs)

    def add(self, outputs: Iterable[Output], model: PackedModel) -> None:
        for output in outputs:
            job = Job(output, model)
            if isinstance(output, Reading | EventEnd):
                if isinstance(output.subject, Pattern):
                    job.pattern = output.subject
                else:
                    job.result = output.subject
            self._jobs.append(job)

    def unsent(self) -> Iterator[Job]:
        return (job for job in self._jobs if not (job.solved or job.sent))

    def take_solved(self) -> Iterator[Job]:
        while self._jobs and self._jobs[0].solved:
            yield self._jobs.popleft()

    def thin(self) -> None:
        """Under overload every other reading gives way to the next. Events never do."""
        while len(self._jobs) > MOST_READINGS:
            spare = [job for job in self._jobs if isinstance(job.output, Reading) and not job.sent]
            if len(spare) <= MOST_READINGS:
                return
            replaced = set(spare[-2::-2])
            self._jobs = deque(job for job in self._jobs if job not in replaced)
            self.dropped += len(replaced)

    def save(self) -> list[dict[str, Any]]:
        return [_plain(job.output) for job in self._jobs]


def restore_outputs(saved: list[dict[str, Any]]) -> list[Output]:
    outputs = []
    for each in saved:
        values = dict(each["values"])
        if subject := values.get("subject"):
            values["subject"] = (Result if "status" in subject else Pattern).model_validate(subject)
        if bounds := values.get("bounds"):
            values["bounds"] = Bounds.model_validate(bounds)
        outputs.append(_KINDS[each["kind"]](**values))
    return outputs


def _plain(output: Output) -> dict[str, Any]:
    values = {field.name: getattr(output, field.name) for field in fields(output)}
    return {"kind": type(output).__name__, "values": values}
