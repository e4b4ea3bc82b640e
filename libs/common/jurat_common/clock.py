"""The one source of time. Services take a clock, so that tests can move it."""

import time
from collections.abc import Callable

Clock = Callable[[], int]
"""Returns milliseconds since the Unix epoch."""


def system_clock() -> int:
    return time.time_ns() // 1_000_000
