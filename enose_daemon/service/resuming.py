"""What a start takes from the journal, and what it says of that."""

import time

from enose_daemon.alarms.duration import rough_duration
from enose_daemon.service.outbox import Outbox
from enose_daemon.service.reporter import Reporter
from enose_daemon.service.setup import Setup
from enose_daemon.service.state import SavedState, keep_refused, state_from_bytes
from enose_daemon.types.result import invalid


def resume(setup: Setup, outbox: Outbox) -> tuple[SavedState, Reporter]:
    """The saved state, or an empty one if it is damaged, and a reporter that carries it on."""
    raw, damaged = outbox.journal.state, False
    try:
        saved = SavedState() if raw is None else state_from_bytes(raw, setup.config.state_dir)
        reporter = Reporter(setup, saved, outbox)
    except ValueError:
        saved, damaged = SavedState(), True
        reporter = Reporter(setup, saved, outbox)
    reporter.observe(None, invalid("starting"))
    if saved.saved_at is None:
        outbox.health("daemon", True, "started")
    else:
        age = rough_duration(time.time() - saved.saved_at)
        text = f"started from the state of {age} ago; the air since then is not known"
        outbox.health("daemon", True, text, gap=True, since=saved.saved_at)
    if damaged:
        refuse_state("it is damaged", outbox, reporter)
    if copy := outbox.journal.damaged_copy:
        text = f"the journal was damaged, with the alarms and the baseline. It is kept in {copy}"
        outbox.health("journal", False, text, gap=True)
        reporter.incident("state", text)
    return saved, reporter


def refuse_state(why: str, outbox: Outbox, reporter: Reporter) -> None:
    kept = keep_refused(outbox.journal.state or b"", outbox.journal.path.parent)
    text = f"the saved state is refused, as {why}. {kept}. The baseline is learned anew"
    outbox.health("state", False, text)
    reporter.incident("state", text)
    reporter.forget_device("the saved state was refused")
