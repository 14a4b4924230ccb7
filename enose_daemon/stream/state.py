"""The base of everything that a stream remembers."""

from pydantic import BaseModel, ConfigDict


class State(BaseModel):
    """Plain data, checked when it is restored. Arrays are replaced, never changed in place."""

    model_config = ConfigDict(extra="forbid", arbitrary_types_allowed=True)
    # Pydantic's own costs a tenth of the stream's time, and checks nothing here.
    __setattr__ = object.__setattr__
