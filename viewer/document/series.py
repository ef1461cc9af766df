"""Thins a long series for a plot.

A simulation's measures over time, for the plot.
"""

import bisect
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_DRAWN_STRETCHES = 400


def extremes(values: Floats) -> NDArray[np.intp]:
    """The indices of few enough to draw: the ends, and the least and the most of each stretch."""
    length = -(-len(values) // _DRAWN_STRETCHES)
    stretches = np.pad(values, (0, -len(values) % length), "edge").reshape(-1, length)
    starts = length * np.arange(len(stretches))
    ends = [0, len(values) - 1]
    return np.concatenate([ends, starts + stretches.argmin(1), starts + stretches.argmax(1)])


_MOST_POINTS = 1 << 15


@dataclass(frozen=True, eq=False)
class Line:
    name: str
    generations: Floats
    values: Floats
    """The last is that of the present."""


class MeasureLog:
    def __init__(self, names: list[str]) -> None:
        self._names = names
        self._rows = np.zeros((_MOST_POINTS if names else 0, 1 + len(names)))
        """Each is a generation and its measures."""
        self._count = 0

    def record(self, generation: int, values: list[float]) -> None:
        """In place of any of that generation or later."""
        if self._count and self._rows[self._count - 1, 0] >= generation:
            self.forget_from(generation)
        if self._count and self._rows[self._count - 1, 0] < generation - 1:
            self._append(generation - 1, [np.nan] * len(values))
        self._append(generation, values)

    def forget_from(self, generation: int) -> None:
        self._count = self._count_before(generation)

    def _append(self, generation: int, values: list[float]) -> None:
        if self._count == _MOST_POINTS:
            self._count //= 2
            self._rows[: self._count] = self._rows[self._count :]
        self._rows[self._count] = generation, *values
        self._count += 1

    def lines(self, now: int, present: list[float]) -> tuple[Line, ...]:
        """Up to the present. NaN breaks a line where generations were not measured."""
        rows = [self._rows[: self._count_before(now)]]
        if len(rows[0]) and rows[0][-1, 0] < now - 1:
            rows.append(np.array([[now - 1, *[np.nan] * len(present)]]))
        generations, *columns = np.vstack([*rows, [now, *present]]).T
        drawn = [np.unique(extremes(values)) for values in columns]
        return tuple(
            Line(name, generations[kept], values[kept])
            for name, values, kept in zip(self._names, columns, drawn, strict=True)
        )

    def _count_before(self, generation: int) -> int:
        return bisect.bisect_left(self._rows[: self._count, 0], generation)
