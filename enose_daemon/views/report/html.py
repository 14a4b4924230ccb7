"""The parts of a report. htpy escapes text, so a name from a user's file stays text."""

from collections.abc import Iterable, Mapping, Sequence
from importlib.resources import files

import htpy as h
from htpy import Element, Node
from markupsafe import Markup

from enose_daemon.views.quantities import date_of
from enose_daemon.views.report import START

MOST_ROWS = 1000
POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def section(title: str, *children: Node) -> Element:
    return h.section[h.h2[title], children]


def note(*sentences: str | None) -> Element | None:
    """Those that are None or empty are left out."""
    text = " ".join(filter(None, sentences))
    return h.p(".note")[text] if text else None


def marked(kind: str, text: Node) -> Element:
    return h.span(class_=kind)[text]


def unbroken(text: str) -> Element:
    return marked("unbroken", text)


def moment(seconds: float) -> Element:
    return unbroken(date_of(seconds) or f"{seconds:.0f} s")


def facts(entries: Mapping[str, Node]) -> Element:
    """Those that are None are left out."""
    given = ((name, value) for name, value in entries.items() if value is not None)
    return h.dl[[h.div[h.dt[name], h.dd[value]] for name, value in given]]


def table(
    header: Sequence[str],
    rows: Sequence[Iterable[Node]],
    otherwise: str = "",
    most: int = MOST_ROWS,
) -> Node:
    """The last `most` rows, or the sentence `otherwise` if there is none."""
    if not rows:
        return h.p[otherwise]
    body = [h.tr[[h.td["-" if x is None else x] for x in row]] for row in rows[-most:]]
    cut = f"These are the last {most:,} of {len(rows):,}. --from and --to choose others."
    return [
        note(cut) if len(rows) > most else None,
        h.div(".scroll", tabindex=0)[
            h.table[h.thead[h.tr[[h.th[name] for name in header]]], h.tbody[body]]
        ],
    ]


def page(title: str, sections: Node) -> str:
    style = files(__package__).joinpath("report.css").read_text(encoding="utf-8")
    head = h.head[
        h.meta(charset="utf-8"),
        h.meta(name="viewport", content="width=device-width"),
        h.meta({"http-equiv": "Content-Security-Policy"}, content=POLICY),
        h.title[title],
        h.style[Markup(style)],
    ]
    html = h.html(lang="en")[head, h.body[h.main[h.h1[title], sections]]]
    return START + "".join(html.iter_chunks()).removeprefix("<!doctype html>")
