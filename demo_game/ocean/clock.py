"""Game time for coroutines. Unlike `asyncio.sleep`, it stops when the game is paused."""

import asyncio
import heapq
import itertools


class Clock:
    def __init__(self) -> None:
        self.now = 0.0
        self._sleepers: list[tuple[float, int, asyncio.Event]] = []
        self._order = itertools.count()

    async def sleep(self, seconds: float) -> None:
        alarm = asyncio.Event()
        heapq.heappush(self._sleepers, (self.now + seconds, next(self._order), alarm))
        await alarm.wait()

    def advance(self, dt: float) -> None:
        self.now += dt
        while self._sleepers and self._sleepers[0][0] <= self.now:
            heapq.heappop(self._sleepers)[-1].set()
