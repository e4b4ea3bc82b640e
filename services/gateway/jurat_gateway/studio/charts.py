"""The geometry of charts. Places are percentages of the plot, so one drawing fits any width without a script."""

from collections.abc import Sequence
from typing import NamedTuple


class Point(NamedTuple):
    value: float
    label: str
    low: float | None = None
    high: float | None = None
    href: str = ""


class Placed(NamedTuple):
    x: float
    y: float
    y_low: float
    y_high: float
    point: Point


def plot(points: Sequence[Point], least: float, most: float) -> list[Placed]:
    """Space the points evenly from left to right. A point without an interval has one of no height."""

    def height(value: float | None, otherwise: float) -> float:
        return round(100 * (most - (otherwise if value is None else value)) / (most - least), 2)

    return [
        Placed(
            round(100 * (index + 0.5) / len(points), 2),
            height(point.value, point.value),
            height(point.low, point.value),
            height(point.high, point.value),
            point,
        )
        for index, point in enumerate(points)
    ]
