"""The numbers that instruments write when they have no value."""

from collections.abc import Sequence

import numpy as np

from enose_daemon.files.cells import parse_number
from enose_daemon.files.columns import Column
from enose_daemon.files.table import Rows
from enose_daemon.types.data import Floats

_SCPI_NAN, _SCPI_OVERFLOW = 9.91e37, 9.9e37
_SENTINELS = (2.0**32 - 1, 2.0**31 - 1, -(2.0**31), -9999.0, -999.0, _SCPI_NAN)


def channel_values(rows: Rows, columns: Sequence[Column]) -> Floats:
    """NaN is a failed read, and an infinity is off the converter's scale."""
    values = rows.numbers(columns)
    told = (parse_number(text) for text in rows.table.options.missing)
    low, high = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
    for sentinel in (*_SENTINELS, *told):
        if sentinel is not None and low <= sentinel <= high:
            values[values == sentinel] = np.nan
    if max(-low, high) >= _SCPI_OVERFLOW:
        values[np.abs(values) == _SCPI_OVERFLOW] *= np.inf
    return values
