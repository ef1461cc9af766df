"""Finds the copies of a template that no other cell touches, without turning or advancing it.

Each cell gets a *signature*: a number made of its state, its count of neighbours, and a hash of the
rows in which those neighbours lie. A template lies *free-standing*, or untouched, exactly where
each of its cells meets a cell with the same signature, since any other cell nearby would raise a
count:

    template   counts      a copy    counts       no copy   counts
    O O        3 3         O O . .   3 3          O O .     3 4
    O O        3 3         O O . O   3 3 . 0      O O O     3 4 2

The search starts from the cells that have the template's rarest signature, and drops those beside
which the rest of the template is missing. Cells are looked up by binary search, so the time does
not depend on how far apart they are.
"""

import hashlib
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.grid.bits import Integers
from lifescope.engine.patterns import storage
from lifescope.engine.rules import Rule
from lifescope.engine.rules.binary import Binary
from lifescope.engine.rules.extended import Extended
from lifescope.engine.rules.generations import Generations
from lifescope.engine.rules.larger_than_life import LargerThanLife, is_triangular
from lifescope.engine.rules.neighbourhoods import CENTRE, SQUARES, Neighbourhood
from lifescope.engine.rules.tables import TableRule

# A signature has the state in bits 0 to 7, and the count of neighbours in bits 9 to 31, with the
# hash above those. If cells are triangles, bit 8 says whether the cell is upside down.
_TRIANGLE_BIT, _COUNT_BIT, _HASH_BIT = 8, 9, 32
_LOOKUPS_AT_ONCE = 4096


class CellIndex:
    """The live cells of a non-empty pattern in reading order, indexed for finding copies in it.

    Each cell has a *signature*, a number that sums up its state and its neighbours. `x` and `y`
    count from the corner of the pattern's bounds, which is at (`left`, `top`).
    """

    def __init__(self, cells: storage.Stored, rule: Rule) -> None:
        assert cells.bounds
        self.left, self.top = cells.bounds.x, cells.bounds.y
        self.x, self.y, states = storage.coordinates(cells)
        self._columns, self._rows = np.unique(self.x), np.unique(self.y)
        self._keys = self._key(self.x, self._rows.searchsorted(self.y))
        self.signatures = self._signatures(states.astype(np.int64), rule)
        self._by_signature = self.signatures.argsort(kind="stable")
        self._sorted_signatures = self.signatures[self._by_signature]

    def shape_digest(self) -> bytes:
        """Return a hash that two patterns share if one is the other, shifted."""
        return hashlib.sha256(np.concatenate([self.x, self.y, self.signatures]).data).digest()

    def places_of(self, template: "CellIndex") -> Integers:
        """Find the copies of `template` in this pattern that no other cell touches.

        Return a row of x and y for the top left corner of each.
        """
        starts = self._sorted_signatures.searchsorted(template.signatures, "left")
        ends = self._sorted_signatures.searchsorted(template.signatures, "right")
        order = (ends - starts).argsort(kind="stable")
        rarest, unchecked = order[0], order[1:]
        candidates = self._by_signature[starts[rarest] : ends[rarest]]
        dx, dy = self.x[candidates] - template.x[rarest], self.y[candidates] - template.y[rarest]
        while len(unchecked) and len(dx):
            batch, unchecked = np.split(unchecked, [max(1, _LOOKUPS_AT_ONCE // len(dx))])
            x, y = template.x[batch, None] + dx, template.y[batch, None] + dy
            at = self.indices_of(x, y)
            is_there = (self.x[at] == x) & (self.y[at] == y)
            fits = (is_there & (self.signatures[at] == template.signatures[batch, None])).all(0)
            dx, dy = dx[fits], dy[fits]
        return np.column_stack([dx, dy])

    def indices_of(self, x: Integers, y: Integers) -> Integers:
        """Return the index of each (x, y) in the pattern's sorted list of live cells.

        A position with no live cell gets the index of some other cell.
        """
        at = self._keys.searchsorted(self._key(x, self._rows.searchsorted(y)))
        return np.minimum(at, len(self._keys) - 1)

    def _key(self, x: Integers, row: Integers) -> Integers:
        """Return an integer for each given cell, such that the integers sort in reading order.

        `x` is the cell's x coordinate, and `row` is the rank of its row among the pattern's
        non-empty rows. `x` is turned into such a rank too, so the result fits in 64 bits however
        far apart the cells are.
        """
        return row * len(self._columns) + self._columns.searchsorted(x)

    def _signatures(self, states: Integers, rule: Rule) -> Integers:
        is_upside_down: Integers | int = 0
        if is_triangular(rule):
            is_upside_down = (self.x + self.y + (self.left + self.top) % 2) % 2
        signatures = states + (is_upside_down << _TRIANGLE_BIT)
        for number, (dy, left, right) in enumerate(_neighbourhood_runs(rule)):
            y = self.y + dy * (1 - 2 * is_upside_down)
            row = np.minimum(self._rows.searchsorted(y), len(self._rows) - 1)
            start = self._keys.searchsorted(self._key(self.x + left, row))
            end = self._keys.searchsorted(self._key(self.x + right, row))
            weight = (1 << _COUNT_BIT) + (pow(5, number, 1 << 30) << _HASH_BIT)
            signatures += (end - start) * (self._rows[row] == y) * weight
        return signatures


@lru_cache(maxsize=8)
def _neighbourhood_runs(rule: Rule) -> list[tuple[int, int, int]]:
    """Return a rule's neighbourhood as runs along rows: dy, the first dx, and the last dx + 1."""
    mask = _neighbourhood_mask(rule)
    rows, columns = np.diff(mask, prepend=False, append=False).nonzero()
    dy, dx = (rows - mask.shape[0] // 2).tolist(), (columns - mask.shape[1] // 2).tolist()
    return list(zip(dy[::2], dx[::2], dx[1::2], strict=True))


def _neighbourhood_mask(rule: Rule) -> NDArray[np.bool_]:
    """Return which cells are in a rule's neighbourhood, as `[dy, dx]` about the array's middle."""
    if isinstance(rule, LargerThanLife):
        return np.array(rule.neighbourhood.weights != 0)
    base = rule.base if isinstance(rule, Generations | Extended) else rule
    if isinstance(base, Binary):
        shape = base.neighbourhood
    elif rule.is_hexagonal:
        shape = Neighbourhood.HEXAGONAL
    elif isinstance(rule, TableRule) and not any(dx and dy for dx, dy in rule.diagram.inputs):
        shape = Neighbourhood.VON_NEUMANN
    else:
        shape = Neighbourhood.MOORE
    return SQUARES[:, :, shape.mask | CENTRE]
