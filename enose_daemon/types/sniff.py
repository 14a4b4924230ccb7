"""How a whole sniff becomes one pattern."""

from typing import Literal

from enose_daemon.types.data import Record


class SniffSettings(Record):
    kind: Literal["sniff"] = "sniff"
