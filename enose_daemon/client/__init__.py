"""What a program imports to follow or command a daemon. Either of its endpoints will do."""

from enose_daemon.client.address import Address, NoAnswerError
from enose_daemon.client.control import request
from enose_daemon.client.sockets import use_key
from enose_daemon.client.subscription import Subscription, subscribe

__all__ = ["Address", "NoAnswerError", "Subscription", "request", "subscribe", "use_key"]
