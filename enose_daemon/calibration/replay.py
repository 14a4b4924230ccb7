"""A model's own calibration recordings through the whole pipeline, beside their log."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from enose_daemon.calibration.recordings.traces import schedule_of
from enose_daemon.calibration.scoring import mark, score
from enose_daemon.calibration.validation.estimate import accuracy_interval
from enose_daemon.calibration.validation.trial import Trial
from enose_daemon.files.recording import Recording
from enose_daemon.files.replay import blocks_for
from enose_daemon.inference.solver import Solver
from enose_daemon.pipeline import Pipeline, Site, first_air_of, results_of
from enose_daemon.stream.outputs import Reading
from enose_daemon.types.data import Floats
from enose_daemon.types.examples import Examples
from enose_daemon.types.exposure import Exposure
from enose_daemon.types.model import Model
from enose_daemon.types.progress import Progress, silent
from enose_daemon.types.reasons import Reason
from enose_daemon.types.result import Result, invalid
from enose_daemon.types.scores import Scores


@dataclass(frozen=True)
class Case:
    """A stretch of unchanging air, and what the pipeline read as it ended."""

    amounts: Floats
    result: Result
    group: int  # of the example that stands for it


def replay(
    model: Model,
    recordings: Sequence[Recording],
    exposures: Sequence[Exposure],
    examples: Examples,
    trials: Sequence[Trial],
    progress: Progress = silent,
) -> list[Case]:
    """Each stretch is read by the engine of the fold that held it out, or is left out."""
    assert examples.times is not None and examples.runs is not None
    solvers: dict[int, Solver] = {}
    for trial in trials:
        solvers |= dict.fromkeys(trial.held_out.tolist(), Solver(trial.analytes, trial.engine))
    cases = []
    for number, recording in enumerate(recordings):
        progress("replaying the recordings", number / len(recordings))
        own = [x for x in exposures if x.recording in (None, recording.path)]
        pipeline = Pipeline(model, Site(first_air=first_air_of(recording.span()[0], own)))
        rows = np.flatnonzero(examples.runs == number)
        for end, amounts, reading in _last_readings(pipeline, recording, own):
            row = (
                rows[max(int(np.searchsorted(examples.times[rows], end)) - 1, 0)]
                if len(rows)
                else -1
            )
            if row in solvers:
                result = pipeline.conclude(reading, *results_of([reading], solvers[row])).result
                assert result is not None
                cases.append(Case(amounts, result, int(examples.groups[row])))
    return cases


def replay_scores(model: Model, cases: Sequence[Case]) -> Scores:
    amounts, results = np.array([x.amounts for x in cases]), [x.result for x in cases]
    scores = score(model.analytes, amounts, results)
    right, groups = mark(model.analytes, amounts, results).right, np.array([x.group for x in cases])
    return scores.model_copy(update={"interval": accuracy_interval(scores.accuracy, right, groups)})


def _last_readings(
    pipeline: Pipeline, recording: Recording, exposures: Sequence[Exposure]
) -> Iterator[tuple[float, Floats, Reading]]:
    """Each stretch's end, its amounts, and the reading in force just before that end."""
    model, (first, last) = pipeline.model, recording.span()
    edges, amounts = schedule_of(exposures, model.analytes)
    spans = pairwise(np.clip([first, *edges, last], first, last).tolist())
    # Clean air at the very start is warm-up, which says nothing of the model.
    waiting = [
        (end, row)
        for (start, end), row in zip(spans, amounts, strict=True)
        if end > start and (start > first or row.any())
    ][::-1]
    reading = Reading(first, invalid(Reason.WARM_UP))
    for outputs in pipeline.outputs_of(blocks_for(recording, model)):
        for output in outputs:
            if isinstance(output, Reading):
                while waiting and waiting[-1][0] <= output.time:
                    end, row = waiting.pop()
                    yield end, row, reading
                reading = output
    for end, row in reversed(waiting):
        yield end, row, reading
