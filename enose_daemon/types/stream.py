"""What calibration tells the stream about an array."""

from typing import Literal

from enose_daemon.types.data import Bools, Floats, Record

Response = Literal["dR/R0", "dR"]


class Tracking(Record):
    """For sensors that the gas outpaces: a pattern is the recent past, against a fixed level."""

    level: Floats  # each channel in clean air at calibration, in raw units
    edges: Floats  # seconds before now that bound the history's windows, longest first
    presence: Floats  # weights that give the log-odds of gas, to tell where events begin and end


class StreamSettings(Record):
    """Arrays are in units of the response, with channels along the last axis."""

    kind: Literal["continuous"] = "continuous"
    response: Response
    measured: bool  # from recordings; with a table alone, kinetics and drift are a guess
    step: float  # seconds that one bin spans at least
    gases: Floats  # one row for each analyte: its response at the top of its range
    time_constants: Floats  # analytes x channels, in seconds
    haste: float = 1.0  # how much faster than its time constants a rise may begin
    lingering: float  # the share of a response that may outlast its gas by many time constants
    noise: Floats  # standard deviation of one bin
    least_noise: Floats  # one step of the converter, or too little to matter if that is more
    lively: Bools  # channels so noisy that a constant value is a fault
    lively_together: bool = False  # the same for all the channels at once
    wander: Floats  # covariance of clean air's change over a hop or two, without the noise
    drift: Floats  # covariance of clean air's change over `drift_seconds`
    drift_seconds: float
    climate: Floats  # two rows: the response to one degree, and to one per cent of humidity
    tracking: Tracking | None = None
