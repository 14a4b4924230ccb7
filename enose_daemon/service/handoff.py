"""A queue between two threads, bounded by the bytes of samples in it."""

import threading
from typing import Generic, TypeVar

from enose_drivers.block import Block

Item = TypeVar("Item")

MOST_BYTES = 32 << 20
_OVERHEAD_BYTES = 1024


class Handoff(Generic[Item]):
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._items: list[Item] = []
        self._bytes = 0

    @property
    def full(self) -> bool:
        """The giver then drops its blocks, and says so."""
        return self._bytes > MOST_BYTES

    def put(self, item: Item) -> None:
        with self._changed:
            self._bytes += _OVERHEAD_BYTES + (item.values.nbytes if isinstance(item, Block) else 0)
            self._items.append(item)

    def take(self) -> list[Item]:
        with self._changed:
            items, self._items, self._bytes = self._items, [], 0
            self._changed.notify_all()
            return items

    def wait_until_empty(self, seconds: float) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: not self._items, seconds)
