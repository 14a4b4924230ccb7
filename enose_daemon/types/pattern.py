"""What the array's answer to the air looks like, ready to be identified."""

from enose_daemon.types.data import Floats, Record


class Pattern(Record):
    """One response for each of the model's channels, in its order. NaN is a masked channel.

    A table's row has `response` alone, and counts as steady.
    """

    response: Floats
    # Standard deviation of each response, on top of the noise that calibration saw.
    noise: Floats | None = None
    # `response` is the mean of the last `window` seconds, `elapsed` seconds after the gas came.
    elapsed: float | None = None
    window: float = 0.0
    # Two rows: the log of the time constant of each channel's rise, and its standard error.
    rise: Floats | None = None
    # Rows of earlier responses, oldest first. The model's stream settings say which.
    history: Floats | None = None
    # The gases that gave `response` are thinning out, and this share of it is left.
    share: float = 1.0
    # Rows of the steady responses that this one rose from, earliest first.
    plateaus: Floats | None = None
    # Whether some gas is there, however faint, if the stream is sure from the response's course.
    shows_gas: bool | None = None
    # The air drove channels past what the converter can measure; they are NaN in `response`.
    off_scale: bool = False
