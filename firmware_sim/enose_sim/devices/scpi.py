"""Scanners with 20-channel cards: a Keysight 34972A or 34970A, and a Keithley 2700."""

import re
from datetime import datetime, timedelta
from typing import Any, ClassVar

from enose_sim.chamber import Chamber
from enose_sim.devices.firmware import Firmware
from enose_sim.gases import Floats
from enose_sim.wires import Tcp

_INPUTS = [100 * slot + number for slot in (1, 2, 3) for number in range(1, 21)]
_CLOCK_AT_BOOT = datetime(2000, 1, 1)
_OVERLOAD = 9.9e37
_INPUT_BUFFER = 128
_DEVICE_CLEAR = b"\x03"
_SLACK = 10.0  # wall seconds that a fast emulator waits for a busy host, before it skips scans


class Scanner(Firmware):
    """A 34972A on its LAN socket. The films are on the first inputs; the others are open."""

    default_channels = tuple(f"ch{number}" for number in _INPUTS[:16])
    default_period = 1.0
    has_socket: ClassVar[bool] = True
    maker_and_model = "Agilent Technologies,34972A"
    _accepted: ClassVar[tuple[str, ...]] = ("SENS:RES:NPLC", "FORM:READ:TIME:TYPE", "SYST:REM")

    def __init__(self, chamber: Chamber, port: int | None = None) -> None:
        super().__init__(chamber, port or 0 if self.has_socket else None)

    @property
    def address(self) -> str:
        if isinstance(self.wire, Tcp):
            return f"TCPIP::127.0.0.1::{self.wire.port}::SOCKET"
        return f"ASRL{self.wire.address}::INSTR"

    @property
    def serial_number(self) -> str:
        return f"MY4400000{1 + self._was_impostor}"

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
        readings = [(number, films.get(number, _OVERLOAD)) for number in self._scan]
        clock = _CLOCK_AT_BOOT + timedelta(seconds=sample.times[0] - self.zero * chamber.period)
        self._reply(
            ",".join(
                self._format(ohms if ohms <= 1.2 * self._range else _OVERLOAD, number, clock)
                for number, ohms in readings
            )
        )

    def _format(self, ohms: float, number: int, clock: datetime) -> str:
        cells = [f"{ohms:+.8E}"]
        if "FORM:READ:TIME" in self._formats:
            cells.append(f"{clock:%Y,%m,%d,%H,%M,%S.%f}"[:-3])
        if "FORM:READ:CHAN" in self._formats:
            cells.append(str(number))
        return ",".join(cells)

    def _execute(self, header: str, arguments: str) -> None:
        match header:
            case "*IDN?":
                self._reply(f"{self.maker_and_model},{self.serial_number},13-2-2")
            case "SYST:ERR?":
                self._reply(self._errors.pop(0) if self._errors else '+0,"No error"')
            case "*RST" | "*CLS":
                self.boot()
            case "READ?" if self._scan:
                self.chamber.start()
                self._asked = True
            case "READ?":
                self._errors.append('+113,"Channel list: empty scan list"')
            case "ABOR":
                pass
            case _ if not (self._configure(header, arguments) or header in self._accepted):
                self._errors.append('-113,"Undefined header"')

    def _configure(self, header: str, arguments: str) -> bool:
        """Obey a command of this model's own, and say whether it was one."""
        match header:
            case "CONF:RES":
                self._range, self._scan = float(arguments.split(",")[0]), _listed(arguments)
            case "ROUT:SCAN":
                self._scan = _listed(arguments)
            case "FORM:READ:TIME" | "FORM:READ:CHAN":
                self._formats.add(header)
            case _:
                return False
        return True

    def _reply(self, text: str) -> None:
        self.send(text.encode() + b"\n")


class SerialScanner(Scanner):
    """A 34970A on RS-232, with its flow control turned off, which is the hardest case.

    The instrument cannot see the port being opened, so a late reply reaches the next session.
    """

    has_socket = False
    baud = 57600
    maker_and_model = "HEWLETT-PACKARD,34970A"
    _unanswered = 0  # characters since the last reply

    @property
    def serial_number(self) -> str:
        return "0"

    @property
    def table(self) -> dict[str, Any]:
        return super().table | {"baud": self.baud, "flow_control": "none"}

    def greet(self) -> None:
        pass

    def obey(self, command: bytes) -> None:
        if _DEVICE_CLEAR in command:
            command = command.rpartition(_DEVICE_CLEAR)[2]
            self._unanswered, self._held_until = 0, 0.0
            super().greet()
        self._unanswered += len(command) + 1
        if self._unanswered > _INPUT_BUFFER:
            self._errors.append('+521,"Communications: input buffer overflow"')
            self._unanswered = 0
        else:
            super().obey(command)

    def _reply(self, text: str) -> None:
        self._unanswered = 0
        super()._reply(text + "\r")


class KeithleyScanner(Scanner):
    """A 2700 with 7700 cards, behind a bridge from a socket.

    After a reset every channel measures volts, and `READ?` takes one reading, with its unit.
    """

    maker_and_model = "KEITHLEY INSTRUMENTS INC.,MODEL 2700"
    _accepted = ("INIT:CONT", "TRIG:SOUR", "TRIG:COUN", "ROUT:SCAN:TSO", "SENS:RES:NPLC")
    _buffer_in_use = True  # from the front panel; a reset does not clear it

    def boot(self) -> None:
        super().boot()
        self._resistances: set[int] = set()
        self._list: list[int] = []
        self._count = 1
        self._formats = {"READ", "UNIT"}

    def _configure(self, header: str, arguments: str) -> bool:
        match header:
            case "TRAC:CLE":
                self._buffer_in_use = False
            case "SENS:FUNC" if arguments.startswith("'RES'"):
                self._resistances.update(_listed(arguments))
            case "SENS:RES:RANG":
                self._range = float(arguments.split(",")[0])
            case "FORM:ELEM":
                self._formats = set(arguments.split(","))
            case "SAMP:COUN":
                self._count = int(arguments)
            case "ROUT:SCAN":
                self._list = _listed(arguments)
            case "ROUT:SCAN:LSEL" if self._buffer_in_use and self._count > 1:
                self._errors.append('-225,"Out of memory"')
            case "ROUT:SCAN:LSEL":
                self._scan = (self._list * self._count)[: self._count]
            case _:
                return False
        return True

    def _format(self, ohms: float, number: int, clock: datetime) -> str:
        value, unit = (ohms, "OHM") if number in self._resistances else (0.0, "VDC")
        reading = f"{value:+.8E}{unit if 'UNIT' in self._formats else ''}"
        return f"{reading},{number}" if "CHAN" in self._formats else reading


def _listed(arguments: str) -> list[int]:
    """A channel list, ascending as the instrument keeps it. ValueError if a card lacks one."""
    numbers: set[int] = set()
    for first, last in re.findall(r"(\d+)(?::(\d+))?", arguments.partition("(@")[2]):
        numbers.update(_INPUTS[_INPUTS.index(int(first)) : _INPUTS.index(int(last or first)) + 1])
    return sorted(numbers)
