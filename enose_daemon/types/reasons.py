"""Why there is no reading, and why a channel is out of use. Each value is what people are shown."""

from enum import StrEnum


class Reason(StrEnum):
    STARTING = "starting"
    WARM_UP = "warm-up"
    FIRST_SNIFF = "warm-up: waiting for a whole sniff"
    REFERENCE_AIR = "reference air"
    PURGE = "purge"
    SETTLING = "the sensors are still settling"
    ZERO_DUE = "a zero is due: check the air by other means, then run `enose zero`"
    GAP = "gap in the samples"
    SAMPLES_LATE = "samples have stopped arriving"
    NO_DEVICE = "no device"
    NO_WORKER = "no worker"
    NO_SIGNAL = "too many channels give no signal"
    MASKED = "too many channels are masked"


class ChannelFault(StrEnum):
    DEAD = "dead"
    STUCK = "stuck"
    OPEN = "open"
    WILD = "wild"
    DEAD_OR_STUCK = "dead or stuck"
