"""Raw samples in MCAP: one topic, and one msgpack message for each block."""

import json
import logging
import struct
import time
from collections.abc import Iterator
from dataclasses import asdict, fields
from pathlib import Path
from typing import BinaryIO, Self

from mcap.exceptions import EndOfFile, InvalidMagic, McapError
from mcap.records import Channel, McapRecord, Message
from mcap.stream_reader import StreamReader
from mcap.writer import IndexType, Writer
from zstandard import ZstdError

from enose_daemon.types.data import pack, unpack
from enose_daemon.types.errors import InputError, explaining
from enose_drivers.block import Block
from enose_drivers.contract import DeviceInfo

VERSION = 1
SIGNATURE = b"\x89MCAP0\r\n"
TOPIC = "enose/samples"
MAX_RECORD_BYTES = 2**28

log = logging.getLogger(__name__)


class McapWriter:
    """Writes a new file. Whatever was flushed can be read, however the process ends.

    Every method raises OSError when the disk fails, and an existing file is never replaced.
    """

    def __init__(self, path: Path, info: DeviceInfo) -> None:
        self.path = path
        self._file = path.open("xb")
        self._writer = Writer(self._file, index_types=IndexType.CHUNK)
        self._writer.start()
        metadata = {"version": str(VERSION), "device": json.dumps(asdict(info))}
        self._channel = self._writer.register_channel(TOPIC, "msgpack", 0, metadata)

    @property
    def size(self) -> int:
        """Bytes so far. Up to a megabyte of samples waits in memory for the next flush."""
        return self._file.tell()

    def write(self, block: Block) -> None:
        now = time.time_ns()
        data = pack({field.name: getattr(block, field.name) for field in fields(block)})
        self._writer.add_message(self._channel, now, data, now)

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
    with explaining(path), path.open("rb") as file:
        for record in _records(file, path):
            if isinstance(record, Channel):
                return _device_info(record, path)
    return None


def read_blocks(path: Path) -> Iterator[Block]:
    """The blocks as they were written, up to the end of the file or the place it was cut."""
    with explaining(path), path.open("rb") as file:
        for record in _records(file, path):
            if isinstance(record, Message):
                yield Block(**unpack(record.data))


def _records(file: BinaryIO, path: Path) -> Iterator[McapRecord]:
    reader = StreamReader(file, validate_crcs=True, record_size_limit=MAX_RECORD_BYTES)
    try:
        yield from reader.records
    except (McapError, ZstdError, struct.error, ValueError, OverflowError, MemoryError) as error:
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
