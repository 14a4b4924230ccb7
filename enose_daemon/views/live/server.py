"""Serves the page and its data on loopback."""

import json
from collections.abc import Sequence
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from typing import Any

from enose_daemon.client import Address, Subscription, request
from enose_daemon.types.errors import InputError
from enose_daemon.views.live.instrument import SPANS, Instrument

_ASSETS = {
    "/": ("page.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    "/page.js": ("page.js", "text/javascript"),
    "/chart.js": ("chart.js", "text/javascript"),
}
_STATES = {f"/state/{span}": span for span in SPANS}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_LARGEST_REQUEST = 4096


class LiveServer(ThreadingHTTPServer):
    def __init__(self, addresses: Sequence[Address], port: int) -> None:
        self.instruments: list[Instrument] = []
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
        elif self.path in _STATES:
            span = _STATES[self.path]
            self._send_json([instrument.describe(span) for instrument in self.server.instruments])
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
            instrument, alarm_id = self._read_acknowledgement()
            self._send_json(request(instrument.address, "ack", timeout=3.0, id=alarm_id))
        except (ValueError, LookupError, TypeError, RecursionError):
            self._refuse(HTTPStatus.BAD_REQUEST, "send JSON with `instrument` and `id`")
        except InputError as error:
            self._refuse(HTTPStatus.CONFLICT, str(error))

    def log_message(self, format: str, *args: Any) -> None:
        """The page asks several times a second."""

    def _names_this_machine(self) -> bool:
        """Another site can point its own name at 127.0.0.1. The port may be a tunnel's."""
        return self.headers.get("Host", "").partition(":")[0] in ("127.0.0.1", "localhost")

    def _read_acknowledgement(self) -> tuple[Instrument, str]:
        if not 0 < (length := int(self.headers["Content-Length"])) <= _LARGEST_REQUEST:
            raise ValueError(length)
        body = json.loads(self.rfile.read(length))
        return self.server.instruments[body["instrument"]], str(body["id"])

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
