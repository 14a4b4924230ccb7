"""What the monitor and a worker say to each other: one packed map a message.

worker                          monitor
`ready`, each idle second       `welcome` the first time and then `wait`; or `refused`: `error`
                                `solve`: `id`, the `model`'s hash, `patterns`
`fetch`, for a model it lacks   `model`: `model`, `data`; then the `solve` again
`solved`: `id`, `results`; or `failed`: `id`, `error`
"""

import hashlib
from typing import Any

from enose_daemon.types.data import pack, unpack
from enose_daemon.types.model import Model

VERSION = 1
READY_SECONDS = 1.0


class PackedModel:
    """A model as a worker fetches it."""

    def __init__(self, model: Model) -> None:
        self.channels, self.calibrated_at = model.channels, model.calibrated_at
        self.data = pack(model)
        self.hash = hashlib.sha256(self.data).hexdigest()[:16]


def encode(kind: str, **fields: object) -> bytes:
    return pack({"v": VERSION, "kind": kind, **fields})


def decode(raw: bytes) -> dict[str, Any]:
    """Raises ValueError."""
    message = unpack(raw)
    if not isinstance(message, dict) or "kind" not in message:
        raise ValueError("not a worker's message")
    if message.get("v") != VERSION:
        raise ValueError(f"the other side does not speak version {VERSION}. Run the same enose")
    return message
