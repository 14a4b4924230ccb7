"""Serves the page and its data on loopback."""

import json
import time
from collections.abc import Sequence
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from itertools import combinations
from typing import Any
from urllib.parse import parse_qsl

from pydantic import BaseModel, Field

from enose_daemon.client import Address, Subscription, request
from enose_daemon.types.errors import InputError
from enose_daemon.views.live.instrument import Instrument

_ASSETS = {
    "/": ("page.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    **{
        f"/{name}.js": (f"{name}.js", "text/javascript")
        for name in ("page", "alarms", "chart", "dom")
    },
}
# The server sets the page's pace, since a browser slows the timers of a hidden tab to a minute.
_STATE_PAUSE = 0.3
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_LARGEST_REQUEST = 4096


class _TrendsQuery(BaseModel):
    span: float = Field(ge=1, le=1e9)
    end: float | None = Field(None, gt=0, le=1e11)


class _HistoryQuery(BaseModel):
    instrument: int = Field(ge=0)
    count: int = Field(ge=1, le=10**6)
    only_alerts: bool = False


class _Acknowledgement(BaseModel):
    instrument: int = Field(ge=0)
    id: str
    operator: str = ""


class LiveServer(ThreadingHTTPServer):
    def __init__(self, addresses: Sequence[Address], port: int) -> None:
        self.instruments: list[Instrument] = []
        _refuse_shared_endpoints(addresses)
        for address in addresses:
            Subscription(address).close()  # a bad key is refused here, and not in a thread
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as error:
            raise InputError(
                f"port {port}: {error.strerror}. Choose another with --port"
            ) from error
        self.url = f"http://127.0.0.1:{self.server_port}/"
        self.instruments = [Instrument(address) for address in addresses]

    def server_close(self) -> None:
        super().server_close()
        for instrument in self.instruments:
            instrument.close()


def _refuse_shared_endpoints(addresses: Sequence[Address]) -> None:
    for one, other in combinations(addresses, 2):
        if shared := {one.publish, one.control} & {other.publish, other.control}:
            raise InputError(
                f"{one} and {other} both use {min(shared)}, so one of them would not be watched. "
                "Give each config its own `publish` and `control` under [bus]"
            )


class _Handler(BaseHTTPRequestHandler):
    server: LiveServer
    timeout = 10

    def handle(self) -> None:
        with suppress(ConnectionError):  # a tab was closed
            super().handle()

    def do_GET(self) -> None:
        if not self._names_this_machine():
            self._refuse(HTTPStatus.FORBIDDEN, "open this page as 127.0.0.1 or localhost")
        elif self.path in _ASSETS:
            name, kind = _ASSETS[self.path]
            self._send(HTTPStatus.OK, kind, files(__package__).joinpath(name).read_bytes())
        else:
            path, _, query = self.path.partition("?")
            try:
                self._send_data(path, dict(parse_qsl(query)))
            except (ValueError, IndexError):
                self._refuse(HTTPStatus.BAD_REQUEST, "the query is not one that the page sends")

    def _send_data(self, path: str, query: dict[str, str]) -> None:
        instruments = self.server.instruments
        if path == "/state":
            time.sleep(_STATE_PAUSE)
            self._send_json([each.describe() for each in instruments])
        elif path == "/trends":
            window = _TrendsQuery.model_validate(query)
            self._send_json([each.trends(window.span, window.end) for each in instruments])
        elif path == "/history":
            asked = _HistoryQuery.model_validate(query)
            archive = instruments[asked.instrument].archive
            self._send_json(archive.history(asked.count, asked.only_alerts))
        else:
            self._refuse(HTTPStatus.NOT_FOUND, "there is no such page")

    def do_POST(self) -> None:
        # A browser names the page that sends a POST, and no script can change that.
        own_page = self.headers["Origin"] == f"http://{self.headers['Host']}"
        if not (own_page and self._names_this_machine()):
            return self._refuse(HTTPStatus.FORBIDDEN, "only the live page may acknowledge")
        if self.path != "/ack":
            return self._refuse(HTTPStatus.NOT_FOUND, "there is no such command")
        try:
            asked = self._read_acknowledgement()
            address = self.server.instruments[asked.instrument].address
            operator = asked.operator.strip() or "the live page"
            self._send_json(request(address, "ack", 3.0, id=asked.id, operator=operator))
        except (ValueError, IndexError, TypeError):
            self._refuse(HTTPStatus.BAD_REQUEST, "send JSON with `instrument` and `id`")
        except InputError as error:
            self._refuse(HTTPStatus.CONFLICT, str(error))

    def log_message(self, format: str, *args: Any) -> None:
        """The page asks several times a second."""

    def _names_this_machine(self) -> bool:
        """Another site can point its own name at 127.0.0.1. The port may be a tunnel's."""
        return self.headers.get("Host", "").partition(":")[0] in ("127.0.0.1", "localhost")

    def _read_acknowledgement(self) -> _Acknowledgement:
        if not 0 < (length := int(self.headers["Content-Length"])) <= _LARGEST_REQUEST:
            raise ValueError(length)
        return _Acknowledgement.model_validate_json(self.rfile.read(length))

    def _refuse(self, status: HTTPStatus, reason: str) -> None:
        self._send_json({"ok": False, "error": reason}, status)

    def _send_json(self, data: object, status: HTTPStatus = HTTPStatus.OK) -> None:
        self._send(status, "application/json", json.dumps(data).encode())

    def _send(self, status: HTTPStatus, kind: str, body: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        for name, value in _HEADERS.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
