"""Compact storage for the cells of a long, thin rectangle.

Our usual storage, in blocks of 64×64 cells, would take up to 64 times the memory. A *ribbon* holds
the cells as a few *lines* of bits that run along the long side. So a tall rectangle is held
transposed, with a line for each column:

    wide:  O..O.OO..O ──► line 0        tall:  O .
           .OO...O.O. ──► line 1               . O
                                               . O
                                               │ ╰──► line 1
                                               ╰────► line 0

Outside this package only `ThinBoard`, which steps long, thin grids directly on these lines, knows
of ribbons. Other code sees the usual `Blocks`.
"""

import itertools
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from lifescope.engine.grid import bits
from lifescope.engine.grid.bits import Integers, States, Words
from lifescope.engine.grid.blocks import SIDE, UNLIMITED, Blocks
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.system.errors import Advice, WayOut
from lifescope.engine.system.memory import Budget

# A pattern is thin if it is under THICK cells across and at least LONG cells along. 64×64 blocks
# waste at most half their memory on a thicker pattern, and a few megabytes on a shorter one.
THICK = 2 * SIDE
LONG = 1 << 16


def is_thin(width: int, height: int) -> bool:
    """Return whether a rectangle is so long and narrow that 64×64 tiles of cells waste memory.

    Its cells are then better held as a `Ribbon`.
    """
    return min(width, height) < THICK and max(width, height) >= LONG


class Ribbon(Blocks):
    """The cells of a long, thin rectangle, bit-packed along its long side to save memory.

    It can be used wherever `Blocks` can. But reading `keys` or `words` converts all the cells to
    64×64 squares each time, without checking the memory budget. A caller that needs those two
    attributes should call `plain_blocks` once instead.
    """

    def __init__(self, rect: Rect, lines: Words) -> None:
        self.rect = rect
        self.lines = lines
        """The bit planes of a long, thin rectangle of cells, as `[plane, line, word]`.

        A line is a row if the rectangle is wide, or a column if it is tall.
        """

    @classmethod
    def blank(cls, rect: Rect, planes: int) -> "Ribbon":
        """Make a `Ribbon` that covers the long, narrow rectangle `rect` with dead cells.

        The caller may write cells into its array `lines` until other code is given the `Ribbon`.
        """
        thickness, length = sorted((rect.width, rect.height))
        return cls(rect, np.zeros((planes, thickness, bits.words_for(length)), np.uint64))

    @classmethod
    def of(cls, cells: Blocks, rect: Rect) -> "Ribbon":
        """Return the cells as a `Ribbon`, the compact storage for a long, narrow rectangle.

        That rectangle is `rect`, which must contain the cells.
        """
        if isinstance(cells, Ribbon) and cells.rect == rect:
            return cells
        return cls.of_parts([cells], rect)

    @classmethod
    def of_parts(cls, parts: Sequence[Blocks], rect: Rect) -> "Ribbon":
        """OR several patterns into one `Ribbon` that covers `rect`, which must contain them all."""
        ribbon = cls.blank(rect, max(part.planes for part in parts))
        # Reading a stretch searches all the blocks of a part, so the stretches must be few.
        words_each = max(LONG // 64, ribbon.lines.shape[2] // 256)
        for part, (words, stretch) in itertools.product(parts, ribbon.stretches(words_each)):
            if not (part.bounds and stretch.overlap(part.bounds)):
                continue
            if isinstance(part, Ribbon) and part.is_tall == ribbon.is_tall:
                lines = part.lines_of(stretch)
            elif ribbon.is_tall:
                lines = bits.transposed(part.dense(stretch), rect.width)
            else:
                lines = part.dense(stretch)
            ribbon.lines[: part.planes, :, words] |= lines
        return ribbon

    @property
    def is_tall(self) -> bool:
        return self.rect.height > self.rect.width

    def along_lines(self, rect: Rect) -> Rect:
        """Swap a rectangle's x and y if this `Ribbon` is tall, so that x runs along its long side.

        Calling this again converts the rectangle back.
        """
        return rect.transposed() if self.is_tall else rect

    def stretches(self, words_each: int) -> Iterator[tuple[slice, Rect]]:
        """Divide this long, thin pattern along its length into parts of `64 * words_each` cells.

        Yield each part's slice of the 64-bit words in `self.lines`, and the rectangle of cells that
        it covers.
        """
        flat = self.along_lines(self.rect)
        for first in range(0, self.lines.shape[2], words_each):
            length = min(64 * words_each, flat.width - 64 * first)
            stretch = Rect(flat.x + 64 * first, flat.y, length, flat.height)
            yield slice(first, first + words_each), self.along_lines(stretch)

    def lines_of(self, rect: Rect) -> Words:
        """Return the bit planes of the cells in `rect`, from a long, narrow pattern.

        If that pattern is taller than it is wide, it is stored transposed, and so is the result.
        """
        wanted = self.along_lines(rect.moved(-self.rect.x, -self.rect.y))
        lines = np.zeros((self.planes, wanted.height, bits.words_for(wanted.width)), np.uint64)
        for line in range(max(0, wanted.y), min(wanted.bottom, self.lines.shape[1])):
            lines[:, line - wanted.y] = bits.window(self.lines[:, line], wanted.x, wanted.width)
        return lines

    # The rest overrides `Blocks`, where each method is explained.

    @property
    def x(self) -> int:
        return self.rect.x

    @property
    def y(self) -> int:
        return self.rect.y

    @property
    def keys(self) -> Integers:
        return self.plain_blocks(UNLIMITED).keys

    @property
    def words(self) -> Words:
        return self.plain_blocks(UNLIMITED).words

    @property
    def planes(self) -> int:
        return len(self.lines)

    @property
    def nbytes(self) -> int:
        return self.lines.nbytes

    @cached_property
    def block_count(self) -> int:
        strips = (self.lines[:, first : first + SIDE] for first in range(0, THICK, SIDE))
        return sum(int(np.count_nonzero(strip.any(axis=(0, 1)))) for strip in strips)

    @cached_property
    def population(self) -> int:
        return bits.population(self.lines)

    @cached_property
    def bounds(self) -> Rect | None:
        flat = bits.bounds(self.lines)
        return flat and self.along_lines(flat).moved(self.rect.x, self.rect.y)

    def highest_state(self) -> int:
        return bits.highest(self.lines)

    def moved(self, dx: int, dy: int) -> "Ribbon":
        return Ribbon(self.rect.moved(dx, dy), self.lines)

    def plain_blocks(self, budget: Budget, way_out: WayOut = Advice.MORE_MEMORY) -> Blocks:
        size = 2 * 8 * SIDE * self.planes * self.block_count
        budget.check(size, "holding so thin a pattern in 64×64 blocks", way_out)
        return self._blocks_in(self.rect)

    def aligned(self, x: int, y: int) -> Blocks:
        return self.plain_blocks(UNLIMITED).aligned(x, y)

    def cropped(self, rect: Rect) -> Blocks:
        if (part := rect.overlap(self.rect)) is None:
            return Blocks.empty()
        if is_thin(part.width, part.height):
            return self if part == self.rect else Ribbon(part, self.lines_of(part))
        return self._blocks_in(part)

    def dense(self, rect: Rect) -> Words:
        lines = self.lines_of(rect)
        return bits.transposed(lines, rect.height) if self.is_tall else lines

    def states(self, rect: Rect) -> States:
        states = bits.unpack(self.lines_of(rect), self.along_lines(rect).width)
        return np.ascontiguousarray(states.T) if self.is_tall else states

    def state_bands(self, rect: Rect) -> Iterator[tuple[slice, States]]:
        for rows in bits.pieces(rect.height, bits.words_for(rect.width)):
            yield rows, self.states(rect.rows(rows))

    def in_reading_order(self) -> Iterator[Blocks]:
        if self.is_tall:
            parts = (stretch for _, stretch in self.stretches(LONG // 64))
        else:
            parts = (
                Rect(stretch.x, y, stretch.width, 1)
                for y in range(self.rect.y, self.rect.bottom)
                for _, stretch in self.stretches(LONG // 64)
            )
        return map(self._blocks_in, parts)

    def _blocks_in(self, rect: Rect) -> Blocks:
        return Blocks.from_bands(rect, self.planes, lambda rows: self.dense(rect.rows(rows)))

    def __repr__(self) -> str:
        return f"Ribbon({self.rect})"
