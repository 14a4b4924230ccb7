"""The way to NI-DAQmx, on this host or through its gRPC server, and what its errors mean."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from enose_drivers.contract import DeviceError

try:
    import grpc
    import nidaqmx
    from nidaqmx import errors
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
}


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
        if self._channel is None:
            direct = grpc.insecure_channel(self._server, [("grpc.enable_http_proxy", 0)])
            self._channel = grpc.intercept_channel(direct, _Deadline(self._deadline))
        name = "enose-" + "".join(letter if letter.isalnum() else "-" for letter in resource)
        options = nidaqmx.GrpcSessionOptions(self._channel, name)
        # The server keeps a task whose client died, and that task would hold the device for ever.
        nidaqmx.Task(name, grpc_options=options).close()
        self._tasks.append(nidaqmx.Task(name, grpc_options=options))
        return self._tasks[-1]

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
            raise DeviceError(
                "NI's DAQmx runtime is not installed. Run `python -m nidaqmx installdriver`, "
                "or set `server` to a host that runs NI's gRPC device server"
            ) from error
        except errors.RpcError as error:
            raise DeviceError(
                f"no answer from {self._server} ({error.rpc_code.name}). "
                "Check `server`, and that NI's gRPC device server runs there"
            ) from error
        except errors.Error as error:
            code = getattr(error, "error_code", 0)
            cause = _REMEDIES.get(code) or str(error).partition("\n")[0]
            raise DeviceError(f"DAQmx error {code}: {cause}") from error
