"""Finds a generation that repeats an earlier one, while examining as few as possible.

**Which generations to sample.** Examining a generation costs as much as a hundred steps. So the
search takes long *strides*, and then *walks* for the length of one stride, sampling every
generation:

    ●·····●·····●·····●·····●·····●●●●●●
                 ╰────╯           ╰────╯
                 a period earlier  the walk

Suppose that the pattern has repeated by the start of the walk. Then one period before the walk lies
a stretch of equal generations. That stretch is as long as a stride, so one of its generations was
sampled, and the walk finds it again. With strides of about √n, n generations need 2√n samples. This
is Shanks's baby-step giant-step method. Most cycles show sooner, since a stride is a multiple of
the common periods. For the others there is a walk each time the search has grown 16 times as long.

**How to compare them.** Two generations are *equivalent* if they have the same cells, perhaps
moved, and so the same future. Their canonical shapes (see `shapes.py`) decide that, but are slow to
compute on a torus. So a cheap *sketch* is compared first: the sorted populations of the rows. No
move changes the sketch, and nearly every step does.

Under a B0 rule, cells are stored inverted while the background is alive; see `rules/binary.py`. On
a finite grid the true live cells are compared. On an endless grid those may be infinitely many, so
the stored cells are compared instead.
"""

import hashlib
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lifescope.engine.algorithms.auto import UniverseFactory
from lifescope.engine.analysis.replay import Replay
from lifescope.engine.analysis.shapes import Shape, shape_of
from lifescope.engine.grid import algebra
from lifescope.engine.grid.blocks import SIDE, Blocks
from lifescope.engine.grid.topology import Surface
from lifescope.engine.rules.larger_than_life import is_triangular

_FIRST_WALK = 40
_GROWTH = 16
_STRIDES = 1, 2, 4, 6, 12, 24, 60, 120


def generations_to_sample(replay: Replay, limit: int, work: int) -> Iterator[int]:
    """Yield generations to compare with each other, to find a cycle within `limit` generations.

    `work` is a second limit, on the number of non-empty blocks of 64×64 cells summed over the
    generations stepped. Most samples are many generations apart. On reaching either limit, finish
    with enough consecutive generations to span the widest such gap, so that no period is missed.
    """
    start = generation = replay.start
    blocks = replay.at(start).block_count
    yield start
    length, longest_stride = _FIRST_WALK, 1
    while True:
        end = start + min(length, limit)
        stride = _stride_for(min(end - generation, work // max(1, blocks)))
        longest_stride = max(longest_stride, stride)
        while generation < end and work >= 0:
            steps = min(stride, end - generation)
            generation += steps
            yield generation
            blocks_before, blocks = blocks, replay.at(generation).block_count
            work -= steps * min(blocks_before, blocks)

        yield from range(generation + 1, generation + longest_stride)
        if generation >= start + limit or work < 0:
            return
        generation += longest_stride - 1
        work -= blocks * (longest_stride - 1)
        length *= _GROWTH


def _stride_for(generations: int) -> int:
    """Return how many generations to step between samples, in a search for a repeating pattern.

    This stride is about the square root of `generations`, the length of the search. The search ends
    by sampling every generation for one stride. The stride errs on the long side, since most
    repeats are found before then.
    """
    most = math.isqrt(max(1, 2 * generations))
    if most > _STRIDES[-1]:
        return most - most % _STRIDES[-1]
    return max(stride for stride in _STRIDES if stride <= most)


class GenerationMatcher:
    """A finder of repeats among one pattern's generations, which keeps a hash of each one seen."""

    def __init__(self, replay: Replay) -> None:
        self._history = replay
        self._factory = replay.factory
        self._keeps_parity = depends_on_parity(replay.factory)
        self._first_with_sketch: dict[int, int | None] = {}
        """A map from a cheap hash of a pattern's cells to the first generation with that hash.

        If a second generation has the same cheap hash (`sketch`), the value becomes None, and both
        generations go into `_first_with_shape` under a full hash (`shape_digest`).
        """
        self._first_with_shape: dict[bytes, int] = {}

    def earlier_match(self, generation: int) -> int | None:
        """Hash a pattern's cells in `generation`, and return any earlier generation that matched.

        The hashes are kept for later calls. They may collide, so the caller must confirm a match
        with `are_equivalent`.
        """
        sketch = hash((self._parity(generation), self.sketch(generation)))
        first = self._first_with_sketch.setdefault(sketch, generation)
        if first == generation:
            return None
        digest = self.shape_digest(generation)
        if first is not None:
            self._first_with_shape.setdefault(self.shape_digest(first), first)
            self._first_with_sketch[sketch] = None
        earlier = self._first_with_shape.setdefault(digest, generation)
        return earlier if earlier < generation else None

    def are_equivalent(self, earlier: int, later: int) -> bool:
        """Return whether two generations have the same cells, up to translation.

        If the rule acts differently in odd and even generations, their parities must match too. The
        cells themselves are compared, and not only their hashes.
        """
        return self._parity(earlier) == self._parity(later) and self.have_same_shape(earlier, later)

    def have_same_shape(self, earlier: int, later: int) -> bool:
        """Return whether two generations have the same cells, up to translation.

        The parity of the generation numbers is ignored, although under a B0 rule it can change how
        the cells evolve.
        """
        return self.sketch(earlier) == self.sketch(later) and (
            self.are_identical(earlier, later) or self.shape(earlier).data == self.shape(later).data
        )

    def are_identical(self, earlier: int, later: int) -> bool:
        """Return whether two generations have the same cells in the same places."""
        (one, one_tag), (other, other_tag) = (
            self._cells_to_compare(earlier),
            self._cells_to_compare(later),
        )
        return one_tag == other_tag and algebra.same(one, other)

    def shape(self, generation: int) -> Shape:
        cells, tag = self._cells_to_compare(generation)
        factory = self._factory
        shape = shape_of(cells, factory.topology, factory.budget, is_triangular(factory.rule))
        return replace(shape, data=tag + shape.data)

    def shape_digest(self, generation: int) -> bytes:
        """Return a translation-invariant hash of a generation's cells.

        If the rule acts differently in odd and even generations, the hash also covers the parity.
        """
        return _digest(bytes([self._parity(generation)]) + self.shape(generation).data)

    def _parity(self, generation: int) -> int:
        return generation % 2 if self._keeps_parity else 0

    def sketch(self, generation: int) -> bytes:
        """Return a cheap, translation-invariant signature of a generation's cells."""
        cells, tag = self._cells_to_compare(generation)
        if self._factory.topology.shift_y or not cells.block_count:
            # Crossing an edge with a vertical shift takes a cell to another row.
            return tag + str(cells.population).encode()
        return tag + _row_sketch(cells, with_height=not self._factory.topology.height)

    def _cells_to_compare(self, generation: int) -> tuple[Blocks, bytes]:
        """Return a pair (cells, tag) that represents a generation in comparisons with others.

        On a finite grid under a B0 rule, the pair is the live cells or the dead, whichever are
        fewer, and one byte that says which. Otherwise it is the cells as the engine stores them,
        and an empty tag.
        """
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
    """Return whether a pattern's future may depend on whether its generation is odd or even."""
    rule = factory.rule
    topology = factory.topology
    if topology.rect is None:
        return rule.depends_on_parity
    # As in Golly, the background beyond the edges of a `:P` grid blinks in such a rule.
    return rule.alternates and topology.surface is Surface.PLANE and not topology.truly_dead


def _row_sketch(cells: Blocks, with_height: bool) -> bytes:
    """Return the sorted populations of the pattern's non-empty rows, as bytes.

    With more than two states, each cell counts as the number of 1 bits in its state. With
    `with_height`, the distance from the top row to the bottom row is appended.
    """
    order = cells.keys[:, 1].argsort()
    strips = cells.keys[order, 1]
    firsts = np.flatnonzero(np.concatenate([[True], strips[1:] != strips[:-1]]))
    in_blocks = np.bitwise_count(cells.words)[:, order]
    in_rows = np.add.reduceat(in_blocks, firsts, axis=1, dtype=np.uint32).sum(axis=0)
    strip, row = in_rows.nonzero()
    sketch = np.sort(in_rows[strip, row]).tobytes()
    if with_height:
        # Escaping gliders change the height, and may change nothing else in the sketch.
        height: np.int64 = SIDE * (strips[-1] - strips[0]) + (row[-1] - row[0])
        sketch += height.tobytes()
    return sketch


def _digest(data: bytes) -> bytes:
    return hashlib.blake2b(data, digest_size=16).digest()
