"""A grid so long and thin that an ordinary `Board`, a padded 2D array, would be mostly padding.

Its cells are a `Ribbon`: a few long lines of bits. To step them, a small `Board` slides along the
ribbon as a *window*, one *stretch* at a time. The window includes a margin at both ends. Wrong
values creep into the margins by a cell a generation, and only the stretch between them is kept:

    ribbon    ═══════════╪═══════════╪═══════════╪═════
    window            ░░░│  stretch  │░░░

A tall ribbon is held transposed, so its window runs the rule with x and y swapped.
"""

from dataclasses import replace

from lifescope.engine.algorithms.dense.board import Board
from lifescope.engine.algorithms.dense.sizes import MARGIN, board_bytes, is_held_thin, stretch_words
from lifescope.engine.algorithms.universe import Stop, Universe
from lifescope.engine.grid import algebra, bits, raster
from lifescope.engine.grid.bits import States, Words
from lifescope.engine.grid.blocks import UNLIMITED, Blocks
from lifescope.engine.grid.cells import Cells, cells_from_states
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.ribbon import Ribbon
from lifescope.engine.grid.topology import Mask, Surface, Topology
from lifescope.engine.rules import Rule

# The word updates in one slice on each engine, unless a single generation takes more.
_SLICE_WORDS = {"numpy": 1 << 20, "numba": 1 << 24}


class ThinBoard(Universe):
    """Holds and steps a very long, thin grid, with memory in proportion to the grid's area."""

    nbytes = 0

    def __init__(
        self, cells: Blocks, rule: Rule, topology: Topology, rect: Rect, generation: int
    ) -> None:
        self.rect = rect
        self.generation = generation
        self.engine = "numpy"
        self.nbytes = board_bytes(rect.width, rect.height, rule, topology)
        self._state_bits = rule.state_bits
        self._set_cells(cells)

        self._mask: Ribbon | None = None
        if topology.mask:
            self._mask = Ribbon.of(topology.mask.cells, rect)
            # The window is given its part of the mask at each stretch.
            topology = replace(topology, mask=Mask(Blocks.empty()))

        is_tall = self._cells.is_tall
        if is_tall:
            topology = replace(topology, width=topology.height, height=topology.width)
        _, _, self._length, thickness = self._cells.along_lines(rect)
        self._ends_are_joined = topology.surface is Surface.TORUS and topology.width > 0
        self._stretch_words = stretch_words(thickness)
        window_length = min(self._length, 64 * self._stretch_words) + 2 * MARGIN
        if not self._ends_are_joined:
            window_length = min(window_length, self._length)
        window = Rect(0, 0, window_length, thickness)
        self._window = Board(Blocks.empty(), rule, topology, window, generation, is_tall)

    def _set_cells(self, cells: Blocks) -> None:
        lines = Ribbon.of(cells, self.rect).lines
        self._cells = Ribbon(self.rect, bits.with_planes(lines, self._state_bits))

    def use_numba(self) -> None:
        self._window.use_numba()
        self.engine = "numba"

    def step(self, generations: int, stop: Stop) -> None:
        affordable = max(1, _SLICE_WORDS[self.engine] // self._cells.lines.size)
        goal = self.generation + min(generations, MARGIN, affordable)
        window = self._window
        following = Ribbon.blank(self.rect, self._state_bits)
        for words, _ in following.stretches(self._stretch_words):
            stretch_start = 64 * words.start
            window_start = stretch_start - MARGIN
            if not self._ends_are_joined:
                # The window's own ends are dead, so they stand for the grid's.
                window_start = min(max(0, window_start), self._length - window.rect.width)
            window.set_state_bits(self._under_window(self._cells, window_start))
            if self._mask:
                window.set_mask(0, self._under_window(self._mask, window_start)[0])
            window.generation = self.generation
            while window.generation < goal:
                if stop():
                    return
                window.step(goal - window.generation, stop)
            length = min(64 * words.stop, self._length) - stretch_start
            kept = Rect(stretch_start - window_start, 0, length, window.rect.height)
            following.lines[:, :, words] = window.state_bits(kept)
        self._cells = following
        self.generation = goal

    def _under_window(self, ribbon: Ribbon, start: int) -> Words:
        """Return the section of a long, thin grid that is to be stepped next, as bit planes.

        `ribbon` holds the grid's cells. The section begins at `start`, and wraps round at the ends.
        """
        lines = ribbon.lines
        width = self._window.rect.width
        words = bits.window(lines, start, width)
        if start < 0:
            words |= bits.window(lines, start + self._length, width)
        if start + width > self._length:
            words |= bits.window(lines, start - self._length, width)
        return words

    def population(self) -> int:
        return self._cells.population

    def read(self, rect: Rect) -> States:
        return self._cells.states(rect)

    def raster(self, view: Rect, shift: int, palette: raster.StateColours | None) -> raster.Raster:
        return raster.of_cells(self._cells, view, shift, palette)

    def snapshot(self) -> Blocks:
        return self._cells

    def extract(self, rect: Rect) -> Blocks:
        return self._cells.cropped(rect)

    def toggle(self, change: Cells) -> None:
        self._set_cells(algebra.xor(self._cells, change.blocks(UNLIMITED)).blocks(UNLIMITED))

    def fill(self, rect: Rect, states: States) -> None:
        self._set_cells(cells_from_states(states, rect.x, rect.y))


def make_board(
    cells: Blocks, rule: Rule, topology: Topology, rect: Rect, generation: int
) -> Board | ThinBoard:
    """Return an object that holds and steps `cells` on the finite grid `rect`.

    It is a `ThinBoard` if the grid is very long and thin, and otherwise a `Board`.
    """
    kind = ThinBoard if is_held_thin(rect.width, rect.height, topology) else Board
    return kind(cells, rule, topology, rect, generation)
