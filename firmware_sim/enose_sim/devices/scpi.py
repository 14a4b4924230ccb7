"""A Keysight 34970A on a socket, with 20-channel cards in its three slots."""

import re
from datetime import datetime, timedelta
from typing import Any

from enose_sim.chamber import Chamber
from enose_sim.devices.firmware import Firmware
from enose_sim.gases import Floats
from enose_sim.wires import Tcp

_INPUTS = [100 * slot + number for slot in (1, 2, 3) for number in range(1, 21)]
_CLOCK_AT_BOOT = datetime(2000, 1, 1)
_OVERLOAD = 9.9e37
_SLACK = 10.0  # wall seconds that a fast emulator waits for a busy host, before it skips scans


class Scanner(Firmware):
    """The films are on the first inputs; the others are open."""

    default_channels = tuple(f"ch{number}" for number in _INPUTS[:16])
    default_period = 1.0

    def __init__(self, chamber: Chamber, port: int | None = None) -> None:
        self.maker_and_model = "Keysight Technologies,34970A"
        super().__init__(chamber, port or 0)

    @property
    def address(self) -> str:
        assert isinstance(self.wire, Tcp)
        return f"TCPIP::127.0.0.1::{self.wire.port}::SOCKET"

    @property
    def table(self) -> dict[str, Any]:
        used = _INPUTS[: len(self.channels)]
        cards = [used[first : first + 20] for first in range(0, len(used), 20)]
        return {
            "driver": "scpi",
            "resource": self.address,
            "inputs": ",".join(f"{card[0]}:{card[-1]}" for card in cards),
            "channels": list(self.channels),
            "interval": 0,
            "timestamps": True,
        }

    def digitise(self, ohms: Floats) -> Floats:
        return ohms.round(2)

    def boot(self) -> None:
        self._errors: list[str] = []
        self._scan: list[int] = []
        self._formats: set[str] = set()
        self._range = 1e8
        self._asked = False
        self._was_impostor = "impostor" in self._active

    def greet(self) -> None:
        self._asked, self._held = False, b""
        self.chamber.skip(self.chamber.due)

    def obey(self, command: bytes) -> None:
        if self._was_impostor != ("impostor" in self._active):
            self.boot()
        for part in command.decode("ascii", "replace").upper().split(";"):
            header, _, arguments = part.strip().partition(" ")
            try:
                self._execute(header, arguments)
            except ValueError:
                self._errors.append('+112,"Channel list: channel number out of range"')

    def work(self) -> None:
        chamber = self.chamber
        slack = _SLACK * chamber.speed / chamber.period if chamber.speed > 1 else 1
        chamber.skip(chamber.due - max(1, round(slack)))
        if not self._asked or chamber.due <= 0:
            return
        self._asked = False
        sample = chamber.take(1)
        films = dict(zip(_INPUTS, self.digitise(sample.values[0]), strict=False))
        clock = _CLOCK_AT_BOOT + timedelta(seconds=sample.times[0] - self.zero * chamber.period)
        cells = []
        for number in self._scan:
            ohms = films.get(number, _OVERLOAD)
            cells.append(f"{ohms if ohms <= 1.2 * self._range else _OVERLOAD:+.8E}")
            if "FORM:READ:TIME" in self._formats:
                cells.append(f"{clock:%Y,%m,%d,%H,%M,%S.%f}"[:-3])
            if "FORM:READ:CHAN" in self._formats:
                cells.append(str(number))
        self._reply(",".join(cells))

    def _execute(self, header: str, arguments: str) -> None:
        match header:
            case "*IDN?":
                self._reply(f"{self.maker_and_model},MY4400000{1 + self._was_impostor},13-2-2")
            case "SYST:ERR?":
                self._reply(self._errors.pop(0) if self._errors else '+0,"No error"')
            case "*RST" | "*CLS":
                self.boot()
            case "CONF:RES":
                self._range, self._scan = float(arguments.split(",")[0]), _listed(arguments)
            case "ROUT:SCAN":
                self._scan = _listed(arguments)
            case "FORM:READ:TIME" | "FORM:READ:CHAN":
                self._formats.add(header)
            case "READ?" if self._scan:
                self.chamber.start()
                self._asked = True
            case "READ?":
                self._errors.append('+113,"Channel list: empty scan list"')
            case other if other not in ("ABOR", "SENS:RES:NPLC", "FORM:READ:TIME:TYPE"):
                self._errors.append('-113,"Undefined header"')

    def _reply(self, text: str) -> None:
        self.send(text.encode() + b"\n")


def _listed(arguments: str) -> list[int]:
    """A channel list, ascending as the instrument keeps it. ValueError if a card lacks one."""
    numbers: set[int] = set()
    for first, last in re.findall(r"(\d+)(?::(\d+))?", arguments.partition("(@")[2]):
        numbers.update(_INPUTS[_INPUTS.index(int(first)) : _INPUTS.index(int(last or first)) + 1])
    return sorted(numbers)
