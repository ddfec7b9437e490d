"""A measured number, and how the docs print it."""

import math
from typing import Self


class Figure(float):
    """A float that prints itself in its metric's unit, to three digits."""

    metric: str

    def __new__(cls, value: float, metric: str = "") -> Self:
        figure = super().__new__(cls, value)
        figure.metric = metric
        return figure

    def __format__(self, spec: str) -> str:
        if spec:
            return super().__format__(spec)
        if self.metric.endswith(("_ratio", "_cpu")):
            return percentage(self)
        if self.metric.endswith("_ms"):
            return duration(self / 1000)
        if self.metric.endswith("_s") and not self.metric.endswith("_per_s"):
            return duration(self)
        return three_digits(self)


def three_digits(value: float) -> str:
    return f"{float(f'{value:.3g}'):,.10g}"


def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{three_digits(seconds * 1000)} ms"
    if seconds < 600:
        return f"{three_digits(seconds)} s"
    if seconds < 7200:
        return f"{three_digits(seconds / 60)} min"
    return f"{three_digits(seconds / 3600)} h"


def percentage(ratio: float) -> str:
    """With enough decimals to tell a ratio from 0% and from 100%."""
    percent = 100 * ratio
    margin = min(percent, 100 - percent)
    decimals = max(1, 1 - math.floor(math.log10(margin))) if margin > 0 else 0
    return f"{percent:.{decimals}f}%"
