"""A multiplexed CMOS nanosensor readout, over a binary protocol of our own."""

from enose_drivers.cmos.driver import CmosDriver

__all__ = ["CmosDriver"]
