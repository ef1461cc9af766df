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

    It must define `name`, `states`, `is_hexagonal` and `next_planes`. It may override:

    - `planes`, `encode` and `decode`, to hold cells in another form than the bits of their states;
    - `fills_empty_space`, if a cell can be born among dead ones;
    - `grid_for`, if the rule cannot run on every grid;
    - `on_grid`, if the rule holds its cells differently on some grids;
    - `definition`, if the rule's name does not say what it does.

    Only `Binary` and `InvertedLargerThanLife` override `has_b0` and `alternates`. The package's
    docstring says how to register a new family.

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
        """Return the requested grid, enlarged if it is too small for this rule.

        Raises `RuleError` if the rule cannot run on such a grid at all.
        """
        return asked

    def on_grid(self, grid: Topology) -> "Rule":
        """Return this rule, or a variant of the same name that stores its cells to suit `grid`.

        For example, Larger than Life with B0 stores its cells inverted on the unbounded plane.
        """
        return self

    @abstractmethod
    def next_planes(self, offset_rows: int | None, true_cells: bool) -> list[Wire]:
        """Build the rule's logic circuit, and return a `Wire` for each bit of a cell's next state.

        A wire is a logic signal. Each bit of the cells' stored states is held in a bit plane.

        Build the wires with `& | ^ ~` from `cell(plane, dx).at(dy)`, which is that plane's bit in
        the cell `dx` to the right and `dy` down (each -1, 0 or 1); see `circuit.py`. To count
        neighbours, call a `Binary` rule's `next_planes`, which reads plane 0 as "alive", or
        `synthesis.synthesise`. To count only some neighbours, or those that match the cell itself,
        add up their wires with `circuit.add`, and test the sum with
        `synthesis.synthesise_from_number`. For a list of cases, use `extended.CaseBuilder`.

        `offset_rows` is the grid's `Topology.offset_rows`, and is None unless the rule is
        hexagonal. `true_cells` asks a B0 rule to step the cells as they really are, instead of
        inverted to keep the background 0. Most subclasses ignore these two arguments, or pass them
        on to a `Binary` rule.
        """

    @property
    def state_bits(self) -> int:
        """The number of bits that it takes to write the rule's highest state in binary."""
        return (self.states - 1).bit_length()

    @property
    def planes(self) -> int:
        """The number of bits in which each cell is stored under this rule, one per bit plane."""
        return self.state_bits

    def encode(self, state_bits: Words) -> Words:
        """Convert cells from their states in plain binary to this rule's internal encoding.

        Both forms are bit planes. Most rules use plain binary, but a Generations rule, for example,
        has a plane for "alive" and others for a dying cell's age.
        """
        return bits.with_planes(state_bits, self.planes)

    def decode(self, planes: Words) -> Words:
        """Convert cells from this rule's internal encoding to their states in plain binary.

        Both forms are bit planes. Most rules use plain binary, but a Generations rule, for example,
        has a plane for "alive" and others for a dying cell's age.
        """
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

    @property
    def depends_on_parity(self) -> bool:
        """Whether the same cells may step differently from an odd and an even generation.

        That happens only under a B0 rule whose cells are stored inverted in every other generation.
        """
        return self.alternates and self.circuit.alternates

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
        """Return the logic circuit that steps this rule on the grid `topology`.

        It allows for hexagonal rows that are offset by half a cell. A B0 rule's circuit works on
        cells that are inverted to keep the background 0, unless `steps_true_cells` forbids that.
        With `is_transposed`, the circuit is for cells whose rows and columns have been swapped.
        """
        return _circuit(self, topology.offset_rows, self.steps_true_cells(topology), is_transposed)

    def gates_on(self, topology: Topology) -> Circuit:
        """Return the logic circuit with which a GPU steps this rule on the grid `topology`.

        The circuit has only gates, since the GPU code cannot use lookup tables. Raises `GpuError`
        if the rule needs too many gates.
        """
        return _circuit(self, topology.offset_rows, self.steps_true_cells(topology), False)

    def steps_true_cells(self, topology: Topology) -> bool:
        """Return whether a B0 rule's cells must be stepped on this grid without being inverted.

        Cells beyond the grid's edges, and cells masked out of the grid, are always stored as 0,
        which would mean alive if the cells were inverted. So a grid on which they must stay dead
        cannot be inverted.
        """
        return self.has_b0 and (topology.truly_dead or topology.mask is not None)


@lru_cache(maxsize=256)
def _circuit(rule: Rule, offset_rows: int | None, true_cells: bool, is_transposed: bool) -> Circuit:
    """Build a rule's logic circuit. Equal rules must share one: it is the compiler's cache key."""
    wires = rule.next_planes(offset_rows, true_cells)
    return Circuit(transposed(wires) if is_transposed else wires)
