"""The forward engine's parameters: how each channel answers each gas, and with what noise."""

from typing import Literal

from enose_daemon.types.data import Record


class ForwardEngine(Record):
    kind: Literal["forward"] = "forward"
