"""Films in voltage dividers, sampled by an NI-DAQmx device on its own clock."""

from enose_drivers.nidaq.driver import NidaqDriver

__all__ = ["NidaqDriver"]
