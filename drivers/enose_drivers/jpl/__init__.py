"""The JPL ENose's controller, over a command-and-reply protocol of our own."""

from enose_drivers.jpl.driver import JplDriver

__all__ = ["JplDriver"]
