"""Raw samples in MCAP: one topic, and one message for each block.

Messages have ROS 1's encoding, which Foxglove plots. Unlike JSON it holds NaN and infinities, and
an array is just its length and its bytes. Version 1 had a msgpack map of the block's fields.
"""

import io
import json
import logging
import re
import struct
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Self

import numpy as np
from mcap.exceptions import EndOfFile, InvalidMagic, McapError
from mcap.records import Channel, Chunk, McapRecord, Message
from mcap.stream_reader import StreamReader, breakup_chunk
from mcap.writer import Writer
from zstandard import ZstdError, frame_content_size

from enose_daemon.types.data import unpack
from enose_daemon.types.errors import InputError, explaining
from enose_drivers.block import Block
from enose_drivers.contract import DeviceInfo

VERSION = 2
SIGNATURE = b"\x89MCAP0\r\n"
TOPIC = "enose/samples"
MAX_RECORD_BYTES = 2**28
# The message's arrays, in order, before its `values`. One that the block lacks is empty.
_ARRAYS = {"times": "float64", "temperature": "float64", "humidity": "float64", "stages": "uint8"}
_LENGTH = struct.Struct("<I")

log = logging.getLogger(__name__)


class McapWriter:
    """Writes a new file. Whatever was flushed can be read, however the process ends.

    Every method raises OSError when the disk fails, and an existing file is never replaced.
    """

    def __init__(self, path: Path, info: DeviceInfo) -> None:
        self.path = path
        self._file = path.open("xb")
        self._writer = Writer(self._file)
        self._writer.start()
        metadata = {"version": str(VERSION), "device": json.dumps(asdict(info))}
        schema = self._writer.register_schema("enose/Samples", "ros1msg", _schema(info.channels))
        self._channel = self._writer.register_channel(TOPIC, "ros1", schema, metadata)

    @property
    def size(self) -> int:
        """Bytes so far. Up to a megabyte of samples waits in memory for the next flush."""
        return self._file.tell()

    def write(self, block: Block) -> None:
        now = time.time_ns()
        self._writer.add_message(self._channel, now, _encode(block), now)

    def flush(self) -> None:
        """Hand everything to the operating system, as one compressed and checksummed chunk."""
        self._writer.flush()

    def close(self) -> None:
        if not self._file.closed:
            with self._file:
                self._writer.finish()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def read_device_info(path: Path) -> DeviceInfo | None:
    """The device that was recorded, or None if the file ends before it says."""
    with explaining(path), _BoundedFile(path) as file:
        for record in _records(file, path):
            if isinstance(record, Channel):
                return _device_info(record, path)
    return None


def read_blocks(path: Path) -> Iterator[Block]:
    """The blocks as they were written, up to the end of the file or the place it was cut."""
    with explaining(path), _BoundedFile(path) as file:
        encoding = None
        for record in _records(file, path):
            if isinstance(record, Channel):
                encoding = record.message_encoding
            elif isinstance(record, Message):
                yield _decode(record.data) if encoding == "ros1" else Block(**unpack(record.data))


def _schema(channels: Sequence[str]) -> bytes:
    """Describe the message. Its fields need plain names, so the true ones are in the metadata."""
    fields: dict[str, None] = {}
    for channel in channels:
        field = re.sub(r"\W", "_", channel, flags=re.ASCII)
        field = field if field[:1].isalpha() else f"channel_{field}"
        while field in fields:
            field += "_"
        fields[field] = None
    lines = [f"{kind}[] {name}" for name, kind in _ARRAYS.items()]
    lines += ["enose/Channels values", "=" * 80, "MSG: enose/Channels"]
    return "\n".join([*lines, *(f"float64[] {field}" for field in fields), ""]).encode()


def _channel_layout(rows: int) -> np.dtype[np.void]:
    return np.dtype([("length", "<u4"), ("values", "<f8", (rows,))])


def _encode(block: Block) -> bytes:
    parts = []
    for name, kind in _ARRAYS.items():
        array = np.asarray(() if (given := getattr(block, name)) is None else given, kind)
        parts += [_LENGTH.pack(len(array)), array.tobytes()]
    channels = np.empty(block.values.shape[1], _channel_layout(len(block)))
    channels["length"], channels["values"] = len(block), block.values.T
    return b"".join([*parts, channels.data])


def _decode(data: bytes) -> Block:
    arrays, place = {}, 0
    for name, kind in _ARRAYS.items():
        [length] = _LENGTH.unpack_from(data, place)
        place += _LENGTH.size
        if length or name == "times":
            arrays[name] = np.frombuffer(data, kind, length, place).copy()
            place += arrays[name].nbytes
    channels = np.frombuffer(data, _channel_layout(len(arrays["times"])), offset=place)
    return Block(values=channels["values"].T.copy(), **arrays)


class _BoundedFile(io.BufferedReader):
    """The library believes the lengths within a record, and a damaged one can be terabytes."""

    def __init__(self, path: Path) -> None:
        super().__init__(io.FileIO(path))

    def read(self, size: int | None = -1) -> bytes:
        return super().read(_bounded(size or 0))


def _bounded(size: int) -> int:
    if size > MAX_RECORD_BYTES:
        raise ValueError("a length is damaged")
    return size


def _records(file: _BoundedFile, path: Path) -> Iterator[McapRecord]:
    reader = StreamReader(
        file, emit_chunks=True, validate_crcs=True, record_size_limit=MAX_RECORD_BYTES
    )
    try:
        for record in reader.records:
            if isinstance(record, Chunk):
                _bounded(record.uncompressed_size)
                _bounded(frame_content_size(record.data) if record.compression == "zstd" else 0)
                yield from breakup_chunk(record, validate_crc=True)
            else:
                yield record
    except (McapError, ZstdError, struct.error, ValueError, OverflowError) as error:
        place = file.tell()
        if isinstance(error, InvalidMagic) and place <= len(SIGNATURE):
            raise InputError(f"{path}: not an MCAP file") from error
        # A crash leaves a last record that is cut short, and nothing after it.
        if file.read(1) and not isinstance(error, EndOfFile):
            log.warning("%s: damaged before byte %d; the samples after it are lost", path, place)


def _device_info(channel: Channel, path: Path) -> DeviceInfo:
    if channel.topic != TOPIC:
        raise InputError(f"{path}: another program's MCAP file, with the topic {channel.topic!r}")
    version = int(channel.metadata["version"])
    if version > VERSION:
        raise InputError(
            f"{path}: the recording's format is version {version}, and this enose reads "
            f"up to version {VERSION}. Upgrade enose"
        )
    device = json.loads(channel.metadata["device"])
    return DeviceInfo(**device | {"channels": tuple(device["channels"])})
