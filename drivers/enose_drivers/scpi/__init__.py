"""Scanners that speak the Keysight 34970A's SCPI, through VISA."""

from enose_drivers.scpi.driver import ScpiDriver

__all__ = ["ScpiDriver"]
