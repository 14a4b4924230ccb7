"""As much of a HiSLIP server as PyVISA-py needs, in front of an emulator's socket."""

import socket
import socketserver
import struct
import threading
from contextlib import contextmanager, suppress

HEADER = struct.Struct("!2sBBIQ")  # prologue, type, control code, parameter, length
DATA_END = 7
# Initialize, DeviceClearComplete, AsyncMaximumMessageSize, AsyncInitialize, AsyncDeviceClear
RESPONSES = {0: 1, 8: 9, 15: 16, 17: 18, 19: 23}


class Channel(socketserver.StreamRequestHandler):
    def handle(self):
        with suppress(OSError), socket.socket() as scanner:
            while header := self.rfile.read(HEADER.size):
                _, kind, _, parameter, length = HEADER.unpack(header)
                payload = self.rfile.read(length)
                if kind == 0:
                    scanner.connect(("127.0.0.1", self.server.scanner_port))
                if kind != DATA_END:
                    self.send(RESPONSES[kind], 0, payload if kind == 15 else b"")
                elif self.server.drop_next_query.is_set():
                    self.server.drop_next_query.clear()
                    return
                else:
                    scanner.sendall(payload)
                    if b"?" in payload:
                        with scanner.makefile("rb") as replies:
                            self.send(DATA_END, parameter, replies.readline())

    def send(self, kind, parameter, payload):
        self.wfile.write(HEADER.pack(b"HS", kind, 0, parameter, len(payload)) + payload)


@contextmanager
def hislip_gateway(scanner_port):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Channel) as server:
        server.scanner_port, server.drop_next_query = scanner_port, threading.Event()
        server.resource = f"TCPIP::127.0.0.1::hislip0,{server.server_address[1]}::INSTR"
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
