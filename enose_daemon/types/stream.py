"""What calibration tells the stream about an array."""

from typing import Literal

from enose_daemon.types.data import Bools, Floats, Record

Response = Literal["dR/R0", "dR"]


class CleanAir(Record):
    """What the channels read in the calibration's clean air. It is a device's first anchor."""

    level: Floats  # in raw units
    climate: Floats  # temperature and humidity, NaN where they were not measured
    span: float = 0.0  # the seconds over which it was seen
    until: float | None = None  # the Unix time at which they ended, if the recordings tell it


class Tracking(Record):
    """For sensors too slow to settle between changes of the air: a pattern is the recent past."""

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
    rise_rate_margin: float = 1.0  # how much faster than its time constants a rise may begin
    carryover: float  # the share of a response that may outlast its gas by many time constants
    retention: float = 0.0  # the share that the sensors may never give back
    noise: Floats  # standard deviation of one bin
    least_noise: Floats  # one step of the converter, or too little to matter if that is more
    noise_exceeds_lsb: Bools  # channels so noisy that a constant value is a fault
    array_noise_exceeds_lsb: bool = False  # the same for all the channels at once
    # Clean air's change over a time t has the covariance
    # wander + drift * t / drift_seconds + trend * t ** 2, beside the noise.
    wander: Floats
    drift: Floats
    drift_seconds: float
    trend: Floats
    climate: Floats  # two rows: the response to one degree, and to one per cent of humidity
    clean_air: CleanAir | None = None
    tracking: Tracking | None = None
