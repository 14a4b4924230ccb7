"""Where each message goes: to subscribers, to the log, and to the metrics."""

from contextlib import ExitStack
from typing import TYPE_CHECKING

import zmq

from enose_daemon.messages import Message, encode
from enose_daemon.service.bus.gate import Gate
from enose_daemon.service.config import Config
from enose_daemon.service.logs import log_message

if TYPE_CHECKING:
    from enose_daemon.service.metrics import Metrics

# Messages that wait for one slow subscriber. A replay can outrun any, and must drop nothing.
LIVE_QUEUE, REPLAY_QUEUE = 1000, 200_000
LINGER_MS = 3000
LARGEST_SUBSCRIPTION = 4096


class Publisher:
    def __init__(self, gate: Gate, config: Config, can_wait: bool, resources: ExitStack) -> None:
        queue = REPLAY_QUEUE if can_wait else LIVE_QUEUE
        self._socket = gate.socket(
            zmq.PUB, sndhwm=queue, linger=LINGER_MS, maxmsgsize=LARGEST_SUBSCRIPTION
        )
        gate.bind(self._socket, "publish", config.bus.publish)
        self.metrics: Metrics | None = None
        if config.metrics.port:
            from enose_daemon.service import metrics

            self.metrics = metrics.Metrics(config.metrics.address, config.metrics.port)
            resources.callback(self.metrics.close)

    def send(self, message: Message) -> None:
        self._socket.send_multipart(encode(message))
        log_message(message)
        if self.metrics:
            self.metrics.observe(message)
