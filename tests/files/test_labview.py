import numpy as np
import pytest
from nptdms import ChannelObject, TdmsWriter

from enose_daemon.files.options import ReadOptions
from enose_daemon.files.recording import open_recording
from enose_daemon.types.errors import InputError

START = "LabVIEW Measurement|\nWriter_Version|2\nSeparator|Tab\n***End_of_Header***|\n|\n"


def segment(names, *rows, units="Volts|Volts", time="08:00:00,25"):
    header = f"Channels|2||\nDate|2026/01/05|\nTime|{time}|\nY_Unit_Label|{units}|\n"
    header += "X0|0,0E+0|0,0E+0|\nDelta_X|5,0E-1|5,0E-1|\n***End_of_Header***|||\n"
    return header + "\n".join([names, *rows, ""])


@pytest.fixture
def lvm(saved):
    def read(*segments):
        text = (START + "|\n".join(segments)).replace("|", "\t")
        return open_recording(saved(text.encode("latin-1"), "run.lvm"))

    return read


def test_times_come_from_the_step_and_each_segments_clock(lvm):
    names = "X_Value|left|right|Comment"
    recording = lvm(
        segment(names, "|1,250|2,500", "|1,300|2,600"),
        segment(names, "|1,350|2,700", time="08:00:02,25"),
    )
    block = recording.read()
    assert (recording.channels, recording.unit) == (("left", "right"), "V")
    assert block.times.tolist() == [0, 0.5, 2]
    assert block.values.tolist() == [[1.25, 2.5], [1.3, 2.6], [1.35, 2.7]]


def test_a_time_column_for_each_channel(lvm):
    rows = ("0.0|-1.5|0.0|7", "0.3|-1.6|0.3|8")
    block = lvm(segment("X_Value|a|X_Value|b|Comment", *rows, units="V||V")).read()
    assert (block.times.tolist(), block.values.tolist()) == ([0, 0.3], [[-1.5, 7], [-1.6, 8]])


def test_comments_and_latin_1(lvm):
    rows = ("0.0|1.5|21.5|valve open", "0.7|1.6|21.6")
    recording = lvm(segment("X_Value|Sensör (mV)|Ofen (°C)|Comment", *rows, units="mV|°C"))
    assert (recording.channels, recording.unit) == (("Sensör",), "mV")
    assert recording.read().temperature.tolist() == [21.5, 21.6]


def test_tdms_waveforms_in_several_segments(tmp_path):
    values = np.random.default_rng(0).normal(size=(300_000, 2))
    properties = {"wf_increment": 0.001, "wf_start_offset": 2.0, "unit_string": "Volts"}
    with TdmsWriter(tmp_path / "run.tdms") as writer:
        for part in np.array_split(values, 3):
            pairs = zip("ab", part.T, strict=True)
            writer.write_segment([ChannelObject("g", n, v.copy(), properties) for n, v in pairs])
    recording = open_recording(tmp_path / "run.tdms")
    block = recording.read()
    assert (recording.channels, recording.unit) == (("a", "b"), "V")
    np.testing.assert_array_equal(block.values, values)
    np.testing.assert_allclose(block.times, 2 + 0.001 * np.arange(len(values)))


def test_tdms_with_timestamps_and_two_groups(tmp_path):
    stamps = np.array(["1970-01-02T00:00:00", "1970-01-02T00:00:01.5"], dtype="datetime64[us]")
    with TdmsWriter(path := tmp_path / "run.tdms") as writer:
        writer.write_segment(
            [
                ChannelObject("array", "Time", stamps),
                ChannelObject("array", "s1", np.array([3, 4], dtype=np.int16)),
                ChannelObject("setup", "gain", np.array([1.0])),
            ]
        )
    with pytest.raises(InputError, match="--sheet: array, setup"):
        open_recording(path)
    block = open_recording(path, ReadOptions(sheet="array")).read()
    assert (block.times.tolist(), block.values.tolist()) == ([86_400, 86_401.5], [[3], [4]])
