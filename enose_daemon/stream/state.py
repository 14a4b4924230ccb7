"""The base of everything that a stream remembers."""

from pydantic import BaseModel, ConfigDict


class State(BaseModel):
    """Plain data, checked when it is restored. Arrays are replaced, never changed in place."""

    model_config = ConfigDict(extra="forbid", arbitrary_types_allowed=True)
