import ctypes.util
import socket
import sys
import time
from itertools import groupby

import grpc
import nidaqmx
import numpy as np
import pytest

from enose_drivers.block import Stage
from enose_drivers.contract import DeviceError
from enose_drivers.nidaq.settings import Divider
from enose_drivers.notices import Lost
from enose_drivers.survey import survey
from enose_sim import FilmArray, Release
from enose_sim.devices.nidaq import LoadingCard
from enose_sim.serving import serve
from tests.drivers.rig import connected, make_driver, rigged, rigged_model


def test_the_divider_gives_ohms_and_an_open_film_is_infinite():
    divider = Divider(series_ohms=(10e3, 20e3), excitation=5, bias=2, gain=10)
    volts = np.array([[5.0, -10.0], [30.0, 31.0]])
    np.testing.assert_allclose(divider.ohms(volts), [[10e3, 5e3], [np.inf, np.inf]])


def test_with_no_divider_or_names_it_gives_volts_under_the_inputs_names():
    with rigged("nidaq", inputs="Dev1/ai3,Dev1/ai1", channels=[], divider=None, valves=None) as rig:
        rig.take()
    assert (rig.connection.info.channels, rig.connection.info.unit) == (("ai3", "ai1"), "V")
    ohms, series = rig.emulator.array.clean_air(rig.times), rig.emulator.series_ohms
    volts = 10 * (10 * ohms / (ohms + series) - 5)
    np.testing.assert_allclose(rig.values, volts[:, [3, 1]], atol=2e-4)
    assert rig.blocks[0].stages is None


def test_the_valves_cycle_and_each_sample_carries_the_stage_that_it_was_taken_in():
    array = FilmArray(4, time_constant=1e-3, drift=0, humidity=0, temperature=0)
    vial = [Release(0, 1e9, {"ethanol": 100})]
    with (
        serve("nidaq", array, releases=vial, speed=20) as emulator,
        connected(emulator.table, cycle={"reference": 3, "sample": 4, "purge": 5}) as rig,
    ):
        rig.take()
        whole_sniff = bytes([Stage.REFERENCE, Stage.SAMPLE, Stage.PURGE])
        rig.until(lambda: whole_sniff in bytes(stage for stage, _ in groupby(rig.column("stages"))))
    stages = rig.column("stages")
    gas = (rig.values / array.resistance - 1).mean(axis=1) > 1e-3
    assert stages[0] == Stage.REFERENCE
    # A label may lag its valve by the time of one call, but never leads it.
    for start in np.flatnonzero(np.diff(stages.astype(int))) + 1:
        if start + 1 < len(stages) and stages[start + 1] == stages[start]:
            assert gas[start + 1] == (stages[start] == Stage.SAMPLE)


def test_a_backlog_larger_than_one_grpc_message_comes_in_pieces():
    with serve("nidaq", period=1 / 31250) as emulator, connected(emulator.table) as rig:
        rig.take(1)
        time.sleep(emulator.chamber.wait_for(35000))  # the reader falls behind
        rig.take(35000)
    np.testing.assert_allclose(np.diff(rig.times), 1 / 31250)
    assert max(map(len, rig.blocks)) == 25000


def test_a_task_left_on_the_server_by_a_killed_daemon_is_cleared():
    with serve("nidaq", speed=20) as emulator:
        killed = make_driver(emulator.table)
        killed.open()
        with connected(emulator.table) as rig:
            rig.take()
        assert not rig.all(Lost)
        killed.close()


def test_another_programs_task_is_left_alone():
    with (
        rigged("nidaq") as rig,
        grpc.insecure_channel(rig.emulator.address, [("grpc.enable_http_proxy", 0)]) as channel,
        nidaqmx.Task("theirs", grpc_options=nidaqmx.GrpcSessionOptions(channel, "")) as theirs,
    ):
        theirs.ai_channels.add_ai_voltage_chan("Dev1/ai0")
        theirs.timing.cfg_samp_clk_timing(10)
        theirs.start()
        rig.notice(Lost, "another program has reserved")


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [
        ({"inputs": "Dev2/ai0:15"}, "no such device"),
        ({"inputs": "Dev1/ai0:31"}, "no such input"),
        ({"rate": 40000}, "`rate` is more than"),
        ({"channels": ["a", "b"]}, "16 inputs, but `channels` lists 2"),
        ({"divider": {"series_ohms": [1, 2], "excitation": 5}}, "`series_ohms` lists 2"),
    ],
)
def test_a_setting_that_the_card_cannot_meet_gets_the_remedy(settings, remedy):
    with rigged("nidaq", **settings) as rig:
        assert remedy in rig.notice(Lost).reason


def test_a_server_that_is_not_running_gets_the_remedy():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        server = f"127.0.0.1:{closed.getsockname()[1]}"
        with connected({"driver": "nidaq", "inputs": "Dev1/ai0", "server": server}) as rig:
            assert "gRPC device server" in rig.notice(Lost).reason


@pytest.mark.skipif(ctypes.util.find_library("nidaqmx"), reason="NI's runtime is installed")
def test_a_missing_runtime_gets_the_remedy():
    driver = make_driver({"driver": "nidaq", "inputs": "Dev1/ai0:15"})
    with pytest.raises(DeviceError, match=r"installdriver.*Debian, Arm.*gRPC"):
        driver.open()


def test_a_missing_extra_names_its_install_line(monkeypatch):
    monkeypatch.delitem(sys.modules, "enose_drivers.nidaq.runtime", raising=False)
    monkeypatch.setitem(sys.modules, "nidaqmx", None)
    with connected({"driver": "nidaq", "inputs": "Dev1/ai0"}) as rig:
        assert 'pip install ".[ni]"' in rig.notice(Lost).reason


def test_a_card_with_only_differential_inputs_needs_no_setting():
    with rigged("nidaq") as rig:
        rig.emulator.terminals = ("Diff",)
        rig.take()
    assert not rig.all(Lost)


def test_a_refused_setting_is_reported_with_the_values_that_the_card_allows():
    with rigged("nidaq", terminals="RSE") as rig:
        rig.emulator.terminals = ("Diff",)
        reason = rig.notice(Lost).reason
    assert "Check `terminals`" in reason
    assert "Property: DAQmx_AI_TermCfg" in reason
    assert reason.endswith("Possible Values: DAQmx_Val_Diff)")


class HighOhmFilms(LoadingCard):
    open_films = (2,)

    def __init__(self, chamber):
        chamber.array.resistance[:3] = 1e6, 2e4, 1e6
        super().__init__(chamber)


def test_a_usb_6009s_load_is_allowed_for_and_an_open_film_is_infinite():
    with rigged_model("nidaq", HighOhmFilms) as rig:
        rig.take()
    np.testing.assert_allclose(rig.values[:, :2] / [1e6, 2e4], 1, atol=0.025)
    assert np.isposinf(rig.values[:, 2]).all()


def test_the_load_is_warned_of_and_is_left_out_behind_a_buffer():
    with rigged_model("nidaq", HighOhmFilms) as rig:
        table = rig.emulator.table
        bare, buffered = (
            survey(make_driver(table, divider=table["divider"] | keys), 0.01, lambda *_: None)
            for keys in ({}, {"buffered": True})
        )
    assert "`buffered = true`" in bare.cautions[0]
    assert not buffered.cautions
    assert buffered.blocks[0].values[0, 0] < 0.6e6  # as this card is in fact loading the film


def test_the_valves_are_shut_at_the_stop():
    with rigged("nidaq") as rig:
        rig.take()
        assert rig.emulator.valve_lines == (True, False)
    assert rig.emulator.valve_lines == (False, False)


def test_valves_that_were_left_open_are_shut_even_if_the_inputs_are_refused():
    with rigged("nidaq", rate=40000) as rig:
        rig.emulator.valve_lines = (True, True)
        rig.notice(Lost, "`rate`")
        assert rig.emulator.valve_lines == (False, False)
