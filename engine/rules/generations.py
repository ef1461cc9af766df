"""Generations rules: a cell that fails to survive passes through every higher state, then dies.

Cells are stored in bit planes. Only cells in state 1 count as neighbours, so bit plane 0 holds
exactly those. The other bit planes hold a dying cell's *age* in binary: its state minus one.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import TypeVar

import numpy as np

from lifescope.engine.grid import bits
from lifescope.engine.grid.bits import Words
from lifescope.engine.rules import binary
from lifescope.engine.rules.binary import Binary
from lifescope.engine.rules.circuit import ONE, ZERO, Wire, cell
from lifescope.engine.rules.rule import Rule
from lifescope.engine.system.errors import RuleError

Bit = TypeVar("Bit", Wire, Words)

_SPELLINGS = [
    re.compile(pattern, re.IGNORECASE | re.ASCII)
    for pattern in (
        r"(?P<base>map(?:[\w+/]{86}|[\w+/]{22}|[\w+/]{6})=*)/[cg]?(?P<states>\d{1,9})",
        r"(?!map)(?P<base>[^/]*/[^/]*|b[^/]*s[^/]*)/[cg]?(?P<states>\d{1,9})(?P<suffix>[vh]?)",
        r"g(?P<states>\d{1,9})/?(?P<base>[bs].*)",
    )
]


@dataclass(frozen=True)
class Generations(Rule):
    """A rule such as 345/2/4 (Star Wars): survival, birth and the number of states."""

    base: Binary
    """The birth and survival conditions of a Generations rule, held as a two-state rule."""
    last_state: int

    @cached_property
    def name(self) -> str:
        base = self.base
        if base.name.startswith("MAP"):
            return f"{base.name}/{self.states}"
        birth, survival = binary.spell_conditions(base.table, base.neighbourhood)
        return f"{survival}/{birth}/{self.states}{base.neighbourhood.suffix}"

    @property
    def states(self) -> int:
        return self.last_state + 1

    @property
    def planes(self) -> int:
        return 1 + (self.states - 2).bit_length()

    @property
    def is_hexagonal(self) -> bool:
        return self.base.is_hexagonal

    def next_planes(self, offset_rows: int | None, true_cells: bool) -> list[Wire]:
        alive, *age = (cell(plane, 0).at(0) for plane in range(self.planes))
        (lives,) = self.base.next_planes(offset_rows, true_cells)
        dying = reduce(Wire.__or__, age, ZERO)
        # No age exceeds the last, so the last can be recognised by its set bits alone.
        last = self.states - 2
        set_in_last = (bit for place, bit in enumerate(age) if (last >> place) & 1)
        expired = reduce(Wire.__and__, set_in_last, ONE)
        if last == 1:
            # With three states a dying cell always expires, so no counter is needed.
            return [lives & ~dying, alive & ~lives]
        older = _increment(age, dying | (alive & ~lives))
        return [lives & ~dying, *(bit & ~expired for bit in older)]

    def encode(self, state_bits: Words) -> Words:
        state_bits = bits.with_planes(state_bits, self.state_bits)
        # The age is the state less one, subtracted a bit at a time.
        borrow = bits.any_plane(state_bits)
        age = []
        non_zero = borrow
        for bit in state_bits:
            age.append(bit ^ borrow)
            borrow = borrow & ~bit
        return np.stack([non_zero & ~bits.any_plane(age), *age[: self.planes - 1]])

    def decode(self, planes: Words) -> Words:
        age = bits.with_planes(planes[1:], self.state_bits)
        return np.stack(_increment(age, bits.any_plane(planes)))


def _increment(number: Iterable[Bit], carry: Bit) -> list[Bit]:
    """Add one to a binary counter in each cell for which `carry` is set, and return the new bits.

    `number` lists the counters' bits, lowest first. Each item holds that bit for every cell.
    """
    result = []
    for bit in number:
        result.append(bit ^ carry)
        carry = bit & carry
    return result


def parse_generations(text: str) -> Generations | None:
    """Parse a Generations rule such as 345/2/4, B2/S345/C4 or g4b2s345, or else return None."""
    match = next(filter(None, (spelling.fullmatch(text) for spelling in _SPELLINGS)), None)
    if not match:
        return None
    base_text = match["base"] + match.groupdict().get("suffix", "")
    base = binary.parse_map(base_text) or binary.parse_lifelike(base_text)
    if base is None:
        return None
    states = int(match["states"])
    if not 2 <= states <= 256:
        raise RuleError(f"has {states} states, but Generations rules have 2 to 256")
    if base.has_b0:
        raise RuleError("has B0, which only two-state rules can have")
    return Generations(base, states - 1)
