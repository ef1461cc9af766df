"""The record of a model's run: all that is needed to repeat it, and the user's statistics of it.

    generation    0 ───────── 12 ───────── 30 ───────── 41 ───────── 50
                  start                                 present      end
    inputs        wind=1      wind=3
    paint         a stroke                 two strokes

*Paint* is what the user draws with the pen, and a generation's state includes its paint. After the
user goes back, the record extends past the present. Stepping or painting then discards that part.
"""

import copy
import operator
from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.models.calls import Inputs
from lifescope.engine.models.field import Values
from lifescope.engine.models.measures import MeasureTable
from lifescope.engine.models.view import Index

_generation_of = operator.itemgetter(0)


@dataclass(frozen=True, eq=False)
class Patch:
    """The cells of a model's layer that the user painted with one move of the pen."""

    layer: int
    cells: NDArray[np.unsignedinteger[Any]]
    """An array of shape (2, count) that holds the painted cells' rows, and then their columns."""
    values: NDArray[Any]
    """The value or colour that a pen stroke left in each cell, or one for all if `is_uniform`."""
    is_uniform: bool

    @classmethod
    def of(cls, layer: int, cells: Index, painted: Values) -> "Patch":
        """Return a compact record of a pen stroke, given its `cells` and the array after painting.

        `cells` may list a cell more than once.
        """
        shape = painted.shape[:2]
        distinct = np.unravel_index(np.unique(np.ravel_multi_index(cells, shape, "wrap")), shape)
        values = np.asarray(painted[distinct])
        is_uniform = bool(len(values) and (values == values[0]).all())
        small = np.array(distinct, np.min_scalar_type(max(shape)))
        return cls(layer, small, np.array(values[0]) if is_uniform else values, is_uniform)

    def within(self, shape: tuple[int, ...]) -> tuple[Index, NDArray[Any]]:
        """Return the cells of this pen stroke that lie in an array of `shape`, and their values."""
        rows, columns = self.cells.astype(np.intp)
        fits = (rows < shape[0]) & (columns < shape[1])
        return (rows[fits], columns[fits]), self.values if self.is_uniform else self.values[fits]


@dataclass(eq=False)
class RunRecord:
    """The history of one run of a model: its parameters, seeds, painted cells and statistics.

    A reset starts a new record.
    """

    setup_values: dict[str, Any] = field(default_factory=dict)
    """The parameter values with which the user's `setup` function made this run's first state."""
    setup_seed: int = 0
    """The random seed with which the user's `setup` function made this run's first state."""
    start: int = 0
    """The earliest generation to which a model can rewind: 0, unless its run came from a file."""
    end: int = 0
    """The last generation in a model's recorded history. After a rewind, it is past the present."""
    inputs: list[tuple[int, Inputs]] = field(default_factory=list)
    """A log of a model's parameters and seed, as (generation, `Inputs`) pairs.

    It has an entry for the run's first step, and one for each later change.
    """
    paint: dict[int, list[Patch]] = field(default_factory=dict)
    """The pen strokes that the user painted on the model in each generation, in order."""
    outside_edits: list[int] = field(default_factory=list)
    """Each generation in which the user's code changed a model's state between two steps.

    Such a change cannot be replayed. Changes before the run's first step are not listed.
    """
    measures: MeasureTable = field(default_factory=MeasureTable)

    def inputs_at(self, generation: int) -> Inputs:
        """Return the parameters and seed with which the model stepped on from `generation`."""
        return self.inputs[bisect_right(self.inputs, generation, key=_generation_of) - 1][1]

    def end_at(self, generation: int) -> None:
        """Discard a model's recorded history after `generation`.

        The parameters and seed that were logged for the step from `generation` are discarded too.
        """
        while self.inputs and self.inputs[-1][0] >= generation:
            self.inputs.pop()
        if generation < self.end:
            self.paint = {at: patches for at, patches in self.paint.items() if at <= generation}
            del self.outside_edits[bisect_right(self.outside_edits, generation) :]
            self.measures.drop_after(generation)
        self.end = generation

    def without_measures(self) -> "RunRecord":
        """Return an independent copy of a run's history, with an empty table of statistics."""
        other = copy.copy(self)
        other.inputs, other.outside_edits = list(self.inputs), list(self.outside_edits)
        other.paint = {at: list(patches) for at, patches in self.paint.items()}
        other.measures = MeasureTable()
        return other

    def describe(self) -> dict[str, Any]:
        """Return a run's history as plain data and numpy arrays, for a pickle or a file."""
        return {
            "setup_values": dict(self.setup_values),
            "setup_seed": self.setup_seed,
            "start": self.start,
            "end": self.end,
            "inputs": [(at, dict(values), seed) for at, (values, seed) in self.inputs],
            "paint": [
                (at, one.layer, one.cells, one.values, one.is_uniform)
                for at, patches in self.paint.items()
                for one in patches
            ],
            "outside_edits": list(self.outside_edits),
            "measures": self.measures.describe(),
        }

    @classmethod
    def from_description(cls, fields: Mapping[str, Any]) -> "RunRecord":
        """Rebuild the history of a model's run from the plain data that `describe` returned.

        Damaged data raises ValueError, TypeError or KeyError.
        """
        whole = operator.index
        record = cls(
            dict(fields["setup_values"]),
            whole(fields["setup_seed"]),
            whole(fields["start"]),
            whole(fields["end"]),
            [
                (whole(at), Inputs(dict(values), whole(seed)))
                for at, values, seed in fields["inputs"]
            ],
            outside_edits=sorted(map(whole, fields["outside_edits"])),
            measures=MeasureTable.from_description(fields["measures"]),
        )
        for at, layer, cells, values, is_uniform in fields["paint"]:
            patch = Patch(whole(layer), np.asarray(cells), np.asarray(values), bool(is_uniform))
            has_cells = patch.cells.dtype.kind == "u" and patch.cells.shape[:-1] == (2,)
            if not (has_cells and (is_uniform or len(patch.values) == patch.cells.shape[1])):
                raise ValueError("the record of the paint is damaged")
            record.paint.setdefault(whole(at), []).append(patch)
        return record
