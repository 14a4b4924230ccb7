"""A model's own calibration recordings through the whole pipeline, beside their log."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from enose_daemon.calibration.recordings.traces import schedule_of
from enose_daemon.calibration.scoring import Marks, mark, score
from enose_daemon.calibration.validation.estimate import accuracy_interval
from enose_daemon.calibration.validation.trial import Trial
from enose_daemon.files.recording import Recording
from enose_daemon.files.replay import blocks_for
from enose_daemon.inference.solver import Solver
from enose_daemon.pipeline import Pipeline, Site, first_air_of, results_of
from enose_daemon.stream.outputs import EventEnd, Reading
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.data import Floats
from enose_daemon.types.examples import Examples
from enose_daemon.types.exposure import Exposure
from enose_daemon.types.model import Model
from enose_daemon.types.progress import Progress, silent
from enose_daemon.types.reasons import Reason
from enose_daemon.types.result import Result, invalid
from enose_daemon.types.scores import ReplayScores, Scores


@dataclass(frozen=True)
class Case:
    """A stretch of unchanging air, and what the pipeline read as it ended."""

    place: tuple[int, float]  # the recording's number, and the time at which the stretch ended
    amounts: Floats
    result: Result
    group: int  # of the example that stands for it


@dataclass(frozen=True)
class Replay:
    cases: list[Case]
    false_events: int
    delays: list[float]  # of each event, from the start of the exposure that began it

    def marks(self, analytes: Sequence[Analyte]) -> Marks:
        return mark(analytes, self._amounts(), [case.result for case in self.cases])

    def scores(self, analytes: Sequence[Analyte], bias: float) -> Scores:
        """`bias` is the accuracy that the model owes to having been chosen on these recordings."""
        marks, gassy = self.marks(analytes), self._amounts().sum(axis=1) > 0
        results = [case.result for case in self.cases]
        seen = np.array([result.status in ("identified", "unknown") for result in results])
        counts = ReplayScores(
            exposures=int(gassy.sum()),
            noticed=int(seen[gassy].sum()),
            named=int(marks.named[gassy].sum()),
            measured=int(marks.right[gassy].sum()),
            false_events=self.false_events,
            delay=float(np.median(self.delays)) if self.delays else None,
        )
        accuracy = max(float(marks.right.mean()) - bias, 0.0)
        interval = accuracy_interval(accuracy, marks.right, np.array([x.group for x in self.cases]))
        update = {"accuracy": accuracy, "interval": interval, "replay": counts}
        return score(analytes, self._amounts(), results).model_copy(update=update)

    def _amounts(self) -> Floats:
        return np.array([case.amounts for case in self.cases])


class _Stretch(NamedTuple):
    start: float
    end: float
    amounts: Floats


def replay(
    model: Model,
    recordings: Sequence[Recording],
    exposures: Sequence[Exposure],
    examples: Examples,
    trials: Sequence[Trial],
    progress: Progress = silent,
) -> Replay:
    """Each stretch is read by the engine of the fold that held it out, or is left out."""
    assert examples.times is not None and examples.runs is not None
    solvers: dict[int, Solver] = {}
    for trial in trials:
        solvers |= dict.fromkeys(trial.held_out.tolist(), Solver(trial.analytes, trial.engine))
    cases, false_events, delays = [], 0, []
    for number, recording in enumerate(recordings):
        progress("replaying the recordings", number / len(recordings))
        own = [x for x in exposures if x.recording in (None, recording.path)]
        pipeline = Pipeline(model, Site(first_air=first_air_of(recording.span()[0], own)))
        stretches = _stretches(recording, own, model.analytes)
        readings, events = _last_readings_and_events(pipeline, recording, stretches)
        rows = np.flatnonzero(examples.runs == number)
        for (_, end, amounts), reading in zip(stretches, readings, strict=True):
            before = max(int(np.searchsorted(examples.times[rows], end)) - 1, 0)
            if len(rows) and (row := rows[before]) in solvers:
                result = pipeline.conclude(reading, *results_of([reading], solvers[row])).result
                assert result is not None
                cases.append(Case((number, end), amounts, result, int(examples.groups[row])))
        gases = [each for each in stretches if each.amounts.any()]
        strays = [
            x for x in events if not any(s < x.end and x.detected_at < e for s, e, _ in gases)
        ]
        results = results_of(strays, Solver(model.analytes, model.engine))
        false_events += sum(result is not None and result.status != "none" for result in results)
        for start, end, _ in gases:
            delays += [x.detected_at - start for x in events if start <= x.detected_at < end][:1]
    return Replay(cases, false_events, delays)


def _stretches(
    recording: Recording, exposures: Sequence[Exposure], analytes: Sequence[Analyte]
) -> list[_Stretch]:
    """Clean air at the very start is warm-up, which says nothing of the model, and is left out."""
    first, last = recording.span()
    edges, amounts = schedule_of(exposures, analytes)
    spans = pairwise(np.clip([first, *edges, last], first, last).tolist())
    return [
        _Stretch(start, end, row)
        for (start, end), row in zip(spans, amounts, strict=True)
        if end > start and (start > first or row.any())
    ]


def _last_readings_and_events(
    pipeline: Pipeline, recording: Recording, stretches: Sequence[_Stretch]
) -> tuple[list[Reading], list[EventEnd]]:
    """The reading in force just before each stretch ended, and every event."""
    readings, events = list[Reading](), []
    standing = Reading(recording.span()[0], invalid(Reason.WARM_UP))
    for outputs in pipeline.outputs_of(blocks_for(recording, pipeline.model)):
        for output in outputs:
            if isinstance(output, EventEnd):
                events.append(output)
            elif isinstance(output, Reading):
                while (
                    len(readings) < len(stretches) and stretches[len(readings)].end <= output.time
                ):
                    readings.append(standing)
                standing = output
    return readings + [standing] * (len(stretches) - len(readings)), events
