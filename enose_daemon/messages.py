"""The wire between a daemon and its clients. docs/messages.md describes every field."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgpack

VERSION = 1
DEFAULT_PUBLISH = "tcp://127.0.0.1:5556"
DEFAULT_CONTROL = "tcp://127.0.0.1:5557"

# A flat map. In a program it holds its `topic`, which travels in a frame of its own.
Message = dict[str, Any]


def envelope(topic: str, instrument: str, time: float, fields: Mapping[str, Any]) -> Message:
    """`time` is UTC seconds since the epoch."""
    return {"topic": topic, "v": VERSION, "instrument": instrument, "time": time, **fields}


def encode(message: Message) -> list[bytes]:
    """The two frames to publish."""
    body = {key: value for key, value in message.items() if key != "topic"}
    return [message["topic"].encode(), msgpack.packb(body)]


def decode(frames: Sequence[bytes]) -> Message:
    """The inverse of `encode`. Anything else raises ValueError."""
    if len(frames) != 2:
        raise ValueError(f"a message has two frames, not {len(frames)}")
    message = {"topic": frames[0].decode(), **decode_map(frames[1])}
    if not {"instrument", "time"} <= message.keys():
        raise ValueError("the message is not from an enose daemon")
    return message


def encode_map(fields: Mapping[str, Any]) -> bytes:
    """A request or a reply on the control socket."""
    return msgpack.packb({"v": VERSION, **fields})


def decode_map(raw: bytes) -> dict[str, Any]:
    """A map of a version that we know. Anything else raises ValueError."""
    try:
        fields = msgpack.unpackb(raw)
    except (ValueError, TypeError) as error:
        raise ValueError("the message is not msgpack") from error
    if not isinstance(fields, dict):
        raise ValueError("the message is not a map")
    if (version := fields.get("v", VERSION)) != VERSION:
        raise ValueError(f"the message has version {version!r:.20}; this enose speaks {VERSION}")
    return fields
