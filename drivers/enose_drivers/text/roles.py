"""What a column's name says about its role."""

import re
from typing import Literal

from enose_drivers.text.units import SECONDS_IN, split_suffix, standard_unit

Role = Literal[
    "channel", "ignore", "time", "date", "stage", "temperature", "humidity", "sensor", "step",
    "amount", "label", "id", "group", "age",
    "start", "end", "duration", "analyte", "concentration", "unit", "recording",
]  # fmt: skip

_NAMES: dict[Role, str] = {
    "time": "time t timestamp timestamps datetime dateandtime elapsed elapsedtime timeelapsed "
    "reltime relativetime seconds secs sec millis ms micros milliseconds minutes xvalue epoch "
    "realtimeclock timesincepoweron timestampsincepoweron "
    "hours unixtime uptime utc timeutc zeit uhrzeit zeitstempel temps tiempo tempo tijd waktu "
    "时间 время",
    "date": "date datum fecha",
    "stage": "stage phase",
    "sensor": "sensorindex sensorid sensoridx sensorname sensorno sensornr sensornumber entityid",
    "step": "stepindex gasindex gasidx heaterstep heaterindex heaterstepindex profilestep "
    "heaterprofilestep heaterprofilestepindex gasmeasindex",
    "id": "id sampleid",
    "group": "group",
    "age": "age",
    "label": "label class target category classname labelname labeltag odour odor smell",
    "start": "start starttime tstart timestart begin from onset",
    "end": "end endtime tend timeend stop stoptime to until",
    "duration": "duration dur dauer",
    "analyte": "analyte gas gasname gastype analytename chemical compound substance species",
    "concentration": "concentration conc amount dose ppm ppb",
    "unit": "unit units",
    "recording": "recording file filename path",
}
TIME_ROLES: tuple[Role, ...] = ("time", "start", "end", "duration")
LABEL_ROLES: tuple[Role, ...] = (
    "label",
    "analyte",
    "concentration",
    "unit",
    "amount",
    "group",
    "age",
)
_ROLES = {name: role for role, names in _NAMES.items() for name in names.split()}

_TEMPERATURE = re.compile(r"\w*temp[cf]?|tmp|\w*temperat\w+|tamb|suhu|温度")
_HUMIDITY = re.compile(r"rh|ah|hum[di]?|\w*humid\w*|humedad|\w*feucht(e|igkeit)|kelemba[bp]an|湿度")
# One of these words anywhere in a name marks housekeeping, and one of the names only by itself.
_HOUSEKEEPING_WORDS = re.compile(
    r"alt(itude)?|baro\w*|v?batt?(ery)?|checksum|comments?|counter|crc|dew(point)?|fan|flags?|"
    r"flow(rate)?|heater|idx|index|latitude|longitude|notes?|pres(s(ure)?)?|elevation|luftdruck|pump|remarks?|"
    r"alarm|enabled|error|heap|label|predict(ed|ion)|relay|valid|"
    r"rssi|seq(uence)?|setpoint|status|supply|therm(istor)?|unnamed|valves?|vcc|vdd|vref"
)
_HOUSEKEEPING_NAMES = re.compile(
    r"(row|line|frame|packet|record|scan|sample|cycle|step|run|trial|batch|session|replicate|"
    r"repeat|count|state|mode|event|marker|trigger|device|serial|entry|day)"
    r"(no|nr|num|number|count|id)?|no|nr|num|number|"
    r"ok|led|level0|year|month|hour|minute|second"
)
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+")


def keyword_role(name: str) -> Role | None:
    """The role of a column whose whole name is a known one, in any letter case."""
    return _ROLES.get(_squeezed(name)) or _ROLES.get(_squeezed(split_suffix(name)[0]))


def mentions_time(name: str) -> bool:
    return not {"time", "timestamp", "elapsed", "clock", "millis", "ts"}.isdisjoint(_words(name))


def time_unit_in(name: str) -> str | None:
    """As in `timeMs` and `Time in minutes`, but not in `Time (h:m:s)`."""
    if _squeezed(name).endswith("sincepoweron"):  # Bosch's name for milliseconds
        return "ms"
    units = [unit for word in _words(name) if (unit := standard_unit(word)) in SECONDS_IN]
    return units[0] if len(units) == 1 else None


def instrument_role(name: str, unit: str | None) -> Role | None:
    """Whether a column describes the instrument or the climate rather than a gas sensor."""
    words = _words(name)
    if any(map(_HOUSEKEEPING_WORDS.fullmatch, words)) or unit in ("Pa", "hPa", "kPa"):
        return "ignore"
    if any(map(_TEMPERATURE.fullmatch, words)) or unit in ("degC", "degF"):
        return "temperature"
    if re.match(r"Rh(?![a-z]).*[A-Z][a-z]?O", name):  # an oxide doped with rhodium
        return None
    if any(map(_HUMIDITY.fullmatch, words)) or unit == "%RH" or _squeezed(name) == "rh":
        return "humidity"
    if len(words) > 1 and (words[0] == "is" or words[-1] in ("id", "mode")):
        return "ignore"
    # NO is nitric oxide, and No. is a row's number.
    if name != "NO" and _HOUSEKEEPING_NAMES.fullmatch(_squeezed(name)):
        return "ignore"
    return None


def climate_role(name: str) -> Role | None:
    """The role of a name that can mean nothing but temperature or humidity. Rh is rhodium."""
    if re.fullmatch(r"temp(erature)?[cf]?", _squeezed(name)):
        return "temperature"
    is_humidity = name != "Rh" and re.fullmatch(
        r"rh|hum[di]?|(relative)?humid(ity)?", _squeezed(name)
    )
    return "humidity" if is_humidity else None


def _words(name: str) -> list[str]:
    return [word.casefold() for word in _WORDS.findall(name)]


def _squeezed(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())
