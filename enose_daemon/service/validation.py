"""Checks a config's tables, and says what is wrong in the file's own terms."""

from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from enose_daemon.types.errors import InputError

Table = TypeVar("Table", bound=BaseModel)
Place = tuple[str | int, ...]

MOST_PROBLEMS = 10
_TOP_KEYS = ("name", "model", "state_dir", "filter_removes")


def validate(schema: type[Table], keys: dict[str, Any], file: Path, within: Place = ()) -> Table:
    """`keys` as a `schema`, with its paths taken from the folder of `file`."""
    try:
        return _anchored(schema.model_validate(keys), file.absolute().parent)
    except ValidationError as error:
        # A misspelt key also leaves one missing, and the misspelling is the cause.
        problems = sorted(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        lines = [_explain(schema, problem, within) for problem in problems[:MOST_PROBLEMS]]
        raise InputError("\n".join(f"{file}: {line}" for line in lines)) from None


def suggestion(word: str, known: Iterable[str]) -> str:
    choices = sorted(known)
    if nearest := get_close_matches(word.casefold(), choices, n=1, cutoff=0.5):
        return f"Did you mean `{nearest[0]}`?"
    return f"Choose from {', '.join(choices)}"


def _anchored(table: Table, folder: Path) -> Table:
    changes: dict[str, object] = {}
    for key, value in table:
        if isinstance(value, Path):
            changes[key] = folder / value.expanduser()
        elif isinstance(value, BaseModel):
            changes[key] = _anchored(value, folder)
    return table.model_copy(update=changes)


def _explain(schema: type[BaseModel], problem: ErrorDetails, within: Place) -> str:
    place = problem["loc"]
    table, key = _name((*within, *place[:-1])), place[-1] if place else ""
    if problem["type"] == "extra_forbidden":
        if table and key in _TOP_KEYS:  # TOML gives a key to whichever table precedes it
            return f"{table}`{key}` belongs above the first table"
        return f"{table}unknown key `{key}`. {suggestion(str(key), _keys(schema, place[:-1]))}"
    if problem["type"] == "missing":
        return f"{table}`{key}` is missing"
    if problem["type"] == "tuple_type" and isinstance(problem["input"], dict):
        return f"{_name(place)}there may be several, so write each as [[{key}]]"
    cause = problem["msg"].removeprefix("Value error, ")
    if isinstance(problem["input"], dict):
        return f"{_name((*within, *place))}{cause}"
    return f"{table}{key} = {problem['input']!r:.80}: {cause}"


def _name(place: Place) -> str:
    match place:
        case ():
            return ""
        case (table, int(index)):
            return f"[[{table}]] number {index + 1}: "
    return f"[{'.'.join(map(str, place))}]: "


def _keys(schema: type[BaseModel], place: Place) -> list[str]:
    for key in place:
        if isinstance(key, str):
            annotation = schema.model_fields[key].annotation
            kinds: tuple[Any, ...] = (annotation, *get_args(annotation))
            schema = next(kind for kind in kinds if hasattr(kind, "model_fields"))
    return [field.alias or key for key, field in schema.model_fields.items()]
