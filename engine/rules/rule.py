"""`Rule`, the interface between a family of rules and everything that runs one."""

from abc import ABC, abstractmethod
from functools import lru_cache

from lifescope.engine.grid import bits
from lifescope.engine.grid.bits import Words
from lifescope.engine.grid.topology import Topology
from lifescope.engine.rules.circuit import Circuit, Wire, transposed


class Rule(ABC):
    """The base class of all rules. A rule is parsed once, and is then passed round as a value.

    A subclass must be a frozen dataclass with hashable fields: equal rules share one circuit and
    its compiled code, and rules are pickled to child processes.

        It must define      name, states, is_hexagonal, next_planes
        It may override     planes, encode, decode    to hold cells in another form than state bits
                            fills_empty_space         if a cell can be born among dead ones
                            grid_for                  if it cannot run on every grid
                            definition                if its name does not say what it does

    Only `Binary` overrides `has_b0` and `alternates`. The package's docstring says how to register
    a new family.

    A universe holds cells as bit planes (see `grid/bits.py`). By default plane n is bit n of the
    state, but a rule may choose a form that takes fewer gates. State 0 must be 0 in every plane.
    """

    reach = 1
    """The greatest distance, in cells, that a change can travel in one generation."""

    @property
    @abstractmethod
    def name(self) -> str:
        """The rule's canonical spelling, such as "B3/S23", without a suffix for the grid.

        Saved files hold it, so it must parse to this rule.
        """

    @property
    @abstractmethod
    def states(self) -> int:
        """The number of states, from 2 to 256, including the dead state 0."""

    @property
    @abstractmethod
    def is_hexagonal(self) -> bool:
        """Whether cells are hexagons, which ignore their north-east and south-west neighbours."""

    @property
    def definition(self) -> str:
        """The text of the rule's `.rule` file, or "" for a rule like B3/S23 that needs no file."""
        return ""

    def grid_for(self, asked: Topology) -> Topology:
        """Return the requested grid, enlarged if this rule needs that to run on it.

        Raises `RuleError` if the rule cannot run on such a grid at all.
        """
        return asked

    @abstractmethod
    def next_planes(self, offset_rows: int | None, true_cells: bool) -> list[Wire]:
        """Return one wire for each plane, which gives a cell's bit in the next generation.

        Build the wires with `& | ^ ~` from `cell(plane, dx).at(dy)`, which is that plane's bit in
        the cell `dx` to the right and `dy` down (each -1, 0 or 1); see `circuit.py`. To count
        neighbours, call a `Binary` rule's `next_planes`, which reads plane 0 as "alive", or
        `synthesis.synthesise`. To compare neighbours with the cell itself, add up the comparisons
        with `circuit.add`, and test the sum with `synthesis.synthesise_from_number`.
        For a list of cases, use `extended.CaseBuilder`.

        Most families ignore both arguments, or pass them on to a `Binary` rule. `offset_rows` is
        the grid's `Topology.offset_rows`, and is None unless the rule is hexagonal. `true_cells`
        asks a B0 rule to step the true cells instead of the stored ones.
        """

    @property
    def state_bits(self) -> int:
        """The number of bits that it takes to write the rule's highest state in binary."""
        return (self.states - 1).bit_length()

    @property
    def planes(self) -> int:
        """The number of bit planes in which a universe holds this rule's cells."""
        return self.state_bits

    def encode(self, state_bits: Words) -> Words:
        """Convert bit planes of the states' binary digits to the planes that this rule steps."""
        return bits.with_planes(state_bits, self.planes)

    def decode(self, planes: Words) -> Words:
        """Convert the bit planes that this rule steps to planes of the states' binary digits."""
        return planes

    @property
    def has_b0(self) -> bool:
        """Whether this is a two-state rule with B0, whose stored cells may be inverted.

        Under B0 a cell with no live neighbours is born. `binary.py` explains stored and true cells.
        """
        return False

    @property
    def fills_empty_space(self) -> bool:
        """Whether a cell stored as 0 can come alive when all its neighbours are 0 too.

        If so, only a finite grid can run the rule, and every cell must be stepped. This is false
        for a two-state rule with B0, whose cells are stored inverted to keep the background 0.
        """
        return False

    @property
    def alternates(self) -> bool:
        """Whether a B0 rule's background blinks: alive in odd generations, dead in even ones."""
        return False

    def is_inverted(self, generation: int) -> bool:
        """Return whether this generation's stored cells are inverted, as a B0 rule's may be."""
        return self.has_b0 and (generation % 2 == 1 or not self.alternates)

    @property
    def circuit(self) -> Circuit:
        """The logic circuit that steps this rule, on any grid without offset hexagonal rows.

        It works on the stored cells, which under B0 are inverted whenever the background is alive.
        """
        return _circuit(self, None, False, False)

    def circuit_on(self, topology: Topology, is_transposed: bool = False) -> Circuit:
        """Return the circuit for a grid, which allows for any offset rows.

        The circuit steps the true cells if `steps_true_cells` says so, and otherwise the stored
        ones. With `is_transposed`, it is for cells whose rows and columns have been swapped.
        """
        return _circuit(self, topology.offset_rows, self.steps_true_cells(topology), is_transposed)

    def gates_on(self, topology: Topology) -> Circuit:
        """Return the circuit for a grid on the GPU, which cannot use a lookup table.

        Raises `GpuError` if the rule needs too many gates.
        """
        return _circuit(self, topology.offset_rows, self.steps_true_cells(topology), False)

    def steps_true_cells(self, topology: Topology) -> bool:
        """Return whether a B0 rule's cells must be stepped on this grid without being inverted.

        A universe holds 0 outside its edges and under its mask, and among inverted cells 0 means
        alive. So inverting is ruled out if those cells have to stay dead.
        """
        return self.has_b0 and (topology.truly_dead or topology.mask is not None)


@lru_cache(maxsize=256)
def _circuit(rule: Rule, offset_rows: int | None, true_cells: bool, is_transposed: bool) -> Circuit:
    """Build a rule's circuit. Equal rules must share one, since it is the key to compiled code."""
    wires = rule.next_planes(offset_rows, true_cells)
    return Circuit(transposed(wires) if is_transposed else wires)
