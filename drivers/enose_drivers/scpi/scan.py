"""The reply to `READ?`."""

from collections.abc import Sequence
from datetime import UTC, datetime

import numpy as np

from enose_drivers.block import Floats

_NO_READING = 9.8e37
_NOT_A_NUMBER = 9.905e37  # 9.9e37 is an overload, and 9.91e37 is SCPI's NaN


def parse_scan(reply: bytes, numbers: Sequence[int], stamped: bool) -> tuple[Floats, float | None]:
    """Ohms in the order of `numbers`, and the scanner's time if stamped. ValueError if damaged."""
    cells = np.array([float(cell) for cell in reply.split(b",")])
    # A stamped reading is its value, six fields of date and time, and its channel.
    table = cells.reshape(len(numbers), 8 if stamped else 1)
    if not reply.endswith(b"\n") or not np.isfinite(table).all():
        raise ValueError("not a whole scan")
    time = None
    if stamped:
        if table[:, 7].tolist() != sorted(numbers) or np.abs(table[0, 1:7]).max() > 9999:
            raise ValueError("not a scan of these channels")
        year, month, day, hour, minute = map(int, table[0, 1:6])
        time = datetime(year, month, day, hour, minute, tzinfo=UTC).timestamp() + table[0, 6]
    # The scanner answers in ascending order, whatever order was asked.
    ohms = table[np.argsort(np.argsort(numbers)), 0]
    sizes = np.abs(ohms)
    ohms[sizes >= _NO_READING] *= np.inf
    ohms[sizes > _NOT_A_NUMBER] = np.nan
    return ohms, time
