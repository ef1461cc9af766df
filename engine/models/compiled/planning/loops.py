"""Cuts one pass over a model's grid into boxes of cells in which every read is at a fixed offset.

In `np.roll(a, 1, axis=1) + a`, the first column reads the last one, and every other column reads
its neighbour:

    ┌─┬─────────────┐
    │A│      B      │     A:  out[i, 0]     = a[i, n - 1] + a[i, 0]
    │ │             │     B:  out[i, 1 + j] = a[i, j]     + a[i, 1 + j]
    └─┴─────────────┘

Each box is then a plain `Loop` with no tests in it. Both of these loops have the same `Formula`,
"load, load, add", and differ only in their `Access`es (which cells they read and write), so one
kernel serves both. Rolls, padding, slices and assignment to slices all disappear in this way.
"""

import math
from collections.abc import Collection, Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from lifescope.engine.models.compiled.planning.graph import CannotTrace, DType, Graph, NodeKind
from lifescope.engine.models.compiled.planning.index_map import Axis, IndexMap, slab, whole

_MOST_LOOPS = 400


class InstructionKind(Enum):
    """The two opcodes that the compiler adds to a step function's own array operations.

    `LOAD` reads a cell from memory, and `CAST` converts a value to another dtype.
    """

    LOAD = auto()
    CAST = auto()


class Instruction(NamedTuple):
    """One operation, such as a load, a cast or a ufunc, in a kernel's computation of a cell."""

    function: np.ufunc | NodeKind | InstructionKind
    dtype: DType
    arguments: tuple[int, ...] = ()
    """The indices of the kernel's earlier instructions whose results this instruction takes."""
    access: int = -1
    """The index in `Loop.accesses` of the entry that says which cell this instruction reads.

    Only a load, a gather and a random draw have one.
    """
    are_numbers: tuple[bool, ...] = ()
    """For a kernel's call of a slow ufunc such as `exp`, whether each argument is a scalar.

    It is empty for any other instruction.
    """

    @property
    def is_slow(self) -> bool:
        """Whether this instruction is a ufunc that is slow to compute, such as `exp`."""
        return bool(self.are_numbers)


class Formula(NamedTuple):
    """The instructions that a kernel runs to compute one cell of each of its output arrays."""

    instructions: tuple[Instruction, ...]
    results: tuple[int, ...]


class Access(NamedTuple):
    """One read or write of an array by a compiled loop: which array, and which of its cells.

    Fancy indexing finds its cells only at run time, so `cells` then gives just the array's first
    cell, to which the offsets are added. An array of random numbers is not in memory, so `cells`
    then says which of its numbers to generate.
    """

    node: int
    cells: IndexMap


class Loop(NamedTuple):
    """The compiler's description of one loop, which computes a slice of an array by one formula.

    `formula` has the loads, casts and ufuncs that compute one cell of the slice. `accesses` lists
    the loop's reads of arrays, and then its writes.
    """

    formula: Formula
    accesses: tuple[Access, ...]


def loops_for(graph: Graph, outputs: Sequence[int], in_memory: Collection[int]) -> tuple[Loop, ...]:
    """Return the loops that compute the graph nodes `outputs`, which all have one shape.

    The loops load the graph's inputs and the nodes `in_memory`, and compute any other node that
    they need.
    """
    loops: list[Loop] = []
    waiting = [whole(graph.operations[outputs[0]].shape)]
    while waiting:
        box = waiting.pop()
        try:
            loops.append(_LoopBuilder(graph, in_memory).build(outputs, box))
        except _MustSplit as split:
            waiting += (box.select(slab(box.shape, split.axis, run)) for run in split.runs if run)
        if len(loops) + len(waiting) > _MOST_LOOPS:
            raise CannotTrace("it shifts or assigns to too many separate parts of an array")
    return tuple(reversed(loops))


class _MustSplit(Exception):
    """Raised when no single formula computes a whole slice of an array, so the slice must be cut.

    For example, the first column of `np.roll(a, 1, axis=1)` comes from the far side of `a`, unlike
    the other columns. `runs` has the range of positions along `axis` for each new slice.
    """

    def __init__(self, axis: int, runs: list[range]) -> None:
        self.axis, self.runs = axis, runs


class _LoopBuilder:
    """Turns a step function's array operations into one loop that computes a slice of the results.

    It works back from the results to the arrays in memory, and lists the loads, casts and ufuncs
    that are needed for one cell.
    """

    def __init__(self, graph: Graph, in_memory: Collection[int]) -> None:
        self._graph, self._in_memory = graph, in_memory
        self._places: dict[Instruction, int] = {}
        self._dtypes: list[DType] = []
        self._accesses: list[Access] = []
        self._known: dict[Access, int] = {}

    def build(self, outputs: Sequence[int], box: IndexMap) -> Loop:
        results = tuple(self._value(node, box) for node in outputs)
        accesses = *self._accesses, *(Access(node, box) for node in outputs)
        return Loop(Formula(tuple(self._places), results), accesses)

    def _add(self, instruction: Instruction) -> int:
        """Append an instruction to the kernel unless it has an equal one, and return its index."""
        if instruction not in self._places:
            self._places[instruction] = len(self._dtypes)
            self._dtypes.append(instruction.dtype)
        return self._places[instruction]

    def _access(self, node: int, cells: IndexMap) -> int:
        self._accesses.append(Access(node, cells))
        return len(self._accesses) - 1

    def _value(self, node: int, cells: IndexMap) -> int:
        """Return the index of the kernel instruction that gives a graph node's value at `cells`."""
        key = Access(node, cells)
        if key not in self._known:
            self._known[key] = self._new_value(node, cells)
        return self._known[key]

    def _new_value(self, node: int, cells: IndexMap) -> int:
        function, _, dtype, reads, regions, is_slow = self._graph.operations[node]
        if function is NodeKind.INPUT or node in self._in_memory:
            return self._add(
                Instruction(InstructionKind.LOAD, dtype, access=self._access(node, cells))
            )
        for place, region in enumerate(regions):
            if in_region := _within(region, cells):
                return self._operand(node, place, in_region)
        places = range(1 if function is NodeKind.GATHER else 0, len(reads))
        arguments = tuple([self._operand(node, place, cells) for place in places])
        if function is NodeKind.GATHER:
            first_cell = IndexMap(cells.shape, (Axis(0),) * len(arguments))
            access = self._access(self._graph.operands[node][0], first_cell)
            return self._add(Instruction(function, dtype, arguments, access))
        if function is NodeKind.DRAW:
            return self._add(Instruction(function, dtype, arguments, self._access(node, cells)))
        are_numbers = tuple([not read.cells.axes for read in reads]) if is_slow else ()
        return self._add(Instruction(function, dtype, arguments, are_numbers=are_numbers))

    def _operand(self, node: int, place: int, cells: IndexMap) -> int:
        """Extend the kernel being built so that it gets one argument of an array operation.

        `node` is the operation's index, and `place` is the argument's position. Return the index of
        the kernel instruction that gives the argument, cast as the operation needs.
        """
        operation = self._graph.operations[node]
        read, operand = operation.reads[place], self._graph.operands[node][place]
        # Each read of padding gets its own load, so that edge boxes share the inner box's formula.
        is_padding = operation.function is NodeKind.PIECES and not read.cells.axes
        value = (self._new_value if is_padding else self._value)(operand, read.cells.select(cells))
        if self._dtypes[value] == read.dtype:
            return value
        return self._add(Instruction(InstructionKind.CAST, read.dtype, (value,)))


def _within(region: IndexMap, cells: IndexMap) -> IndexMap | None:
    """Given two slices of one array, return the position of `cells` relative to `region`.

    For the region `a[10:20]` and the cells `a[12:15]`, the result describes `[2:5]`. Return None if
    none of the cells is in the region, and raise `_MustSplit` if only some are.
    """
    axes = [Axis(0)] * len(region.shape)
    split = None
    for outer, inner in zip(region.axes, cells.axes, strict=True):
        length, step = (region.shape[outer.follows], outer.step) if outer.step else (1, 1)
        count = cells.shape[inner.follows] if inner.step else 1
        if (period := abs(step) // math.gcd(step, inner.step)) > 1:
            # The region is strided, so the box is first cut into boxes whose strides match it.
            runs = [range(first, count, period) for first in range(period)]
            split = split or _MustSplit(inner.follows, runs)
            continue
        start, misalignment = divmod(inner.start - outer.start, step)
        stride = inner.step // step
        inside = _steps_inside(start, stride, count, length)
        if misalignment or not inside:
            return None
        if len(inside) < count:
            runs = [range(inside.start), inside, range(inside.stop, count)]
            split = split or _MustSplit(inner.follows, runs)
        elif outer.step:
            axes[outer.follows] = Axis(start, stride, inner.follows)
    if split:
        raise split
    return IndexMap(cells.shape, tuple(axes))


def _steps_inside(start: int, stride: int, count: int, length: int) -> range:
    """Return those `n` in `range(count)` for which `0 <= start + stride * n < length`."""
    if not stride:
        return range(count if 0 <= start < length else 0)
    if stride < 0:
        start, stride = length - 1 - start, -stride
    return range(max(0, -(start // stride)), min(count, (length - 1 - start) // stride + 1))
