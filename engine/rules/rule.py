"""A rule as a value: parsed once, compared by what it does, and safe to pickle."""

from abc import ABC, abstractmethod
from functools import lru_cache

from lifescope.engine.grid import bits
from lifescope.engine.grid.bits import Words
from lifescope.engine.grid.topology import Topology
from lifescope.engine.rules.circuit import Circuit, Wire, transposed


class Rule(ABC):
    """What every family gives the engine. Each is a frozen dataclass of its definition.

    A universe holds a rule's cells in its planes, which need not be the bits of the states.
    State 0 is clear in every plane.
    """

    reach = 1
    """The most cells that anything can travel in a generation."""

    @property
    @abstractmethod
    def name(self) -> str:
        """The canonical spelling, without a grid."""

    @property
    @abstractmethod
    def states(self) -> int: ...

    @property
    @abstractmethod
    def is_hexagonal(self) -> bool: ...

    @property
    def definition(self) -> str:
        """The text of its `.rule` file, if its name alone does not say what it does."""
        return ""

    def grid_for(self, asked: Topology) -> Topology:
        """The grid that it runs on when asked for this one. Raises `RuleError` if there is none."""
        return asked

    @abstractmethod
    def next_planes(self, offset_rows: int | None, true_cells: bool) -> list[Wire]:
        """Each plane's next value. `circuit_on` explains the arguments."""

    @property
    def state_bits(self) -> int:
        return (self.states - 1).bit_length()

    @property
    def planes(self) -> int:
        return self.state_bits

    def encode(self, state_bits: Words) -> Words:
        """From the bits of the states to this rule's planes."""
        return bits.with_planes(state_bits, self.planes)

    def decode(self, planes: Words) -> Words:
        return planes

    @property
    def has_b0(self) -> bool:
        """Whether a cell is born among dead ones, so that the background comes alive."""
        return False

    @property
    def fills_empty_space(self) -> bool:
        """Whether it does so in the cells that a universe holds, all of which must then be stepped.

        A two-state rule with B0 does not, as its picture keeps a dead background.
        """
        return False

    @property
    def alternates(self) -> bool:
        """Whether the background dies again, and so blinks."""
        return False

    def is_inverted(self, generation: int) -> bool:
        """Whether this generation's background is alive, so that its picture is the complement."""
        return self.has_b0 and (generation % 2 == 1 or not self.alternates)

    @property
    def circuit(self) -> Circuit:
        """Steps the picture, on any grid of ordinary rows."""
        return _circuit(self, None, False, False)

    def circuit_on(self, topology: Topology, is_transposed: bool = False) -> Circuit:
        """Follows the grid's offset rows. Where `steps_true_cells`, it is the rule as written."""
        return _circuit(self, topology.offset_rows, self.steps_true_cells(topology), is_transposed)

    def gates_on(self, topology: Topology) -> Circuit:
        """As `circuit_on`, but never with a lookup. Raises `GpuError` if that takes too many."""
        return _circuit(self, topology.offset_rows, self.steps_true_cells(topology), False)

    def steps_true_cells(self, topology: Topology) -> bool:
        """A universe's outside and mask are 0, which is truly dead only if nothing is inverted."""
        return self.has_b0 and (topology.truly_dead or topology.mask is not None)


@lru_cache(maxsize=256)
def _circuit(rule: Rule, offset_rows: int | None, true_cells: bool, is_transposed: bool) -> Circuit:
    """Compiled kernels are cached by circuit, so equal rules must share one."""
    wires = rule.next_planes(offset_rows, true_cells)
    return Circuit(transposed(wires) if is_transposed else wires)
