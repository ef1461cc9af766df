"""What every family of rules gives the engine."""

from abc import ABC, abstractmethod
from functools import cached_property

from lifescope.engine.cells import bits
from lifescope.engine.cells.bits import Words
from lifescope.engine.rules.circuit import Circuit, Wire


class Rule(ABC):
    """A rule without its grid. Plane 0 is set in the cells that count as neighbours, and state 0
    is clear in every plane."""

    name: str
    """The canonical spelling."""
    states = 2
    planes = 1

    @abstractmethod
    def next_planes(self) -> list[Wire]: ...

    @property
    @abstractmethod
    def is_hexagonal(self) -> bool: ...

    @property
    def state_bits(self) -> int:
        return (self.states - 1).bit_length()

    @cached_property
    def circuit(self) -> Circuit:
        return Circuit(self.next_planes())

    def encode(self, state_bits: Words) -> Words:
        """From the bits of the states to this rule's planes."""
        return bits.with_planes(state_bits, self.planes)

    def decode(self, planes: Words) -> Words:
        return planes
