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
    """One bit for every cell: an input of a rule's logic circuit, or a gate applied to other wires.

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
        """Return this `Wire` as seen in the row above (-1), the same row (0) or the row below (1).

        The wire must read one row of cells only, so it must not be built from a result of `at`.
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
    """An input of a rule's logic circuit: one bit plane's bit in the cell `dx` to the right."""

    plane: int
    dx: int


@dataclass(eq=False, kw_only=True)
class _RowInput(Wire):
    """A `Wire` that reads `source`, a value computed from one row, in the row `dy` further down."""

    source: Wire
    dy: int


ZERO = Wire()
ONE = Wire()
ODD_GENERATION = Wire()
"""An input of a rule's logic circuit that is 1 while stepping from an odd generation.

Any gate may use it, whether the gate works along one row or combines several rows.
"""
ODD_ROW = Wire()
"""An input of a rule's logic circuit that is 1 in a board's odd rows, where the top row is 0.

Only gates that work along one row may use it, and not those that combine rows.
"""


@cache
def cell(plane: int, dx: int) -> Wire:
    """Return the `Wire` for one bit plane's bit in the cell `dx` to the right (-1, 0 or 1).

    It reads a single row. Call `Wire.at` on it, or on a wire built from it, to say which row.
    """
    return _CellInput(plane=plane, dx=dx)


def choose(condition: Wire, if_set: Wire, if_clear: Wire) -> Wire:
    """Return a `Wire` that equals `if_set` where `condition` is set, and `if_clear` elsewhere."""
    # Compilers turn this form into one select instruction.
    return if_clear ^ ((if_set ^ if_clear) & condition)


def any_of(wires: Iterable[Wire]) -> Wire:
    """Return a `Wire` that is the OR of the given ones, built as a balanced tree of gates."""
    listed = list(wires) or [ZERO]
    half = len(listed) // 2
    return any_of(listed[:half]) | any_of(listed[half:]) if half else listed[0]


def add(first: Wire, second: Wire, third: Wire, differ: Wire | None = None) -> tuple[Wire, Wire]:
    """Add three bits, and return the ones bit and the twos bit of the sum (a full adder).

    Pass `first ^ second` as `differ` if that `Wire` exists already, to save a gate.
    """
    differ = differ or first ^ second
    return differ ^ third, choose(differ, third, first)


def in_order(outputs: Sequence[Wire]) -> list[Wire]:
    """List these outputs of a logic circuit and every `Wire` that they depend on, operands first.

    The search stops at a result of `Wire.at`, which counts as an input.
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

    The circuit is given, and returned, as its outputs. It must not use `ODD_ROW`.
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
    """One gate of a circuit, with the numbered slots that hold its operands and its result."""

    gate: Callable[..., Any]
    operands: tuple[int, ...]
    target: int


class _Stage:
    """Part of a logic circuit, as a list of gates that read and write numbered slots.

    It is either the part that works along one row of cells, or the part that combines three rows. A
    slot is reused after the last use of its value, which frees numpy's arrays while they are still
    in the processor's cache.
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

    There is an output for each bit plane. If the circuit has a `lookup`, its outputs are instead
    the inputs of those lookup tables.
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
        """Whether the circuit steps odd generations differently from even ones."""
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
        """Run the gates that work along one row of cells, and return their results.

        `across_rows` then combines the results of three rows. `read(plane, dx)` gives a bit plane's
        bits in the cells `dx` to the right. `odd` has its bits set in an odd generation, and
        `odd_row` in an odd row.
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
        """Run the gates that combine three rows, and return the outputs for the middle row.

        `read(n, dy)` gives result n of `along_row`, for the row `dy` further down.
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
        """Run the circuit of a rule with one bit plane on n separate neighbourhoods of 3×3 cells.

        `squares` is `[row, column, n]`, and the result is `[output, n]`. `odd` says whether the
        generation is odd.
        """
        parity = np.full(squares.shape[2], odd)
        rows = [self.along_row(lambda _, dx, row=row: row[dx + 1], parity) for row in squares]  # type: ignore[misc]
        return np.array(self.across_rows(lambda index, dy: rows[dy + 1][index], parity))
