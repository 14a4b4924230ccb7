import tracemalloc

import numpy as np
import pytest
from mcap.reader import make_reader
from mcap_ros1.decoder import DecoderFactory

from enose_daemon.files import mcap
from enose_daemon.files.mcap import McapWriter, read_blocks
from enose_daemon.files.recording import open_recording
from enose_daemon.types.errors import InputError
from enose_drivers.block import Block
from enose_drivers.contract import DeviceInfo

DEVICE = DeviceInfo("unit 7", ("a", "b"), "ohm", 1.0)


def block(start):
    times = start + np.arange(3.0)
    values = np.array([[1 / 3, np.nan], [np.inf, 2], [3, 4]])
    return Block(times, values, np.array([0, 1, 2], dtype=np.uint8), times / 10)


def record(path, starts, device=DEVICE):
    """The file's size after each block."""
    sizes = []
    with McapWriter(path, device) as writer:
        for start in starts:
            writer.write(block(start))
            writer.flush()
            sizes.append(writer.size)
    return sizes


def test_samples_come_back_exactly(tmp_path):
    record(path := tmp_path / "a.mcap", [0])
    recording = open_recording(path)
    assert (recording.channels, recording.unit, recording.device) == (("a", "b"), "ohm", "unit 7")
    for field in ("times", "values", "stages", "temperature", "humidity"):
        np.testing.assert_array_equal(getattr(recording.read(), field), getattr(block(0), field))


def test_the_formats_own_decoder_reads_each_channel_and_every_chunk_is_indexed(tmp_path):
    record(path := tmp_path / "a.mcap", [0, 3], DeviceInfo("unit 7", ("MQ-2", "2 µ")))
    with path.open("rb") as file:
        reader = make_reader(file, decoder_factories=[DecoderFactory()])
        _, last = (each.decoded_message for each in reader.iter_decoded_messages())
        chunks = reader.get_summary().chunk_indexes
    assert (last.times, list(last.stages), last.humidity) == ((3, 4, 5), [0, 1, 2], ())
    np.testing.assert_equal([last.values.MQ_2, last.values.channel_2__], block(3).values.T)
    # MCAP's JavaScript reader, which Foxglove uses, refuses a chunk with no message index.
    assert [len(chunk.message_index_offsets) for chunk in chunks] == [1, 1]


def test_names_that_differ_only_in_punctuation_stay_apart(tmp_path):
    record(path := tmp_path / "a.mcap", [0], DeviceInfo("unit 7", ("a-b", "a.b")))
    assert open_recording(path).channels == ("a-b", "a.b")
    with path.open("rb") as file:
        [schema] = make_reader(file).get_summary().schemas.values()
    assert schema.data.endswith(b"float64[] a_b\nfloat64[] a_b_\n")


def test_a_file_cut_anywhere_gives_all_that_was_flushed(tmp_path):
    sizes = record(path := tmp_path / "a.mcap", [0, 3, 6])
    whole = path.read_bytes()
    for cut in range(len(whole)):
        path.write_bytes(whole[:cut])
        flushed = sum(size <= cut for size in sizes)
        # A cut in the index that follows a block spares that block.
        assert len(list(read_blocks(path))) in (flushed, flushed + 1)


def test_damage_never_gives_a_wrong_sample_or_takes_the_memory(tmp_path, caplog):
    sizes = record(path := tmp_path / "a.mcap", [0, 3, 6])
    whole = path.read_bytes()
    tracemalloc.start()
    for place in range(sizes[0], sizes[1]):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        for found in read_blocks(path):
            np.testing.assert_array_equal(found.values, block(0).values)
            assert found.times[0] in (0, 3, 6)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert "damaged" in caplog.text
    assert peak < mcap.MAX_RECORD_BYTES  # a damaged length can ask for terabytes


def test_a_folder_of_rotated_files_is_one_recording(tmp_path):
    record(tmp_path / "raw-9.mcap", [0, 3])
    record(tmp_path / "raw-10.mcap", [6])
    (tmp_path / "raw-11.mcap").touch()
    assert open_recording(tmp_path).read().times.tolist() == list(range(9))
    record(tmp_path / "raw-12.mcap", [9], DeviceInfo("other", ("x", "y")))
    with pytest.raises(InputError, match=r"raw-12\.mcap: its channels differ"):
        open_recording(tmp_path)


def test_a_newer_format_is_refused_by_name(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(mcap, "VERSION", 3)
        record(tmp_path / "a.mcap", [0])
    with pytest.raises(InputError, match="version 3"):
        open_recording(tmp_path / "a.mcap")
