"""How long to wait before trying again."""

import random


def backoff(earlier_failures: int, first: float, longest: float) -> float:
    """Doubles with each failure. Up to half is taken off at random, so that those who failed together come apart."""
    return min(first * 2.0 ** min(earlier_failures, 10), longest) * random.uniform(0.5, 1)
