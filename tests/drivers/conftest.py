import pytest

from enose_drivers import connection
from enose_drivers.cmos import driver as cmos
from enose_drivers.jpl import session as jpl


@pytest.fixture
def every_report(monkeypatch):
    monkeypatch.setattr(connection, "REPORT_INTERVAL", 0)


@pytest.fixture
def impatient(monkeypatch):
    """For tests that wait for a mute device to be given up on."""
    monkeypatch.setattr(jpl, "REPLY_WAIT", 0.1)
    monkeypatch.setattr(cmos, "REPLY_WAIT", 0.1)
    monkeypatch.setattr(connection, "LONGEST_RETRY", 0.2)
