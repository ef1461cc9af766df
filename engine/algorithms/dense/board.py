"""A finite grid, stored as rows of bit planes with 64 cells to a word.

`BoardBase` reads and edits cells through whole rows, wherever those are kept; the GPU's boards
derive from it too. `Board` keeps the rows in two numpy arrays, and steps from one into the other.

*State bits* are the binary digits of the cells' state numbers. A rule may encode them as other bit
planes, which are cheaper to step, so rows go through `Rule.encode` and `Rule.decode`.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Protocol

import numpy as np

from lifescope.engine.algorithms.dense import sizes
from lifescope.engine.algorithms.dense.edges import Edges
from lifescope.engine.algorithms.dense.numpy_stepper import NumpyBoardStepper
from lifescope.engine.algorithms.universe import Stop, Universe
from lifescope.engine.grid import bits, raster
from lifescope.engine.grid.bits import Integers, States, Words
from lifescope.engine.grid.blocks import UNLIMITED, Blocks
from lifescope.engine.grid.cells import Cells, cells_from_bands
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.topology import PLANE, Topology
from lifescope.engine.pattern_data import invert_populations
from lifescope.engine.rules import Rule
from lifescope.engine.system.errors import WayOut
from lifescope.engine.system.memory import Budget

_SMALL_BOARD_WORDS = 10_000  # The largest board that `step_at_once` takes.


class BoardBase(Universe):
    """The base class that reads and edits a finite grid's cells, in main memory or on the GPU."""

    rect: Rect
    _rule: Rule
    _steps_true_cells: bool
    """Whether cells that a B0 rule stores inverted must be un-inverted before each step.

    That is so when some cells must stay dead: those beyond the grid's edges, or those that the user
    has excluded from the grid with a mask.
    """

    @abstractmethod
    def _step_circuit(self, generations: int, stop: Stop) -> None:
        """Step the grid for a few milliseconds, and update `generation`.

        Under a B0 rule, cells may be stored inverted. If `_steps_true_cells` is set, the caller
        must first undo that inversion.
        """

    @abstractmethod
    def _invert(self) -> None:
        """Flip every cell of a two-state grid."""

    @abstractmethod
    def _rows(self, top: int, bottom: int) -> Words:
        """Return the cells in the grid's rows from `top` to `bottom - 1`.

        Their states are packed 64 cells to a word, and indexed `[bit plane, row, word]`.
        """

    @abstractmethod
    def _set_rows(self, top: int, words: Words) -> None:
        """Overwrite the cells in the grid's rows from `top` down with `words`.

        `words` has their states packed 64 cells to a word, and is indexed `[bit plane, row, word]`.
        """

    def step(self, generations: int, stop: Stop) -> None:
        with self._as_circuit_needs():
            self._step_circuit(generations, stop)

    @contextmanager
    def _as_circuit_needs(self) -> Iterator[None]:
        """Convert the cells to their real states for a `with` block, and then convert back.

        Under a B0 rule, cells may otherwise be stored inverted. This does nothing unless
        `_steps_true_cells` is set.
        """
        self._swap_stored_and_true_cells()
        try:
            yield
        finally:
            self._swap_stored_and_true_cells()

    def _swap_stored_and_true_cells(self) -> None:
        if self._steps_true_cells and self._rule.is_inverted(self.generation):
            self._invert()

    def _load(self, cells: Blocks) -> None:
        """Copy `cells` into the grid, which must be empty."""
        for top, words in cells.dense_bands(self.rect):
            self._set_rows(top, self._rule.encode(words))

    def fill(self, rect: Rect, states: States) -> None:
        for rows in bits.pieces(rect.height, bits.words_for(rect.width)):
            state_bits = bits.pack(states[rows], self._rule.state_bits)
            self._set_rows(rows.start, self._rule.encode(state_bits))

    def set_state_bits(self, state_bits: Words) -> None:
        """Overwrite every cell's state, from bit planes indexed `[plane, row, word]`."""
        self._set_rows(0, self._rule.encode(state_bits))

    def state_bits(self, rect: Rect) -> Words:
        """Return the states of the cells in `rect` as bit planes, indexed `[plane, row, word]`.

        The result may be a view of the array that stores the grid's cells.
        """
        local = rect.moved(-self.rect.x, -self.rect.y)
        words = self._rows(local.y, local.bottom)
        if local.width < self.rect.width:
            words = bits.crop(words, local.x, local.width)
        return self._rule.decode(words)

    def read(self, rect: Rect) -> States:
        return bits.unpack(self.state_bits(rect), rect.width)

    def snapshot(self) -> Blocks:
        return self.extract(self.rect)

    def extract(self, rect: Rect) -> Blocks:
        if (part := rect.overlap(self.rect)) is None:
            return Blocks.empty()
        planes = self._rule.state_bits
        return cells_from_bands(part, planes, lambda rows: self.state_bits(part.rows(rows)))

    def toggle(self, change: Cells) -> None:
        # The change needs no budget: it is no larger than the grid, which is already in memory.
        for top, words in change.blocks(UNLIMITED).dense_bands(self.rect):
            old = self._rule.decode(self._rows(top, top + words.shape[1]))
            self._set_rows(top, self._rule.encode(old ^ bits.with_planes(words, len(old))))


class BoardStepper(Protocol):
    """A back end, numpy or numba, that steps a finite grid stored as arrays of packed cells."""

    def step(
        self,
        cells: Words,
        spare: Words,
        generation: int,
        wanted: int,
        stop: Stop,
        counts: Integers | None = None,
    ) -> int:
        """Step `cells` by at most `wanted` generations, and return how many were done.

        The result is written to `spare`, an array of the same shape. If `stop` ends the work,
        return 0 and leave `cells` as they were. `counts`, if given, has room for `wanted` numbers,
        and receives the population after each generation.
        """


class Board(BoardBase):
    """A finite grid in main memory. `edges.py` shows the layout of its arrays."""

    @staticmethod
    def check_fits(
        width: int,
        height: int,
        rule: Rule,
        budget: Budget,
        way_out: WayOut,
        topology: Topology = PLANE,
    ) -> None:
        """Raise `LimitError` if a grid of `width` by `height` would exceed the memory budget.

        The memory counted is that of storing every cell, in a `Board` or (if thin) a `ThinBoard`.
        `topology` says only how the edges are joined, and whether some cells are forced to stay
        dead; `topology.width` and `topology.height` do not set the size.
        """
        size = sizes.board_bytes(width, height, rule, topology)
        budget.check(size, f"a {width}×{height} board", way_out)

    def __init__(
        self,
        cells: Blocks,
        rule: Rule,
        topology: Topology,
        rect: Rect,
        generation: int,
        is_transposed: bool = False,
    ) -> None:
        """Make a finite array of cells that covers `rect` and holds `cells`.

        `rect` is normally the whole grid. If the grid is infinite along one axis, `rect` is a
        section of it, and cells beyond the section's ends count as dead. `is_transposed` says that
        rows and columns have been swapped, which `ThinBoard` does to step a tall, narrow grid.
        """
        self.rect = rect
        self.generation = generation
        self._rule = rule
        self._topology = topology
        self._circuit = rule.circuit_on(topology, is_transposed)
        self._steps_true_cells = rule.steps_true_cells(topology)
        self._edges = Edges(topology, rect.width, rect.height)
        shape = rule.planes, rect.height + 2, self._edges.stride
        self._cells = np.zeros(shape, np.uint64)
        self._spare = np.zeros(shape, np.uint64)
        self._load(cells)
        self._unmasked: Words | None = None
        """One bit for each cell: 0 if the cell is forced to stay dead, and otherwise 1.

        This is None if the grid forces no cell to stay dead.
        """
        if topology.mask:
            self._unmasked = np.full(shape[1:], ~np.uint64(0))
            for top, masked in topology.mask.cells.dense_bands(rect):
                self.set_mask(top, masked[0])
        self.engine = "numpy"
        self._stepper: BoardStepper = NumpyBoardStepper(self._circuit, self._edges, self._unmasked)
        self._step_once: Callable[[Words, Words, int], None] | None = None

    @property
    def nbytes(self) -> int:
        mask = 0 if self._unmasked is None else 2 * self._unmasked.nbytes
        return self._cells.nbytes + self._spare.nbytes + mask + self._edges.nbytes

    @property
    def _inside(self) -> Words:
        """A view of the packed array of cells, without the padding on all four of its sides."""
        return self._cells[:, 1:-1, 1 : 1 + self._edges.words]

    def set_mask(self, top: int, masked: Words) -> None:
        """Replace the mask of cells that must stay dead, from row `top` down, with `masked`.

        `masked` is a bit plane, indexed `[row, word]`. The grid must already have a mask.
        """
        assert self._unmasked is not None
        self._unmasked[1 + top : 1 + top + len(masked), 1 : 1 + self._edges.words] = ~masked

    def use_numba(self) -> None:
        from lifescope.engine.algorithms.dense.numba_stepper import NumbaBoardStepper

        self._stepper = stepper = NumbaBoardStepper(self._circuit, self._edges, self._unmasked)
        self.engine = "numba"
        is_plain = not (self._edges.twisted or self._steps_true_cells)
        if is_plain and self._cells.size <= _SMALL_BOARD_WORDS:
            self._step_once = stepper.step_once

    def step_at_once(self) -> bool:
        """Step one generation if that takes only microseconds, and return whether it was done.

        Ctrl-C is safe at any point: the new cells are written to a second array, which replaces the
        current one in a single statement.
        """
        if self._step_once is None:
            return False
        self._step_once(self._cells, self._spare, self.generation)
        self._cells, self._spare, self.generation = self._spare, self._cells, self.generation + 1
        return True

    def step_and_count(self, generations: int, stop: Stop) -> Integers:
        first = self.generation + 1
        counts = np.empty(generations, np.int64)
        with self._as_circuit_needs():
            self._step_circuit(generations, stop, counts)
        counts = counts[: self.generation + 1 - first]
        if self._steps_true_cells:
            invert_populations(counts, first, self._rule, self._topology)
        return counts

    def _step_circuit(self, generations: int, stop: Stop, counts: Integers | None = None) -> None:
        arrays = self._cells, self._spare
        if done := self._stepper.step(*arrays, self.generation, generations, stop, counts):
            self._cells, self._spare = self._spare, self._cells
            self.generation += done

    def _invert(self) -> None:
        np.invert(self._cells, out=self._cells)
        self._edges.clear(self._cells)
        if self._unmasked is not None:
            self._cells &= self._unmasked

    def population(self) -> int:
        return bits.population(self._inside)

    def bounds(self) -> Rect | None:
        local = bits.bounds(self._inside)
        return local and local.moved(self.rect.x, self.rect.y)

    def raster(self, view: Rect, shift: int, palette: raster.StateColours | None) -> raster.Raster:
        return raster.of_dense(self._inside, self.rect, view, shift, self._rule.decode, palette)

    def _rows(self, top: int, bottom: int) -> Words:
        return self._inside[:, top:bottom]

    def _set_rows(self, top: int, words: Words) -> None:
        self._inside[:, top : top + words.shape[1]] = words
