"""Plain data: arrays, validated records, and their bytes."""

from typing import Any

import msgpack
import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

_ARRAY_CODE = 1


class Record(BaseModel):
    """An immutable, validated record whose fields may be arrays."""

    model_config = ConfigDict(extra="forbid", frozen=True, arbitrary_types_allowed=True)


def pack(data: object) -> bytes:
    """Maps, lists, scalars, arrays and records as msgpack."""
    return msgpack.packb(data, default=_encode)


def unpack(raw: bytes) -> Any:
    """The inverse of `pack`, with records as maps. Damaged bytes raise ValueError."""
    try:
        return msgpack.unpackb(raw, ext_hook=_decode)
    except TypeError as error:
        raise ValueError(f"damaged data: {error}") from error


def _encode(value: object) -> object:
    if isinstance(value, np.ndarray):
        parts = (value.dtype.str, value.shape, value.tobytes())
        return msgpack.ExtType(_ARRAY_CODE, msgpack.packb(parts))
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, BaseModel):
        return dict(value)
    raise TypeError(f"{type(value).__name__} is not plain data")


def _decode(_code: int, raw: bytes) -> NDArray[Any]:
    dtype, shape, data = msgpack.unpackb(raw)
    return np.frombuffer(data, dtype).reshape(shape).copy()
