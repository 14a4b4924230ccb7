"""Units: their many spellings, and how they sit in a column's name."""

import re
import unicodedata

from enose_drivers.block import Floats

_SPELLINGS = {
    "ohm": "ohm ohms ω",
    "kohm": "kohm kohms kω",
    "Mohm": "mohm mohms megohm megaohm mω",
    "V": "v volt volts",
    "mV": "mv millivolts",
    "Hz": "hz",
    "Pa": "pa",
    "counts": "counts",
    "ppm": "ppm ppmv μmol/mol",
    "ppb": "ppb ppbv nmol/mol",
    "%": "% percent pct vol% %vol %v/v mol% vol.% vol.-% vol-%",
    "%RH": "%rh rh% %rf %r.h",
    "ppt": "ppt pptv",
    "%LEL": "%lel",
    "mg/L": "mg/l",
    "g/m3": "g/m3 g/m^3",
    "mg/m3": "mg/m3 mg/m^3",
    "ug/m3": "ug/m3 μg/m3 μg/m^3",
    "degC": "°c *c degc celsius",
    "degF": "°f degf fahrenheit",
    "hPa": "hpa mbar",
    "kPa": "kpa",
    "s": "s sec secs second seconds",
    "ms": "ms msec millis milliseconds",
    "us": "us μs micros microseconds",
    "ns": "ns nanoseconds",
    "min": "min mins minute minutes",
    "h": "h hr hrs hour hours",
    "days": "d day days",
}
# Letter case tells these from megohms, and from fractions of a second.
_CASED_UNITS = dict.fromkeys(("mΩ", "mOhm", "mOhms", "mohm", "mohms"), "milliohm")
_CASED_UNITS |= {"mS": "mS", "uS": "uS", "μS": "uS", "nS": "nS"}
_UNITS = {word: unit for unit, words in _SPELLINGS.items() for word in words.split()}

PPM_IN = {"ppm": 1.0, "ppb": 1e-3, "ppt": 1e-6, "%": 1e4}
CONCENTRATIONS = frozenset({*PPM_IN, "%LEL", "mg/L", "g/m3", "mg/m3", "ug/m3"})
DAY = 86_400.0
SERIAL_OF_1970 = 25_569.0  # a spreadsheet counts days from the end of 1899
SECONDS_IN = {
    "s": 1.0,
    "ms": 1e-3,
    "us": 1e-6,
    "ns": 1e-9,
    "min": 60.0,
    "h": 3600.0,
    "days": DAY,
}

_SCALES = (
    PPM_IN,
    SECONDS_IN,
    {"milliohm": 1e-3, "ohm": 1.0, "kohm": 1e3, "Mohm": 1e6},
    {"mV": 1e-3, "V": 1.0},
)

_TEMPERATURE_SCALE = re.compile(r"(?<![A-Z])([FK])\)?$|(?i:temp_?(f))$")
_IN_BRACKETS = re.compile(r"(.*)\[([^\[\]]*)\]")
_IN_PARENTHESES = re.compile(r"(.*)\(([^()]*)\)")
_QUANTITY = re.compile(r"([+-]?[\d.,]{1,40}(?:[eE][+-]?\d+)?)\s?([^\d\s.,]\S{0,12})")
_AS_SUFFIX = re.compile(r"(.+)[_ /]([^_ /]+)")


def is_unit(text: str) -> bool:
    return _key(text) in _UNITS


def standard_unit(text: str) -> str | None:
    """The usual spelling of a known unit. An unknown one stays as it is."""
    text = text.strip().strip("[]()").strip()
    cased = _CASED_UNITS.get(unicodedata.normalize("NFKC", text))
    return cased or _UNITS.get(_key(text), text if text.strip("-") else None)


def split_unit(heading: str) -> tuple[str, str | None]:
    """`s1 [Ohms]` is s1 in ohm, while `s1 (top)` and `s[1]` are just names."""
    if (match := _IN_BRACKETS.fullmatch(heading)) and not match[2].isdigit():
        return match[1].strip() or heading, standard_unit(match[2])
    if (match := _IN_PARENTHESES.fullmatch(heading)) and is_unit(match[2]):
        return match[1].strip() or heading, standard_unit(match[2])
    return heading, None


def split_suffix(name: str) -> tuple[str, str | None]:
    """`time_ms` is time in ms. Not for channels, whose names may end in anything."""
    match = _AS_SUFFIX.fullmatch(name)
    if match and is_unit(match[2]):
        return match[1].strip(" _/,"), standard_unit(match[2])
    return name, None


def split_quantity(cell: str) -> tuple[str, str]:
    """`287 ppm` is 287 and ppm. The unit is empty unless it is a known one after a number."""
    match = _QUANTITY.fullmatch(cell.strip())
    is_quantity = match and (is_unit(match[2]) or match[2] in ("C", "F"))
    return (match[1], match[2]) if match and is_quantity else (cell, "")


def in_ppm(unit: str) -> tuple[float, str]:
    """The factor that turns a volume fraction into ppm, and the unit after it."""
    return (PPM_IN[unit], "ppm") if unit in PPM_IN else (1.0, unit)


def conversion(unit: str | None, into: str | None) -> float | None:
    """The factor between two standard units, or None if they do not measure the same thing."""
    if unit == into:
        return 1.0
    return next((s[unit] / s[into] for s in _SCALES if unit in s and into in s), None)


def is_fahrenheit(scale: str) -> bool:
    match = _TEMPERATURE_SCALE.search(scale)
    return match is not None and match[1] != "K"


def in_celsius(values: Floats, scale: str) -> Floats:
    """`scale` is the temperatures' unit or, if they have none, their name."""
    match = _TEMPERATURE_SCALE.search(scale)
    if match and match[1] == "K":
        return values - 273.15
    return (values - 32) / 1.8 if match else values


def _key(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().replace(" ", "").strip("[]().")
