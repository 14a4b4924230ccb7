"""How long work tells its caller where it is."""

from collections.abc import Callable

Progress = Callable[[str, float], None]  # what is being done, and the share that is done


def silent(_what: str, _share: float) -> None:
    """For a caller that shows no progress."""
