"""What is the same for any finite grid, wherever its rows of bit planes are kept."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager

from lifescope.engine.algorithms.protocol import Stop, Universe
from lifescope.engine.grid import bits
from lifescope.engine.grid.bits import States, Words
from lifescope.engine.grid.blocks import UNLIMITED, Blocks
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.quadtree import Cells
from lifescope.engine.grid.ribbon import cells_from_bands
from lifescope.engine.rules import Rule


class BoardBase(Universe):
    rect: Rect
    _rule: Rule
    _steps_true_cells: bool

    @abstractmethod
    def _step_circuit(self, generations: int, stop: Stop) -> None: ...

    @abstractmethod
    def _invert(self) -> None:
        """Every cell of a two-state grid."""

    @abstractmethod
    def _rows(self, top: int, bottom: int) -> Words:
        """`[plane, row, word]`, counting rows from the top of the grid."""

    @abstractmethod
    def _set_rows(self, top: int, words: Words) -> None: ...

    def step(self, generations: int, stop: Stop) -> None:
        with self._as_circuit_needs():
            self._step_circuit(generations, stop)

    @contextmanager
    def _as_circuit_needs(self) -> Iterator[None]:
        """Between steps a board holds the picture, even where its circuit needs the true cells."""
        self._swap_stored_and_true_cells()
        try:
            yield
        finally:
            self._swap_stored_and_true_cells()

    def _swap_stored_and_true_cells(self) -> None:
        if self._steps_true_cells and self._rule.is_inverted(self.generation):
            self._invert()

    def _load(self, cells: Blocks) -> None:
        """Copies the cells into a grid that is empty."""
        for top, words in cells.dense_bands(self.rect):
            self._set_rows(top, self._rule.encode(words))

    def fill(self, rect: Rect, states: States) -> None:
        for rows in bits.pieces(rect.height, bits.words_for(rect.width)):
            state_bits = bits.pack(states[rows], self._rule.state_bits)
            self._set_rows(rows.start, self._rule.encode(state_bits))

    def set_state_bits(self, state_bits: Words) -> None:
        """Of the whole grid, as `[plane, row, word]`."""
        self._set_rows(0, self._rule.encode(state_bits))

    def state_bits(self, rect: Rect) -> Words:
        """As `[plane, row, word]`, which may share memory with the board."""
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
        # Whatever fits on the grid is no larger than the grid, which is held already.
        for top, words in change.blocks(UNLIMITED).dense_bands(self.rect):
            old = self._rule.decode(self._rows(top, top + words.shape[1]))
            self._set_rows(top, self._rule.encode(old ^ bits.with_planes(words, len(old))))
