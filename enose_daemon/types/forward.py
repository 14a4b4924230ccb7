"""The forward engine's parameters: how each channel answers each gas, and with what noise."""

from typing import Literal

from enose_daemon.types.data import Floats, Record

Curve = Literal["saturating", "power", "quadratic"]


class ForwardEngine(Record):
    """Arrays are in units of the response. Rows follow the model's analytes."""

    kind: Literal["forward"] = "forward"
    curve: Curve
    # For each analyte: the least and the greatest amount that calibration saw.
    lows: Floats
    tops: Floats
    # Analytes x channels, at the top of each range.
    fingerprints: Floats
    bends: Floats  # 0 is a straight line
    scatter: Floats  # how much one channel varies by itself between exposures
    errors: Floats  # the standard error of each fingerprint
    time_constants: Floats | None = None  # in seconds
    # For each analyte: the relative change that all channels share between exposures.
    gain_spread: Floats
    exposures: Floats  # how many each analyte was learned from
    # In clean air: each channel's own noise, and directions x channels of noise that they share.
    floor: Floats
    ambient: Floats
    # Directions x channels: relative changes of sensitivity that channels share.
    sways: Floats
    # 0 where the responses to mixed gases add, and 1 where the gases share one curve.
    competition: float
    competition_spread: float
    # The correlation between the scatter of two gases on one channel.
    coherence: float
    tail: float  # Student's degrees of freedom
    # Log odds against each gas after the first, beyond the usual.
    mixture_cost: float
    # The log odds in favour of a strange gas above which a response is unknown.
    novelty_limit: float
    usual_misfit: float = 1.2  # the residual, in standard deviations, at which `misfit` is 1
