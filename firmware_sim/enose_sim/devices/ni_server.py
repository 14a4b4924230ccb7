"""As much of NI's gRPC device server as an analog task and a digital task need."""

import re
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import grpc
from google.protobuf.wrappers_pb2 import BytesValue
from nidaqmx._stubs import nidaqmx_pb2 as pb

if TYPE_CHECKING:
    from enose_sim.devices.nidaq import DaqCard

_CONVERSIONS_PER_SECOND = 500_000
_TASK_DEVICES, _DIGITAL_OUTPUT = 0x230E, 10153
# Each terminal configuration's number in a request, and its bit in what an input offers.
_TERMINALS = {"RSE": (10083, 1), "NRSE": (10078, 2), "Diff": (10106, 4), "PseudoDiff": (12529, 8)}
Reply = dict[str, Any]


class DaqmxError(Exception):
    def __init__(self, code: int, text: str) -> None:
        super().__init__(text)
        self.code = code


@dataclass
class _Task:
    channels: list[str] = field(default_factory=list)
    rate: float = 0.0
    capacity: int = 0


class NiServer:
    """Like the real one, it keeps a task, and its hold on the card, until someone clears it."""

    def __init__(self, card: "DaqCard", port: int) -> None:
        self._card = card
        self._tasks: dict[str, _Task] = {}
        self._running: str | None = None
        self._closing = threading.Event()
        calls: dict[str, Callable[[Any], Reply]] = {
            "GetSystemInfoAttributeUInt32": lambda _: {"value": 24},
            "CreateTask": self._create,
            "ClearTask": self._clear,
            "TaskControl": self._reserve,
            "StartTask": self._start,
            "GetTaskAttributeString": self._task_string,
            "GetTaskAttributeUInt32": lambda request: {"value": len(self._task(request).channels)},
            "CreateAIVoltageChan": self._add_inputs,
            "CreateDOChan": self._add_lines,
            "GetChanAttributeInt32": lambda _: {"value_raw": _DIGITAL_OUTPUT},
            "GetWriteAttributeUInt32": lambda _: {"value": 1},
            "GetDeviceAttributeString": lambda _: {"value": card.product},
            "GetPhysicalChanAttributeInt32": self._offered_terminals,
            "GetDeviceAttributeUInt32": lambda _: {"value": card.serial_number},
            "CfgSampClkTiming": self._set_clock,
            "GetTimingAttributeDouble": lambda request: {"value": self._task(request).rate},
            "GetReadAttributeUInt32": self._waiting,
            "ReadAnalogF64": self._read,
            "WriteDigitalLines": self._write,
        }
        handlers = {name: self._handler(name, call) for name, call in calls.items()}
        self._threads = ThreadPoolExecutor(8)
        service = grpc.method_handlers_generic_handler("nidaqmx_grpc.NiDAQmx", handlers)
        self._server = grpc.server(self._threads, [service], options=[("grpc.so_reuseport", 0)])
        try:
            self.port = self._server.add_insecure_port(f"127.0.0.1:{port}")
        except RuntimeError as error:
            raise OSError(f"port {port} is in use") from error
        self._server.start()

    def close(self) -> None:
        self._closing.set()
        self._server.stop(0).wait()
        self._threads.shutdown(wait=False)

    def _handler(self, name: str, call: Callable[[Any], Reply]) -> Any:
        def handle(request: Any, context: Any) -> bytes:
            try:
                if name not in ("CreateTask", "ClearTask"):
                    self._closing.wait(self._card.misbehave(self._running is not None))
                fields = call(request)
            except DaqmxError as error:
                context.set_trailing_metadata([("ni-error", str(error.code))])
                context.abort(grpc.StatusCode.UNKNOWN, str(error))
            packed = fields.pop("packed", b"")
            return packed + getattr(pb, f"{name}Response")(**fields).SerializeToString()

        return grpc.unary_unary_rpc_method_handler(handle, getattr(pb, f"{name}Request").FromString)

    def _task(self, request: Any) -> _Task:
        if request.task.name not in self._tasks:
            raise DaqmxError(-200088, "The task is invalid or does not exist.")
        return self._tasks[request.task.name]

    def _create(self, request: Any) -> Reply:
        name = request.session_name or f"task{len(self._tasks)}"
        new = name not in self._tasks
        self._tasks.setdefault(name, _Task())
        return {"task": {"name": name}, "new_session_initialized": new}

    def _clear(self, request: Any) -> Reply:
        self._tasks.pop(request.task.name, None)
        if self._running == request.task.name:
            self._running = None
        return {}

    def _reserve(self, request: Any) -> Reply:
        if self._running is not None:
            raise DaqmxError(-50103, "The specified resource is reserved.")
        return {}

    def _start(self, request: Any) -> Reply:
        task = self._task(request)
        self._reserve(request)
        self._running = request.task.name
        self._card.start(task.rate, task.capacity)
        return {}

    def _task_string(self, request: Any) -> Reply:
        if request.attribute_raw == _TASK_DEVICES:
            return {"value": "Dev1"}
        return {"value": ", ".join(self._task(request).channels) or request.task.name}

    def _offered_terminals(self, request: Any) -> Reply:
        _expand(request.physical_channel, "ai", len(self._card.channels))
        return {"value_raw": sum(_TERMINALS[name][1] for name in self._card.terminals)}

    def _add_inputs(self, request: Any) -> Reply:
        inputs = _expand(request.physical_channel, "ai", len(self._card.channels))
        asked = {number: name for name, (number, _) in _TERMINALS.items()}.get(
            request.terminal_config_raw
        )
        if asked and asked not in self._card.terminals:
            offered = ", ".join(f"DAQmx_Val_{name}" for name in self._card.terminals)
            raise DaqmxError(
                -200077,
                "The value is not one that this property supports.\n"
                f"Property: DAQmx_AI_TermCfg\nRequested Value: DAQmx_Val_{asked}\n"
                f"Possible Values: {offered}\n\nTask Name: {request.task.name}",
            )
        self._task(request).channels += inputs
        return {}

    def _add_lines(self, request: Any) -> Reply:
        self._task(request).channels += _expand(request.lines, "port0/line", 8)
        return {}

    def _set_clock(self, request: Any) -> Reply:
        task = self._task(request)
        if request.rate * len(task.channels) > _CONVERSIONS_PER_SECOND:
            raise DaqmxError(-200081, "The sample rate is too high for this number of channels.")
        task.rate, task.capacity = request.rate, request.samps_per_chan
        return {}

    def _waiting(self, request: Any) -> Reply:
        self._task(request)
        return {"value": self._card.waiting()}

    def _read(self, request: Any) -> Reply:
        columns = [int(name.removeprefix("Dev1/ai")) for name in self._task(request).channels]
        volts = self._card.read(request.num_samps_per_chan, request.timeout)[:, columns]
        # A packed array is laid out as a bytes field is, so only its tag differs. Building it
        # from a list would cost the emulator more than the read costs the driver.
        tag = pb.ReadAnalogF64Response.READ_ARRAY_FIELD_NUMBER << 3 | 2
        packed = bytes([tag]) + BytesValue(value=volts.T.tobytes()).SerializeToString()[1:]
        return {"packed": packed, "samps_per_chan_read": len(volts)}

    def _write(self, request: Any) -> Reply:
        self._task(request)
        sample, purge = map(bool, request.write_array)
        self._card.set_valves(sample, purge, self._running is not None)
        return {"samps_per_chan_written": 1}


def _expand(names: str, kind: str, count: int) -> list[str]:
    expanded = []
    for part in names.split(","):
        if not part.strip().startswith("Dev1/"):
            raise DaqmxError(-200220, "The device identifier is invalid.")
        match = re.fullmatch(rf"Dev1/{kind}(\d+)(?::(\d+))?", part.strip())
        if not match or int(match[2] or match[1]) >= count:
            raise DaqmxError(-200170, "The physical channel does not exist on this device.")
        numbers = range(int(match[1]), int(match[2] or match[1]) + 1)
        expanded += [f"Dev1/{kind}{number}" for number in numbers]
    return expanded
