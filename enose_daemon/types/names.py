"""Channels match by name, in any letter case."""

from collections.abc import Sequence


def places_by_name(wanted: Sequence[str], names: Sequence[str]) -> dict[str, int]:
    """Where each of the wanted is among `names`, in the wanted order. The absent are left out."""
    places = {name.casefold(): place for place, name in enumerate(names)}
    return {name: places[name.casefold()] for name in wanted if name.casefold() in places}
