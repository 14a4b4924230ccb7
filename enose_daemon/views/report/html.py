"""Markup. Only `Html` passes unescaped, so a name from a user's file stays text."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from importlib.resources import files

MOST_ROWS = 1000
START = "<!doctype html><!--enose-->\n"  # only a file that starts so may be replaced
POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


class Html(str):
    __slots__ = ()


def tag(element: str, *children: object, **attributes: str) -> Html:
    """`kind` is the class."""
    named = {"class" if key == "kind" else key: value for key, value in attributes.items()}
    pairs = "".join(f' {key}="{escape(value)}"' for key, value in named.items())
    inner = "".join(each if isinstance(each, Html) else escape(str(each)) for each in children)
    return Html(f"<{element}{pairs}>{inner}</{element}>")


def section(title: str, *children: object) -> Html:
    return tag("section", tag("h2", title), *children)


def note(text: str) -> Html:
    return tag("p", text, kind="note")


def facts(entries: Mapping[str, object]) -> Html:
    """Those that are None are left out."""
    told = ((name, value) for name, value in entries.items() if value is not None)
    return tag("dl", *(tag("div", tag("dt", name), tag("dd", value)) for name, value in told))


def table(header: Sequence[str], rows: Sequence[Iterable[object]], otherwise: str = "") -> Html:
    """The last `MOST_ROWS` rows, or the sentence `otherwise` if there is none."""
    if not rows:
        return note(otherwise)
    head = tag("thead", tag("tr", *(tag("th", name) for name in header)))
    body = (
        tag("tr", *(tag("td", "-" if c is None else c) for c in row)) for row in rows[-MOST_ROWS:]
    )
    cut = note(f"The last {MOST_ROWS} of {len(rows)}.") if len(rows) > MOST_ROWS else ""
    return tag("div", cut, tag("table", head, tag("tbody", *body)), kind="scroll")


def page(title: str, sections: Iterable[Html]) -> str:
    head = tag(
        "head",
        Html('<meta charset="utf-8"><meta name="viewport" content="width=device-width">'),
        Html(f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">'),
        tag("title", title),
        tag("style", Html(files(__package__).joinpath("report.css").read_text())),
    )
    return START + tag("html", head, tag("body", tag("h1", title), *sections), lang="en")
