"""Numbers logged by generation, such as a world's population or a model's statistics, to plot."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

MOST_ROWS = 1 << 15
"""The most generations for which a `SeriesLog` keeps values to plot, such as the population."""

_DRAWN_STRETCHES = 400  # A long series is cut into this many parts, and two points of each drawn.
_LARGEST_PLOTTED = 10**300  # Plots work in floats, so a larger integer is drawn as this.
_LARGEST_PLAIN_GENERATION = 1 << 40  # A plot that starts later counts from its own start.


@dataclass(frozen=True, eq=False)
class Plot:
    """A graph of one quantity against generation, thinned to few enough points to draw."""

    name: str
    origin: int
    """The generation that the plot's x values are counted from.

    It is 0 unless the generations are so large that floats might not tell them apart.
    """
    xs: Floats
    ys: Floats
    """The plot's y values. A NaN breaks the curve where generations were not logged."""
    gaps: Floats
    """The plotted points on either side of each run of generations that were not logged.

    The array is indexed `[gap, (before, after), (x, y)]`.
    """
    least: float
    most: float
    is_complete: bool
    """Whether the plot skips no generation, so `least` and `most` are the series' true extremes."""
    group: str = ""
    """The name of the model's measure (a function of its state) that this curve comes from.

    One measure may give several curves, which are then drawn on the same axes.
    """

    @classmethod
    def of_samples(cls, name: str, group: str, xs: NDArray[np.int64], ys: Floats) -> "Plot":
        """Return a `Plot` of the values `ys` at generations `xs`, unbroken where `xs` skips."""
        drawn, no_gaps = np.unique(_extremes(ys)), np.empty((0, 2, 2))
        is_complete = bool(xs[-1] + 1 - xs[0] == len(xs))
        points = xs[drawn].astype(float), ys[drawn]
        return cls(name, 0, *points, no_gaps, ys.min(), ys.max(), is_complete, group)


class SeriesLog:
    """A log of integers to plot, with a column for each quantity and a row for each generation."""

    def __init__(self, names: Sequence[str], *, bridged_share: float = 0) -> None:
        """Make an empty log of quantities, such as the population, measured in each generation.

        Generations and values are exact at any size. A full log loses its oldest row. A plot draws
        its line straight across any gap narrower than `bridged_share` of its width.
        """
        self._names = names
        self._bridged_share = bridged_share
        self._columns: list[list[int]] = [[] for _ in range(1 + len(names))]
        """The log's columns: generation numbers, then the values of each logged quantity."""

    @property
    def generations(self) -> Sequence[int]:
        return self._columns[0]

    @property
    def missing(self) -> int:
        """How many generations have no values to plot, between the first and last that do."""
        return _count_missing(self.generations)

    def record(self, generation: int, values: Sequence[int]) -> None:
        """Store the `values` to plot for `generation`, dropping any old ones from there on."""
        if self.generations and self.generations[-1] >= generation:
            self.forget_from(generation)
        for column, value in zip(self._columns, (generation, *values), strict=True):
            column.append(value)
            if len(column) > MOST_ROWS:
                del column[0]

    def forget_from(self, generation: int) -> None:
        """Delete the rows for `generation` and all later ones from the log of a plot's data."""
        kept = bisect_left(self.generations, generation)
        for column in self._columns:
            del column[kept:]

    def lacks(self, generation: int) -> bool:
        """Return whether `generation` has no values to plot, but earlier and later ones do."""
        index = bisect_left(self.generations, generation)
        return 0 < index < len(self.generations) and self.generations[index] != generation

    def fill(self, generation: int, values: Sequence[int]) -> None:
        """Fill a gap in the log of a plot's data, by inserting a row of `values` for `generation`.

        Gaps arise when the world steps many generations at once. The rows stay in generation order.
        """
        index = bisect_left(self.generations, generation)
        for column, value in zip(self._columns, (generation, *values), strict=True):
            column.insert(index, value)

    def plots(self, generation: int, values: Sequence[int]) -> tuple[Plot, ...]:
        """Return a graph of each logged quantity, such as population, against generation.

        The graphs end at `generation`, where the quantities have the given `values`. Later
        generations are left out but stay logged, as the user may return to them.
        """
        count = bisect_left(self.generations, generation)
        generations, *series = columns = [column[:count] for column in self._columns]
        for column, value in zip(columns, (generation, *values), strict=True):
            column.append(value)
        origin = int(generations[0]) if generations[0] > _LARGEST_PLAIN_GENERATION else 0
        xs = self._as_floats([one - origin for one in generations] if origin else generations)
        is_complete = not _count_missing(generations)
        return tuple(
            self._plot(name, origin, xs, column, is_complete)
            for name, column in zip(self._names, series, strict=True)
        )

    def _plot(
        self, name: str, origin: int, xs: Floats, values: Sequence[int], is_complete: bool
    ) -> Plot:
        ys = self._as_floats(values)
        least, most = min(values), max(values)
        before_gaps = np.flatnonzero(np.diff(xs) > max(1, self._bridged_share * (xs[-1] - xs[0])))
        beside_gaps = np.column_stack([before_gaps, before_gaps + 1])
        drawn = np.union1d(_extremes(ys), beside_gaps)
        breaks = np.searchsorted(drawn, before_gaps + 1)
        return Plot(
            name,
            origin,
            np.insert(xs[drawn], breaks, xs[before_gaps]),
            np.insert(ys[drawn], breaks, np.nan),
            np.stack([xs[beside_gaps], ys[beside_gaps]], axis=-1),
            least,
            most,
            is_complete,
        )

    def _as_floats(self, numbers: Sequence[int]) -> Floats:
        if max(numbers) > _LARGEST_PLOTTED:
            numbers = [min(number, _LARGEST_PLOTTED) for number in numbers]
        return np.array(numbers, float)


def _count_missing(generations: Sequence[int]) -> int:
    return generations[-1] + 1 - generations[0] - len(generations)


def _extremes(values: Floats) -> NDArray[np.intp]:
    """Return the indices of the values to plot, which include the peaks of `values`.

    They are the first and last, and the lowest and highest in each of a few hundred equal parts.
    The values from a long run of a model are already a sample, so their plot may still miss a peak.
    """
    length = -(-len(values) // _DRAWN_STRETCHES)
    stretches = np.pad(values, (0, -len(values) % length), "edge").reshape(-1, length)
    starts = length * np.arange(len(stretches))
    ends = [0, len(values) - 1]
    return np.concatenate([ends, starts + stretches.argmin(1), starts + stretches.argmax(1)])
