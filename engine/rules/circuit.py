"""A rule as a boolean circuit over bit planes, which every engine can run.

Rules are written with `& | ^ ~` on wires, in two stages. The first stage works along one row, from
`cell(plane, dx)`. The second works across three rows, from `wire.at(dy)`. So an engine computes
each row's first stage once, and uses it three times.

    cell(0, -1), cell(0, 0), cell(0, 1) ──► along_row ──► wire.at(-1) ─┐
                the same, a row further down          ──► wire.at(0)  ─┼─► across_rows ──► next
                the same, a row further down          ──► wire.at(1)  ─┘

For example, this wire is set in the cells whose north-west or north-east neighbour is alive:

    (cell(0, -1) | cell(0, 1)).at(-1)

A gate must not mix the two stages, and a rule's outputs belong to the second. So a cell's own bit
is `cell(plane, 0).at(0)`.

A circuit is run by applying its operators to whatever values it is given. Given numpy arrays it
computes the next generation. Given the values in `codegen/`, it writes code that will.
"""

import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.rules.lookup import Lookup

Bits = TypeVar("Bits")
"""Any type with `& | ^ ~`: numpy arrays, or symbolic values that generate code when combined."""


@dataclass(eq=False)
class Wire:
    """A signal in a rule's logic circuit, which stands for one boolean per cell of the grid.

    A wire is either an input of the circuit, or the output of a gate applied to other wires.
    Combining wires with `& | ^ ~` makes new ones. The constants `ZERO` and `ONE` are folded away.
    """

    gate: Callable[..., Any] | None = None
    operands: tuple["Wire", ...] = ()

    def __and__(self, other: "Wire") -> "Wire":
        if ZERO in (self, other):
            return ZERO
        if ONE in (self, other):
            return other if self is ONE else self
        return Wire(operator.and_, (self, other))

    def __or__(self, other: "Wire") -> "Wire":
        if ONE in (self, other):
            return ONE
        if ZERO in (self, other):
            return other if self is ZERO else self
        return Wire(operator.or_, (self, other))

    def __xor__(self, other: "Wire") -> "Wire":
        if other in (ZERO, ONE):
            return self if other is ZERO else ~self
        return other ^ self if self in (ZERO, ONE) else Wire(operator.xor, (self, other))

    def __invert__(self) -> "Wire":
        if self in (ZERO, ONE):
            return ONE if self is ZERO else ZERO
        return self.operands[0] if self.gate is operator.invert else self._inverse

    def at(self, dy: int) -> "Wire":
        """Return a logic signal that gives each cell this signal's value from `dy` rows below it.

        `dy` is -1 (the row above), 0 or 1. This signal must depend on one row of cells only, so it
        must not be built from a result of `at`.
        """
        return self if self in (ZERO, ONE) else self._row_inputs[dy + 1]

    @cached_property
    def _inverse(self) -> "Wire":
        return Wire(operator.invert, (self,))

    @cached_property
    def _row_inputs(self) -> list["Wire"]:
        return [_RowInput(source=self, dy=dy) for dy in (-1, 0, 1)]


@dataclass(eq=False, kw_only=True)
class _CellInput(Wire):
    """An input of a rule's logic circuit: for each cell, a bit of the cell `dx` to its right.

    `plane` says which bit of that cell's stored state.
    """

    plane: int
    dx: int


@dataclass(eq=False, kw_only=True)
class _RowInput(Wire):
    """A logic signal that gives each cell the value that `source` has `dy` rows below that cell.

    `source` is a signal that depends on a single row of cells.
    """

    source: Wire
    dy: int


ZERO = Wire()
ONE = Wire()
ODD_GENERATION = Wire()
"""An input of a rule's logic circuit that is 1 while stepping from an odd generation.

Any gate may use it, even one that combines several rows of cells.
"""
ODD_ROW = Wire()
"""An input to a rule's logic circuit. It is 1 in a finite grid's odd rows; the top row is row 0.

Only gates whose inputs all come from one row of cells may use it.
"""


@cache
def cell(plane: int, dx: int) -> Wire:
    """Return an input for a rule's logic circuit, which reads one bit of a nearby cell's state.

    `dx` is that cell's offset to the right (-1, 0 or 1), and `plane` says which bit of its stored
    state. To choose the row above, the same row or the row below, call `Wire.at` on the result or
    on an expression built from it.
    """
    return _CellInput(plane=plane, dx=dx)


def choose(condition: Wire, if_set: Wire, if_clear: Wire) -> Wire:
    """Return a logic signal that is `if_set` where `condition` is set, and `if_clear` elsewhere."""
    # Compilers turn this form into one select instruction.
    return if_clear ^ ((if_set ^ if_clear) & condition)


def any_of(wires: Iterable[Wire]) -> Wire:
    """Return a logic signal that is the OR of the given ones, by a balanced tree of gates."""
    listed = list(wires) or [ZERO]
    half = len(listed) // 2
    return any_of(listed[:half]) | any_of(listed[half:]) if half else listed[0]


def add(first: Wire, second: Wire, third: Wire, differ: Wire | None = None) -> tuple[Wire, Wire]:
    """Add three bits, and return the ones bit and the twos bit of the sum (a full adder).

    Pass `first ^ second` as `differ` if that logic signal exists already, to save a gate.
    """
    differ = differ or first ^ second
    return differ ^ third, choose(differ, third, first)


def in_order(outputs: Sequence[Wire]) -> list[Wire]:
    """List the logic signals `outputs` and all that they depend on, each after its operands.

    A signal made by `Wire.at` is treated as an input: it is listed, but what it depends on is not.
    """
    seen: dict[Wire, None] = {}

    def visit(wire: Wire) -> None:
        if wire not in seen:
            for operand in wire.operands:
                visit(operand)
            seen[wire] = None

    for output in outputs:
        visit(output)
    return list(seen)


def transposed(outputs: Sequence[Wire]) -> list[Wire]:
    """Rebuild a rule's logic circuit for cells whose rows and columns have been swapped.

    Take the old circuit's outputs, and return the new one's. The old one must not use `ODD_ROW`.
    """

    @cache
    def swapped(wire: Wire, dy: int) -> Wire:
        if isinstance(wire, _RowInput):
            return swapped(wire.source, wire.dy)
        if isinstance(wire, _CellInput):
            return cell(wire.plane, dy).at(wire.dx)
        if wire.gate is None:
            return wire
        return Wire(wire.gate, tuple(swapped(operand, dy) for operand in wire.operands))

    return [swapped(output, 0) for output in outputs]


_IN_PLACE: dict[Callable[..., Any], Callable[..., Any]] = {
    operator.and_: operator.iand,
    operator.or_: operator.ior,
    operator.xor: operator.ixor,
}


class _Step(NamedTuple):
    """One logic gate of a compiled rule, with the list indices of its operands and its result."""

    gate: Callable[..., Any]
    operands: tuple[int, ...]
    target: int


class _Stage:
    """Half of a rule's logic circuit, as a list of gates that read and write numbered variables.

    The first half computes values from a single row of cells, and the second combines the values of
    three adjacent rows. A variable (a *slot*) is reused after the last use of its value. That frees
    each numpy array while its memory is still in the processor's cache.
    """

    def __init__(self, outputs: Sequence[Wire]) -> None:
        wires = in_order(outputs)
        self.inputs = [wire for wire in wires if wire.gate is None]
        last_use = {operand: wire for wire in wires for operand in wire.operands}
        slots = {wire: slot for slot, wire in enumerate(self.inputs)}
        self._size = len(slots)
        self.steps: list[_Step] = []
        free: list[int] = []
        for wire in wires:
            if wire.gate is None:
                continue
            gate = wire.gate
            operands = list(wire.operands)
            dead = [
                one
                for one in dict.fromkeys(operands)
                if last_use[one] is wire and one not in outputs
            ]
            # Inputs belong to the caller, but a gate's result may be overwritten once it is dead.
            if gate in _IN_PLACE and (reusable := next((one for one in dead if one.gate), None)):
                gate = _IN_PLACE[gate]
                operands.sort(key=lambda one: one is not reusable)
            free += (slots[one] for one in dead)
            slots[wire] = free.pop() if free else self._size
            self._size = max(self._size, slots[wire] + 1)
            self.steps.append(_Step(gate, tuple(slots[one] for one in operands), slots[wire]))
        self._outputs = [slots[wire] for wire in outputs]

    def run(self, inputs: list[Bits]) -> list[Bits]:
        values: list[Any] = inputs + [None] * (self._size - len(inputs))
        for gate, operands, target in self.steps:
            if len(operands) == 2:
                values[target] = gate(values[operands[0]], values[operands[1]])
            else:
                values[target] = gate(values[operands[0]])
        return [values[slot] for slot in self._outputs]


class Circuit:
    """A rule as logic gates, which compute a cell's next state from its 3×3 neighbourhood.

    There is an output for each bit of the next state. If the circuit has a `lookup`, which finds
    that state in tables, the outputs are instead the bits by which the tables are indexed.
    """

    def __init__(self, next_planes: Sequence[Wire], lookup: Lookup | None = None) -> None:
        self.lookup = lookup
        self.planes = lookup.planes if lookup else len(next_planes)
        own = cell(0, 0).at(0)
        # Engines have no constant values, so a constant output is computed from a cell.
        constants = {ZERO: own ^ own, ONE: ~(own ^ own)}
        self._across = _Stage([constants.get(wire, wire) for wire in next_planes])
        row_inputs = [wire for wire in self._across.inputs if isinstance(wire, _RowInput)]
        sources = dict.fromkeys(row_input.source for row_input in row_inputs)
        self._shared = {source: index for index, source in enumerate(sources)}
        self._along = _Stage(list(self._shared))

    @property
    def gates(self) -> int:
        """The total number of logic gates in the circuit."""
        return len(self._along.steps) + len(self._across.steps)

    @property
    def alternates(self) -> bool:
        """Whether a rule's logic circuit steps odd generations differently from even ones."""
        return ODD_GENERATION in (*self._along.inputs, *self._across.inputs)

    @property
    def has_offset_rows(self) -> bool:
        """Whether the circuit steps odd rows differently from even ones, as on offset hexagons.

        If so, `along_row` must be given `odd_row`.
        """
        return ODD_ROW in self._along.inputs

    def along_row(
        self, read: Callable[[int, int], Bits], odd: Bits, odd_row: Bits | None = None
    ) -> list[Bits]:
        """Run the first stage of a rule's logic circuit on a row of cells, and return its results.

        `across_rows` then combines the results of three rows. `read(plane, dx)` must give, for each
        cell, bit number `plane` of the stored state of the cell `dx` to its right. `odd` has its
        bits set in an odd generation, and `odd_row` in an odd row.
        """
        masks = {ODD_GENERATION: odd} | ({} if odd_row is None else {ODD_ROW: odd_row})
        inputs = self._along.inputs
        return self._along.run(
            [
                read(wire.plane, wire.dx) if isinstance(wire, _CellInput) else masks[wire]
                for wire in inputs
            ]
        )

    def across_rows(self, read: Callable[[int, int], Bits], odd: Bits) -> list[Bits]:
        """Run the second stage of a rule's logic circuit, and return its outputs for one row.

        The first stage, `along_row`, computes a list of values from each row of cells. This stage
        combines the lists of three adjacent rows. `read(n, dy)` must give item n of the list for
        the row above (`dy` = -1), the row itself (0) or the row below (1).
        """
        shared = self._shared
        inputs = self._across.inputs
        return self._across.run(
            [
                read(shared[wire.source], wire.dy) if isinstance(wire, _RowInput) else odd
                for wire in inputs
            ]
        )

    def apply(self, squares: NDArray[Any], odd: bool = False) -> NDArray[np.bool_]:
        """Evaluate a two-state rule's logic circuit on n separate neighbourhoods of 3×3 cells.

        `squares` is `[row, column, n]`. The result has a row of n booleans for each of the
        circuit's outputs. `odd` says whether the generation is odd.
        """
        parity = np.full(squares.shape[2], odd)
        rows = [self.along_row(lambda _, dx, row=row: row[dx + 1], parity) for row in squares]  # type: ignore[misc]
        return np.array(self.across_rows(lambda index, dy: rows[dy + 1][index], parity))
