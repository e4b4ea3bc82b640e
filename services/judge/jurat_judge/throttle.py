"""Narrows the calls in flight while a vendor limits their rate, and widens them again as calls succeed."""

import asyncio
import math
from collections import deque

_LEAST_GROWTH = 0.1


class Throttle:
    def __init__(self) -> None:
        self.limit = math.inf
        self._in_flight = 0
        self._round = 0
        self._waiters: deque[asyncio.Future[None]] = deque()

    async def __aenter__(self) -> int:
        """Wait for a turn. Returns the round to give to `shrink`."""
        if not self._waiters and self._in_flight + 1 <= self.limit:
            self._in_flight += 1
            return self._round
        turn = asyncio.get_running_loop().create_future()
        self._waiters.append(turn)
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self._in_flight -= 1
            self._admit()
            raise
        return self._round

    async def __aexit__(self, *_: object) -> None:
        self._in_flight -= 1
        self._admit()

    def shrink(self, started_in_round: int) -> None:
        """Halve the limit, once for all the calls that were already under way."""
        if started_in_round == self._round:
            self._round += 1
            self.limit = max(1, min(self.limit, self._in_flight) / 2)

    def grow(self) -> None:
        self.limit += max(1 / self.limit, _LEAST_GROWTH)

    def _admit(self) -> None:
        while self._waiters and (self._waiters[0].done() or self._in_flight + 1 <= self.limit):
            turn = self._waiters.popleft()
            if not turn.done():
                self._in_flight += 1
                turn.set_result(None)
