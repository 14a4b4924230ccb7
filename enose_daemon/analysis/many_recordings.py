"""Many recordings through one model, side by side where that pays."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from operator import call

from enose_daemon.analysis.accuracy import Case, cases_of, score_cases, score_readings, stretches_of
from enose_daemon.analysis.findings import Findings, find_events, find_whole
from enose_daemon.files.labelling import Labels
from enose_daemon.files.recording import Recording
from enose_daemon.pipeline import Site, first_air_of
from enose_daemon.types.errors import InputError
from enose_daemon.types.model import Model
from enose_daemon.types.progress import Progress, silent
from enose_daemon.types.result import Result
from enose_daemon.types.scores import Scores

# Starting processes takes about as long as reading this much.
_BYTES_WORTH_PROCESSES = 2**27

Job = Callable[[], Findings]


@dataclass(frozen=True)
class Analysis:
    findings: list[Findings]  # one for each recording, in order
    scores: Scores | None = None  # if it was known what was in the air

    @property
    def results(self) -> list[Result]:
        return [result for findings in self.findings for result in findings.results]


def analyze_many(
    recordings: Sequence[Recording],
    model: Model,
    labels: Labels,
    *,
    whole: bool = False,
    keep_readings: bool = False,
    zero: bool = False,
    filter_removes: Sequence[str] = (),
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Progress = silent,
) -> Analysis:
    """Each exposure's `recording` is the path of one of `recordings`."""
    if labels.exposures and labels.exposures[0].start is None and not whole:
        raise InputError("the exposure log has no times, so each file is one sniff. Give --whole")
    logged = {recording.path: labels.of(recording.path) for recording in recordings}
    stretches = {path: stretches_of(rows or ()) for path, rows in logged.items()}
    is_colocated = model.engine.kind == "colocation"

    def job_for(recording: Recording) -> Job:
        if whole:
            return partial(find_whole, recording, model)
        log = labels.vouching_for(recording.path)
        first_air = first_air_of(recording.span()[0] if log else 0.0, log, zero)
        site, ends = Site((), filter_removes, first_air), [s.end for s in stretches[recording.path]]
        is_compared = is_colocated and recording.path in labels.truths
        return partial(find_events, recording, model, site, keep_readings or is_compared, ends)

    work = [job_for(recording) for recording in recordings]
    found = list(_run(work, recordings, jobs, cluster, progress))
    if is_colocated:
        return Analysis(found, score_readings(model, found, labels.truths))
    cases: list[Case] = []
    for findings in found:
        path = findings.recording
        if whole and (rows := logged[path]):
            cases.append((rows, findings.results[0]))
        elif not whole and logged[path] is not None:
            every = cases_of(findings, stretches[path])
            cases += [
                (rows, x)
                for rows, x in every
                if rows or labels.is_known(path, x.detected_at or 0.0)
            ]
    return Analysis(found, score_cases(model, cases) if cases else None)


def _run(
    work: Sequence[Job],
    recordings: Sequence[Recording],
    jobs: int | None,
    cluster: str | None,
    progress: Progress,
) -> Iterator[Findings]:
    def report(done: int, share: float) -> None:
        progress("analyzing", (done + share) / len(work))

    if jobs is not None and jobs < 1:
        raise InputError(f"--jobs {jobs}: give 1 or more")
    if jobs is None:
        size = sum(each.path.stat().st_size for each in recordings if each.path.exists())
        jobs = -1 if size > _BYTES_WORTH_PROCESSES and len(work) > 1 else 1
    if jobs == 1 and not cluster:
        for done, (job, recording) in enumerate(zip(work, recordings, strict=True)):
            recording.on_progress = partial(report, done)
            yield job()
            recording.on_progress = None
        return
    from enose_daemon.analysis.parallel import map_in_parallel

    for done, findings in enumerate(map_in_parallel(call, work, jobs, cluster)):
        report(done, 1.0)
        yield findings
