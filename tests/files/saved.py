"""A plain table, saved again in the ways that people and programs save one."""

import csv
import io
import re

import xlsxwriter


def as_text(rows, separator=",", end="\n", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=end, **options).writerows(rows)
    return text.getvalue()


def each_number(rows, spell):
    def cell(text):
        return spell(text) if re.fullmatch(r"-?\d+(\.\d+)?", text) else text

    return [rows[0], *([cell(text) for text in row] for row in rows[1:])]


def grouped(mark, decimal):
    return lambda text: f"{float(text):,}".translate({ord(","): mark, ord("."): decimal})


def as_workbook(rows):
    def cell(text):
        return float(text) if re.fullmatch(r"-?\d+(\.\d+)?", text) else text

    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"strings_to_formulas": False}) as book:
        book.add_worksheet("Notes").write(0, 0, "Measured on the bench")
        sheet = book.add_worksheet("Data")
        sheet.write(0, 0, "A title")
        for number, row in enumerate(rows, 2):
            sheet.write_row(number, 1, map(cell, row))
    return data.getvalue()


def padded(rows, *above):
    return [[*row, *[""] * (len(rows[0]) - len(row))] for row in above] + rows


TEXT_FORMS = {
    "plain": as_text,
    "crlf": lambda rows: as_text(rows, end="\r\n"),
    "cr": lambda rows: as_text(rows, end="\r"),
    "doubled line ends": lambda rows: as_text(rows, end="\r\r\n"),
    "no last newline": lambda rows: as_text(rows).rstrip(),
    "tabs": lambda rows: as_text(rows, "\t"),
    "bars": lambda rows: as_text(rows, "|"),
    "padded cells": lambda rows: "".join(f" {' , '.join(row)} \n" for row in rows),
    "all quoted": lambda rows: as_text(rows, quoting=csv.QUOTE_ALL),
    "quoted and padded": lambda rows: as_text(rows, quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "semicolons": lambda rows: as_text(rows, ";"),
    "decimal commas": lambda rows: as_text(each_number(rows, lambda n: n.replace(".", ",")), ";"),
    "quoted commas": lambda rows: as_text(each_number(rows, lambda n: n.replace(".", ","))),
    "thousands commas": lambda rows: as_text(each_number(rows, grouped(",", "."))),
    "thousands points": lambda rows: as_text(each_number(rows, grouped(".", ",")), ";"),
    "thousands spaces": lambda rows: as_text(each_number(rows, grouped("\u202f", ",")), ";"),
    "exponents": lambda rows: as_text(each_number(rows, lambda n: f"{float(n):.12E}")),
    "minus signs": lambda rows: as_text(each_number(rows, lambda n: n.replace("-", "\u2212"))),
    "title": lambda rows: "Bench run, second try\n\n" + as_text(rows),
    "padded title": lambda rows: as_text(padded(rows, ["Run 7"], ["Date", "2026-01-05"], [])),
    "many details": lambda rows: "".join(f"Gain{n}: {n}\n" for n in range(40)) + as_text(rows),
    "many pairs": lambda rows: as_text([*([f"Gain{n}", n] for n in range(40)), *rows]),
    "comments": lambda rows: "# made by a logger, v2\n" + as_text(rows) + "# the end\n",
    "separator line": lambda rows: "sep=;\n" + as_text(rows, ";"),
    "group names": lambda rows: as_text(padded(rows, ["Details", "Values"])),
    "empty rows": lambda rows: as_text([*rows[:2], [], [" "], *rows[2:], [""] * len(rows[0])]),
    "repeated header": lambda rows: as_text([*rows[:3], rows[0], *rows[3:]]),
    "totals": lambda rows: as_text([*rows, ["Total", *["9"] * (len(rows[0]) - 1)]]),
    "upper case": lambda rows: as_text([[name.upper() for name in rows[0]], *rows[1:]]),
    "reversed": lambda rows: as_text([row[::-1] for row in rows]),
    "last separator": lambda rows: as_text([rows[0], *([*row, ""] for row in rows[1:])]),
    "index": lambda rows: as_text([[n - 1 if n else "", *row] for n, row in enumerate(rows)]),
    "remarks": lambda rows: as_text([[*rows[0], "Who"], *([*r, "a, b\nc"] for r in rows[1:])]),
}
FORMS = {name: lambda rows, form=form: form(rows).encode() for name, form in TEXT_FORMS.items()}
FORMS |= {
    encoding: lambda rows, encoding=encoding: as_text(rows, "\t", "\r\n").encode(encoding)
    for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "latin-1")
}
FORMS["workbook"] = as_workbook
