"""The work behind drawing, copying and pasting, which runs on a worker."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lifescope.engine import editing, formats
from lifescope.engine.automaton import Automaton
from lifescope.engine.cells import algebra
from lifescope.engine.cells.blocks import Blocks
from lifescope.engine.cells.runs import BlocksBuilder, Runs, runs_of
from lifescope.engine.errors import OptionError
from lifescope.engine.pattern import Pattern
from lifescope.engine.rules import Rule, spelling_of
from lifescope.engine.space.geometry import Rect
from lifescope.engine.support.memory import Budget
from lifescope.viewer.document.live_world import LiveWorld
from lifescope.viewer.view.lattice import Lattice
from lifescope.viewer.view.thumbnail import sketch

Cell = tuple[int, int]

_LONGEST_LINE = 1 << 22
_CLIPBOARD_BUDGET = Budget(64 << 20)
_PREVIEW_SIDE = 48
_SPARSE_PREVIEW_SIDE, _SPARSE_POPULATION = 1024, 1000


class Stroke:
    """One that starts on a cell of the pen's state erases."""

    def __init__(self, pen: int) -> None:
        self._state = pen
        self._last: Cell | None = None

    def extend(self, automaton: Automaton, to: Cell) -> None:
        if self._last is None:
            pen = min(self._state, automaton.rule.states - 1)
            self._state = 0 if state_at(automaton, to) == pen else pen
        start, self._last = self._last or to, to
        _draw_line(automaton, start, to, self._state)


def state_at(automaton: Automaton, cell: Cell) -> int:
    return automaton.cells_in(Rect(*cell, 1, 1)).highest_state()


def _draw_line(automaton: Automaton, start: Cell, end: Cell, state: int) -> None:
    dx, dy = end[0] - start[0], end[1] - start[1]
    steps = max(abs(dx), abs(dy), 1)
    if steps > _LONGEST_LINE:
        raise OptionError("that stroke is millions of cells long; zoom in to draw")
    # Each is rounded to the nearest cell, in whole numbers.
    x, y = ((2 * delta * np.arange(steps + 1) + steps) // (2 * steps) for delta in (dx, dy))
    if automaton.rule.is_hexagonal:
        # Not every diagonal step joins two hexagons, so go round each corner.
        x, y = np.concatenate([x, x[1:]]), np.concatenate([y, y[:-1]])
    builder = BlocksBuilder(automaton.budget)
    builder.add(Runs(x, y, np.ones_like(x), np.full(len(x), max(state, 1), np.uint8)))
    (editing.add if state else editing.erase)(automaton, builder.finish().moved(*start))


def as_text(automaton: Automaton, rect: Rect) -> str:
    """RLE for the clipboard."""
    cells = automaton.cells_in(rect).blocks(_CLIPBOARD_BUDGET, editing.SELECT_LESS)
    pattern = Pattern(_resheared(cells, automaton, 1), automaton.rule)
    # The first line is the position, which a paste does not want.
    return formats.as_rle(pattern, automaton.budget).partition("\n")[2]


@dataclass(frozen=True)
class Paste:
    """Cells that follow the pointer until they are placed."""

    cells: Blocks
    bounds: Rect
    rule: Rule
    insists_on_rule: bool = False
    """Whether the rule's file was pasted along with the cells."""

    @classmethod
    def of(cls, pattern: Pattern, budget: Budget, insists_on_rule: bool = False) -> "Paste":
        cells = pattern.cells.blocks(budget, "open it instead")
        if cells.bounds is None:
            raise OptionError("that pattern has no cells to paste")
        return cls(cells, cells.bounds, pattern.rule, insists_on_rule)

    @cached_property
    def preview(self) -> list[Rect]:
        is_sparse = self.cells.population <= _SPARSE_POPULATION
        return sketch(self.cells, _SPARSE_PREVIEW_SIDE if is_sparse else _PREVIEW_SIDE)

    def frame_at(self, cell: Cell) -> Rect:
        return Rect.centred(self.bounds.width, self.bounds.height).moved(*cell)

    def turned(self, how: algebra.Turn) -> "Paste":
        cells, bounds = algebra.turned(self.cells, self.bounds, how)
        return replace(self, cells=cells, bounds=bounds)

    def put_down(self, live: LiveWorld, cell: Cell) -> None:
        """Unless it insists, it brings its rule only into an empty world."""
        automaton = live.automaton
        if self.insists_on_rule or automaton.picture_bounds is None:
            live.set_rule(spelling_of(self.rule))
        frame = self.frame_at(cell)
        cells = self.cells.moved(frame.x - self.bounds.x, frame.y - self.bounds.y)
        editing.add(automaton, _resheared(cells, automaton, -1))


def _resheared(cells: Blocks, automaton: Automaton, sign: int) -> Blocks:
    """From offset rows to Golly's sheared ones, which the clipboard has, or back for -1."""
    lattice = Lattice.of(automaton)
    if lattice.shifted is None or cells.bounds is None:
        return cells
    builder, (left, top, _, _) = BlocksBuilder(automaton.budget), cells.bounds
    odd_start = int(lattice.indent(top) == 0)
    for runs in runs_of(cells):
        builder.add(runs._replace(x=runs.x + sign * ((runs.y + odd_start) // 2)))
    return builder.finish().moved(left, top)
