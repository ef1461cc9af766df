"""A model's measures: the user's statistics of its state, and the table of their values.

measures={"mean": np.mean, "people": lambda state: {"S": ..., "I": ...}}

generation   mean    S    I      a column for each number,
             ────   ───────      and a group of columns, or one plot, for each measure
"""

import operator
from array import array
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.models.calls import Function, checked_function
from lifescope.engine.models.parameters import items_by_name
from lifescope.engine.system.errors import OptionError, describe_value, quoted

GivenMeasures = Mapping[str, Function | Mapping[str, Function]]
Columns = dict[str, NDArray[Any]]


class Column(NamedTuple):
    name: str
    group: str
    """The name of the measure (a user's statistic of a model) that fills this table column."""


class Measures:
    """The user's functions from `measures=`, which compute statistics of a model's state."""

    def __init__(self, given: GivenMeasures | None) -> None:
        self.given: dict[str, Any] = dict(items_by_name(given, "measures", '{"mean": np.mean}'))
        self._functions: dict[str, Function] = {}
        self.call: Callable[[Function, Any], Any] = operator.call
        """A hook, `call(function, state)`, that runs a user's statistics function on a model.

        By default it is just `function(state)`. A model on the GPU sets a hook that runs the
        function there if it can.
        """
        known = ["generation"]
        for group, measure in self.given.items():
            if isinstance(measure, Mapping):
                for key, function in measure.items():
                    checked_function(function, f"the measure {quoted(key)}")
                known += map(str, measure)
                self._functions[group] = partial(self._call_each, dict(measure))
            else:
                function = checked_function(measure, f"the measure {quoted(group)}")
                self._functions[group] = partial(self._call_one, function)
        # A function may return a dict, so the other columns are known only once it is called.
        check_distinct(known)

    def _call_one(self, function: Function, state: Any) -> Any:
        return self.call(function, state)

    def _call_each(self, functions: Mapping[str, Function], state: Any) -> dict[str, Any]:
        return {name: self.call(function, state) for name, function in functions.items()}

    def of(self, state: Any) -> list[tuple[str, str, float]]:
        """Call the user's statistics functions (measures) on a model's state.

        Return (name, group, number) for each number that they give. The group is the name of the
        measure, which may give several numbers.
        """
        entries = []
        for group, function in self._functions.items():
            result = function(state)
            named = result.items() if isinstance(result, Mapping) and result else [(group, result)]
            entries += [(str(name), group, _number(value, name)) for name, value in named]
        return entries


class MeasureTable:
    """The user's statistics of a model's run, in a row for each generation that was measured.

    A row takes 8 bytes for each number, and 8 for its generation.
    """

    def __init__(self) -> None:
        self.columns: tuple[Column, ...] = ()
        """The columns of a table of a model's statistics, besides the generation column.

        They are set by the first row stored.
        """
        self._generations = array("q")
        self._numbers = array("d")
        """The numbers in a table of a model's statistics, in one flat array, row after row."""
        self.is_thinned = False

    @property
    def row_bytes(self) -> int:
        return 8 * (1 + len(self.columns))

    @property
    def nbytes(self) -> int:
        return len(self._generations) * self.row_bytes

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    def store(self, generation: int, entries: Sequence[tuple[str, str, float]]) -> list[float]:
        """Store a model's statistics as the table row for `generation`, and return that row.

        `entries` is the result of `Measures.of`. The returned list has one number for each
        statistic, in the order of the columns.
        """
        numbers = {(name, group): number for name, group, number in entries}
        if not self.columns or len(numbers) < len(entries):
            check_distinct(["generation", *(name for name, _, _ in entries)])
            self.columns = tuple(Column(*column) for column in numbers)
        if tuple(numbers) != self.columns and (odd := numbers.keys() ^ set(self.columns)):
            name, group = min(odd)
            raise OptionError(
                f"the measure {quoted(group)} gives {quoted(name)} in only some generations",
                "have it return the same keys every time",
            )
        row = [numbers[column] for column in self.columns]
        generations, width = self._generations, len(row)
        index = bisect_left(generations, generation)
        is_last = index == len(generations)
        is_inserted = not is_last and generations[index] != generation
        # A new last row overwrites any numbers that an interrupt left without their generation.
        self._numbers[index * width : (index + (not is_inserted)) * width] = array("d", row)
        if is_last or is_inserted:
            generations.insert(index, generation)
        return row

    def drop_after(self, generation: int) -> None:
        count = bisect_right(self._generations, generation)
        del self._generations[count:], self._numbers[count * len(self.columns) :]

    def thin(self, most: int, present: int) -> None:
        """Shrink a model's table of statistics to at most `most` rows.

        The latest rows make up half of those kept, and the rest are spread evenly before them. The
        row for the generation `present` is kept as well.
        """
        generations, width = np.array(self._generations, np.int64), len(self.columns)
        if len(generations) <= most:
            return
        recent = len(generations) - most // 2
        spread = np.linspace(generations[0], generations[recent - 1], most // 2).astype(np.int64)
        is_kept = generations == present
        is_kept[recent:] = True
        is_kept[np.searchsorted(generations[:recent], spread)] = True
        numbers = np.frombuffer(self._numbers)[: len(generations) * width].reshape(-1, width)
        kept = array("q", generations[is_kept].tobytes()), array("d", numbers[is_kept].tobytes())
        self._generations, self._numbers = kept
        self.is_thinned = True

    def rows(self, first: int, last: int, most: int | None = None) -> Columns:
        """Return a copy of a model's statistics from generation `first` to `last`, by column name.

        If there are more than `most` rows, return about `most` spread evenly, and the last row.
        """
        start, end = bisect_left(self._generations, first), bisect_right(self._generations, last)
        # An odd stride shows both values of a measure that alternates between generations.
        stride = ((end - start) // most) | 1 if most else 1
        chosen = np.arange(start, end + stride - 1, stride).clip(max=end - 1)
        numbers, width = np.frombuffer(self._numbers), len(self.columns)
        columns = {name: numbers[index::width][chosen] for index, name in enumerate(self.names)}
        return {"generation": np.frombuffer(self._generations, np.int64)[chosen], **columns}

    def describe(self) -> dict[str, Any]:
        """Return a model's table of statistics as plain data, which `from_description` reads."""
        return {
            "columns": [tuple(column) for column in self.columns],
            "generations": np.array(self._generations, np.int64),
            "numbers": np.array(self._numbers)[: len(self._generations) * len(self.columns)],
        }

    @classmethod
    def from_description(cls, fields: Mapping[str, Any]) -> "MeasureTable":
        table = cls()
        table.columns = tuple(Column(str(name), str(group)) for name, group in fields["columns"])
        table._generations.frombytes(np.asarray(fields["generations"], np.int64).tobytes())
        table._numbers.frombytes(np.asarray(fields["numbers"], float).tobytes())
        is_in_order = np.all(np.diff(table._generations) > 0)
        if not is_in_order or len(table._numbers) != len(table._generations) * len(table.columns):
            raise ValueError("the table of measures is damaged")
        return table


def check_distinct(names: Iterable[str]) -> None:
    """Raise `OptionError` if two columns in a model's table of statistics have the same name."""
    for name, count in Counter(names).items():
        if count > 1:
            raise OptionError(
                f"the table of measures would have two columns named {quoted(name)}",
                "give one of them another name",
            )


def _number(value: Any, name: object) -> float:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        raise OptionError(
            f"the measure {quoted(name)} gave {describe_value(value)}",
            "it must give one number, or a dict of numbers",
        ) from None
