"""Scanners that speak the SCPI of a Keysight 34970A or a Keithley 2700, through VISA."""

from enose_drivers.scpi.driver import ScpiDriver

__all__ = ["ScpiDriver"]
