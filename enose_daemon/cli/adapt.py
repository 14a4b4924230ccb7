"""`enose adapt`."""

from collections.abc import Sequence
from pathlib import Path

from enose_daemon.cli.common.target import KeyFile, address_of
from enose_daemon.client import NoAnswerError, request
from enose_daemon.files.model_file import read_model, write_model
from enose_daemon.inference.solver import Solver
from enose_daemon.service.bump import BumpTest
from enose_daemon.service.config import load_config
from enose_daemon.service.recent_events import RecentEvents
from enose_daemon.service.state import SavedState, read_state
from enose_daemon.service.wording import describe_result, printable
from enose_daemon.types.errors import InputError, blaming
from enose_daemon.types.model import Model
from enose_daemon.types.pattern import Pattern

Truth = dict[str, float | None]


def adapt(config: Path, /, *gases: str, event: int | None = None, key: KeyFile = None) -> None:
    """Adapt the config's model to the last bump test, or to an event whose truth you give.

    The old model is kept beside the new one. A daemon that is running takes the new one at once.

    Parameters
    ----------
    config
        The daemon's config.
    gases
        All that was in the air, as in ammonia=50, in the model's units. With none, the last bump
        test gives the truth.
    event
        The number of one of the last ten events. By default, the latest.
    """
    from enose_daemon.calibration.adaptation import adapted_model

    settings = load_config(config)
    model, state = read_model(settings.model), read_state(settings.state_dir)
    with blaming(config):
        event, truth = (event, _parsed(gases)) if gases else _last_bump(state, event)
        event, pattern = _stored_event(state, model, event)
        kept = settings.model.with_stem(f"{settings.model.stem}-before-event-{event}")
        if kept.exists():
            raise InputError(f"the model has been adapted to event {event} already: see {kept}")
        adapted = adapted_model(model, pattern, truth)
    write_model(kept, model)
    write_model(settings.model, adapted)
    for when, each in (("was read as", model), ("now reads as", adapted)):
        (result,) = Solver(each.analytes, each.engine).solve([pattern])
        print(printable(f"Event {event} {when} {describe_result(result.fields())}."))
    print(printable(f"The old model is kept as {kept}. Prove the new one with `enose bump`."))
    try:
        request(address_of(str(config), key), "reload")
    except NoAnswerError:
        print(f"No daemon answered. It will read {settings.model} when it starts.")


def _parsed(gases: Sequence[str]) -> Truth:
    truth: Truth = {}
    for gas in gases:
        name, equals, amount = gas.rpartition("=")
        try:
            truth |= {name.strip(): float(amount)} if equals else {gas.strip(): None}
        except ValueError:
            raise InputError(f"{gas!r:.80} has no plain number, as ammonia=50 has") from None
    return truth


def _last_bump(state: SavedState, event: int | None) -> tuple[int, Truth]:
    verdict = BumpTest.model_validate(state.bump).last
    if event is not None or not verdict:
        raise InputError("say what was in the air, as in ammonia=50, or run `enose bump` first")
    if verdict.get("event_id") is None:
        raise InputError(
            "the sensors did not answer the last bump test, so there is nothing to adapt to. "
            "Check the inlet and the pump"
        )
    return verdict["event_id"], {verdict["analyte"]: verdict["expected"]}


def _stored_event(state: SavedState, model: Model, event: int | None) -> tuple[int, Pattern]:
    recent = RecentEvents.model_validate(state.recent_events)
    recent.use(model)
    patterns = dict(recent.patterns)
    if state.open_event and event in (None, state.open_event["event_id"]):
        raise InputError(
            f"event {state.open_event['event_id']} has not ended. Remove the gas, and try again "
            "when `enose status` reads clean air"
        )
    event = max(patterns, default=0) if event is None else event
    if event not in patterns:
        numbers = ", ".join(map(str, patterns)) or "none"
        raise InputError(f"the daemon keeps no such event. It has: {numbers}")
    return event, patterns[event]
