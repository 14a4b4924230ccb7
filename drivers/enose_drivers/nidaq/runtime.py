"""The way to NI-DAQmx, on this host or through its gRPC server, and what its errors mean."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from enose_drivers.contract import DeviceError

try:
    import grpc
    import nidaqmx
    from nidaqmx import errors
    from nidaqmx.system import PhysicalChannel
except ImportError as missing:
    raise DeviceError(
        'the nidaq driver needs an extra: run `pip install ".[ni]"` in the checkout'
    ) from missing

_OVERRUN = "the buffer overran, so the task restarts. If it does so often, lower `rate`"
_REMEDIES = {
    -200279: _OVERRUN,
    -200361: _OVERRUN,
    -200284: "no samples came in time. Check the device's power and cable",
    -50103: "another program has reserved the device. Close it, or its task in NI MAX",
    -200045: "the device was removed. Plug it in again",
    -200220: "no such device. Check `inputs` against the names that `nilsdev` or NI MAX shows",
    -200170: "no such input. Check `inputs`; differential `terminals` halve their number",
    -200081: "`rate` is more than the device can do for this many inputs",
    -200077: "the card does not offer this setting. Check `terminals`, `range_volts` and `rate`",
}
_NO_RUNTIME = (
    "NI's DAQmx runtime is not installed. On Windows, run `python -m nidaqmx installdriver`. "
    "NI's Linux runtime does not cover Debian, Arm or many USB cards, and macOS has none. "
    "There, put the card on a Windows computer that runs NI's gRPC device server, and set `server`"
)
_DETAIL = re.compile(r"(?!Task Name|Status Code)[\w ]{1,40}: .+")


class _Deadline(grpc.UnaryUnaryClientInterceptor):
    """nidaqmx sets none, so a server that hangs would hang the driver."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds

    def intercept_unary_unary(self, proceed: Callable[..., Any], details: Any, request: Any) -> Any:
        return proceed(details._replace(timeout=self._seconds), request)


class Runtime:
    """Owns the tasks of one connection."""

    def __init__(self, server: str | None, deadline: float) -> None:
        self._server, self._deadline = server, deadline
        self._channel: Any = None
        self._tasks: list[Any] = []

    def task(self, resource: str) -> Any:
        if self._server is None:
            self._tasks.append(nidaqmx.Task())
            return self._tasks[-1]
        name = "enose-" + "".join(letter if letter.isalnum() else "-" for letter in resource)
        options = self._session(name)
        # The server keeps a task whose client died, and that task would hold the device for ever.
        nidaqmx.Task(name, grpc_options=options).close()
        self._tasks.append(nidaqmx.Task(name, grpc_options=options))
        return self._tasks[-1]

    def terminals_of(self, channel: str) -> list[str]:
        """Return the names of the terminal configurations that this input offers."""
        options = self._session("") if self._server else None
        return [each.name for each in PhysicalChannel(channel, grpc_options=options).ai_term_cfgs]

    def close(self) -> None:
        while self._tasks:
            with suppress(errors.Error):
                self._tasks.pop().close()
        if self._channel is not None:
            self._channel.close()
            self._channel = None

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except (errors.DaqNotFoundError, errors.DaqNotSupportedError) as error:
            raise DeviceError(_NO_RUNTIME) from error
        except errors.RpcError as error:
            raise DeviceError(
                f"no answer from {self._server} ({error.rpc_code.name}). "
                "Check `server`, and that NI's gRPC device server runs there"
            ) from error
        except errors.Error as error:
            raise DeviceError(_explanation(getattr(error, "error_code", 0), str(error))) from error

    def _session(self, name: str) -> Any:
        if self._channel is None:
            direct = grpc.insecure_channel(self._server, [("grpc.enable_http_proxy", 0)])
            self._channel = grpc.intercept_channel(direct, _Deadline(self._deadline))
        return nidaqmx.GrpcSessionOptions(self._channel, name)


def _explanation(code: int, message: str) -> str:
    """Join a remedy, or else NI's prose, to NI's lines on the property and its allowed values."""
    lines = [line.strip() for line in message.splitlines()]
    details = [line for line in lines if _DETAIL.fullmatch(line)]
    prose = [line for line in lines if line and not re.match(r"[\w ]{1,40}: ", line)]
    cause = _REMEDIES.get(code) or " ".join(prose).rstrip(".")
    return f"DAQmx error {code}: {cause}" + (f" ({'; '.join(details)})" if details else "")
