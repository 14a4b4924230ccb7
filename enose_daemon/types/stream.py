"""What calibration tells the stream about an array."""

from typing import Literal

from enose_daemon.types.data import Floats, Record

Response = Literal["dR/R0", "dR"]


class StreamSettings(Record):
    """Arrays are in units of the response, with channels along the last axis."""

    kind: Literal["continuous"] = "continuous"
    response: Response
    # One row for each analyte: its response at the top of its range.
    gases: Floats
