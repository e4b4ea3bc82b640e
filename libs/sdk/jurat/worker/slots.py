"""The numbered places in which an app's attempts run."""

import heapq


class Slots:
    """One app's slots. A dirty slot may still hold an attempt's state, and is not given out until it is released."""

    def __init__(self) -> None:
        self._free: list[int] = []
        self._opened = 0
        self._dirty: dict[int, str] = {}

    @property
    def in_use(self) -> int:
        return self._opened - len(self._free) - len(self._dirty)

    def take(self, limit: int) -> int | None:
        """The lowest clean, free slot below `limit`."""
        if self._free and self._free[0] < limit:
            return heapq.heappop(self._free)
        if self._opened < limit:
            self._opened += 1
            return self._opened - 1
        return None

    def release(self, slot: int) -> None:
        self._dirty.pop(slot, None)
        heapq.heappush(self._free, slot)

    def soil(self, slot: int, reason: str) -> None:
        self._dirty[slot] = reason

    def why_none_is_clean(self, limit: int) -> str | None:
        if len(self._dirty) < limit or not all(slot in self._dirty for slot in range(limit)):
            return None
        return "; ".join(f"slot {slot}: {self._dirty[slot]}" for slot in range(min(limit, 3)))
