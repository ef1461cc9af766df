"""Whether two generations are alike: the same cells, perhaps moved, with the same future.

Their shapes settle that, but are slow to work out on a torus. So a *sketch* comes first: the
populations of the rows, in order of size. No move changes it, and nearly every step does.

With a B0 rule on a finite board, this is about the true cells. Elsewhere those are endless, and it
is about the picture; see `rules/binary.py`.
"""

import hashlib
from dataclasses import replace

import numpy as np

from lifescope.engine.algorithms.auto import UniverseFactory
from lifescope.engine.analysis.history import History
from lifescope.engine.analysis.shapes import Shape, shape_of
from lifescope.engine.grid import algebra
from lifescope.engine.grid.blocks import SIDE, Blocks
from lifescope.engine.grid.topology import Surface
from lifescope.engine.rules.larger_than_life import is_triangular


class Likeness:
    def __init__(self, history: History) -> None:
        self._history = history
        self._factory = history.factory
        self._keeps_parity = depends_on_parity(history.factory)
        self._first_with_sketch: dict[int, int | None] = {}
        """None once that generation has been entered under its shape too."""
        self._first_with_shape: dict[bytes, int] = {}

    def earlier_match(self, generation: int) -> int | None:
        """Enters a generation, and gives one entered before that has the same hashes."""
        sketch = hash((self._parity(generation), self._sketch(generation)))
        first = self._first_with_sketch.setdefault(sketch, generation)
        if first == generation:
            return None
        digest = self._shape_digest(generation)
        if first is not None:
            self._first_with_shape.setdefault(self._shape_digest(first), first)
            self._first_with_sketch[sketch] = None
        earlier = self._first_with_shape.setdefault(digest, generation)
        return earlier if earlier < generation else None

    def are_alike(self, earlier: int, later: int) -> bool:
        """No hash is trusted."""
        return self._parity(earlier) == self._parity(later) and self.look_alike(earlier, later)

    def look_alike(self, earlier: int, later: int) -> bool:
        """As `are_alike`, whatever their futures."""
        return self._sketch(earlier) == self._sketch(later) and (
            self.are_in_place(earlier, later) or self.shape(earlier).data == self.shape(later).data
        )

    def are_in_place(self, earlier: int, later: int) -> bool:
        """Whether they have the same cells in the same places."""
        (one, one_tag), (other, other_tag) = self._described(earlier), self._described(later)
        return one_tag == other_tag and algebra.same(one, other)

    def shape(self, generation: int) -> Shape:
        cells, tag = self._described(generation)
        factory = self._factory
        shape = shape_of(cells, factory.topology, factory.budget, is_triangular(factory.rule))
        return replace(shape, data=tag + shape.data)

    def _shape_digest(self, generation: int) -> bytes:
        return _digest(bytes([self._parity(generation)]) + self.shape(generation).data)

    def _parity(self, generation: int) -> int:
        return generation % 2 if self._keeps_parity else 0

    def _sketch(self, generation: int) -> bytes:
        cells, tag = self._described(generation)
        if self._factory.topology.shift_y or not cells.block_count:
            # Crossing such an edge takes a cell to another row.
            return tag + str(cells.population).encode()
        return tag + _row_sketch(cells, with_height=not self._factory.topology.height)

    def _described(self, generation: int) -> tuple[Blocks, bytes]:
        """The cells to compare, and a tag that says whether they are the live ones or the dead."""
        stored = self._history.at(generation)
        rule = self._factory.rule
        topology = self._factory.topology
        board = topology.rect
        if not (board and rule.has_b0):
            return stored, b""
        # True cells are described by the live ones or by the dead, whichever are fewer.
        area = topology.cell_count
        stored_are_dead = rule.is_inverted(generation)
        alive = area - stored.population if stored_are_dead else stored.population
        by_the_dead = 2 * alive > area
        cells = stored
        if by_the_dead != stored_are_dead:
            budget = self._factory.budget
            inverted = topology.unmasked(algebra.inverted(stored, board))
            cells = inverted.plain_blocks(budget)
        return cells, bytes([by_the_dead])


def depends_on_parity(factory: UniverseFactory) -> bool:
    """Whether equal cells may have different futures in odd and even generations."""
    rule = factory.rule
    topology = factory.topology
    if topology.rect is None:
        return rule.alternates and rule.circuit.alternates
    # Outside Golly's `:P` the background blinks.
    return rule.alternates and topology.surface is Surface.PLANE and not topology.truly_dead


def _row_sketch(cells: Blocks, with_height: bool) -> bytes:
    """The set bits in each row that has any, fewest first."""
    order = cells.keys[:, 1].argsort()
    strips = cells.keys[order, 1]
    firsts = np.flatnonzero(np.concatenate([[True], strips[1:] != strips[:-1]]))
    in_blocks = np.bitwise_count(cells.words)[:, order]
    in_rows = np.add.reduceat(in_blocks, firsts, axis=1, dtype=np.uint32).sum(axis=0)
    strip, row = in_rows.nonzero()
    sketch = np.sort(in_rows[strip, row]).tobytes()
    if with_height:
        # Gliders that have escaped change little else.
        height: np.int64 = SIDE * (strips[-1] - strips[0]) + (row[-1] - row[0])
        sketch += height.tobytes()
    return sketch


def _digest(data: bytes) -> bytes:
    return hashlib.blake2b(data, digest_size=16).digest()
