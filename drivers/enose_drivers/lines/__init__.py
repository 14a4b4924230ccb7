"""Any board that prints one sample a line."""

from enose_drivers.lines.driver import LinesDriver

__all__ = ["LinesDriver"]
