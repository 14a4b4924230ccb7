"""A model's accuracy, as the bench commands print it."""

from collections.abc import Sequence
from typing import TextIO

from enose_daemon.alarms.duration import rough_duration
from enose_daemon.cli.common.output import print_table
from enose_daemon.service.wording import printable
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.result import Result
from enose_daemon.types.scores import AnalyteScore, ReplayScores, Scores
from enose_daemon.views.quantities import detection_limit_of, range_of

_MOST_CONFUSIONS = 8


def print_scores(
    title: str, scores: Scores, analytes: Sequence[Analyte], file: TextIO | None = None
) -> None:
    is_measured = any(score.median_error is not None for score in scores.analytes)
    meaning = "the right gases, each within 50%" if is_measured else "the right name"
    if scores.replay:
        print(_describe_replay(scores.replay), file=file)
    print(f"{title}: {scores.accuracy:.1%} of {scores.count:,} had {meaning}", file=file)
    if scores.interval:
        low, high = scores.interval
        print(f"  expect {low:.0%} to {high:.0%} on new data, nine times in ten", file=file)
    details = [f"named rightly {scores.named:.1%}"] if is_measured else []
    if scores.doubted:
        details.append(f"in doubt {scores.doubted:.1%}, best guess right {scores.guessed:.1%}")
    details.append(f"called unknown {scores.unknown - scores.doubted:.1%}")
    if scores.coverage is not None:
        details.append(f"90% intervals held {scores.coverage:.1%}")
    print(f"  {', '.join(details)}\n", file=file)
    known = {analyte.name: analyte for analyte in analytes}
    header = ["analyte", "cases", "found", "right", "false", "median error", "range", "detects"]
    rows = [_row(score, known.get(score.name)) for score in scores.analytes]
    if scores.clean_air:
        rows.append([*_row(scores.clean_air, None)[:6], "-", "-"])
    width = len(header) if is_measured else 5
    print_table(header[:width], [row[:width] for row in rows], file)
    if mistakes := [entry for entry in scores.confusion if entry.truth != entry.found]:
        print("\nConfusions, commonest first:", file=file)
        for entry in mistakes[:_MOST_CONFUSIONS]:
            read = entry.found if entry.found == "in doubt" else f"read as {entry.found}"
            print(printable(f"  {entry.count:3} x {entry.truth} {read}"), file=file)


def describe_probabilities(result: Result) -> str:
    """Each class that has half a per cent or more, the likeliest first."""
    ranked = sorted((result.probabilities or {}).items(), key=lambda item: -item[1])
    return ", ".join(f"{name} {share:.0%}" for name, share in ranked if share >= 0.005)


def _describe_replay(replay: ReplayScores) -> str:
    delay = "" if replay.delay is None else f", after a median {rough_duration(replay.delay)}"
    return (
        f"Replay of {replay.exposures} exposures: {replay.noticed} noticed{delay}; "
        f"{replay.named} named, {replay.measured} right; false events: {replay.false_events}"
    )


def _row(score: AnalyteScore, analyte: Analyte | None) -> list[object]:
    found, right, error = map(_share, (score.found, score.right, score.median_error))
    span, limit = "not in the model", "-"
    if analyte:
        span, limit = range_of(analyte) or "-", detection_limit_of(analyte) or "-"
    return [score.name, score.count, found, right, score.false, error, span, limit]


def _share(share: float | None) -> str:
    return "-" if share is None else f"{share:.0%}"
