"""The tools, the selection and the paste. Gestures arrive as cells, and become jobs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from lifescope.engine import editing, formats
from lifescope.engine.automaton import Automaton
from lifescope.engine.cells import algebra
from lifescope.engine.cells.blocks import Blocks
from lifescope.engine.cells.runs import BlocksBuilder, Runs, runs_of
from lifescope.engine.errors import OptionError
from lifescope.engine.pattern import Pattern
from lifescope.engine.rules import Rule
from lifescope.engine.space.geometry import Rect
from lifescope.engine.support.memory import Budget
from lifescope.viewer.document.worker import Worker
from lifescope.viewer.history.timeline import Timeline
from lifescope.viewer.view.lattice import Lattice
from lifescope.viewer.view.thumbnail import sketch
from lifescope.viewer.workspace.notices import Notices

Cell = tuple[int, int]

_FILL_DENSITY = 0.5
_LONGEST_LINE = 1 << 22
_CLIPBOARD_BUDGET = Budget(64 << 20)
_PREVIEW_SIDE, _SPARSE_PREVIEW_SIDE, _SPARSE_POPULATION = 48, 1024, 1000


class Tool(Enum):
    DRAW = "draw"
    PICK = "pick"
    SELECT = "select"
    PAN = "pan"


class Clipboard(Protocol):
    text: str


@dataclass(frozen=True)
class Paste:
    """Cells that follow the pointer until they are placed."""

    cells: Blocks
    bounds: Rect
    rule: Rule

    @cached_property
    def preview(self) -> list[Rect]:
        sparse = self.cells.population <= _SPARSE_POPULATION
        return sketch(self.cells, _SPARSE_PREVIEW_SIDE if sparse else _PREVIEW_SIDE)

    def frame_at(self, cell: Cell) -> Rect:
        return Rect.centred(self.bounds.width, self.bounds.height).moved(*cell)


class Editor:
    def __init__(
        self, worker: Worker, timeline: Timeline, notices: Notices, clipboard: Clipboard
    ) -> None:
        self.tool, self.pen = Tool.PAN, 1
        self.selection: Rect | None = None
        self.paste: Paste | None = None
        self.is_busy = False
        """The worker has yet to say what the selection or the paste is now."""
        self._turned: Rect | None = None
        self._worker, self._timeline, self._notices = worker, timeline, notices
        self.clipboard = clipboard
        self._gesture: Callable[[Cell], None] | None = None

    def press(self, cell: Cell, tool: Tool) -> None:
        if tool is Tool.DRAW:
            self._start_stroke(cell)
        elif tool is Tool.SELECT:
            self.selection, self._gesture = None, lambda corner: self._select(cell, corner)
        elif tool is Tool.PICK:
            self._worker.submit(lambda world: _state_at(world, cell), self.take_pen)

    def drag(self, cell: Cell) -> None:
        if self._gesture:
            self._gesture(cell)

    def release(self) -> None:
        self._gesture = None

    def take_pen(self, state: int) -> None:
        # With two states the pen erases by starting on a live cell, and has no swatch to show a 0.
        self.pen, self.tool = state if self._worker.report.rule.states > 2 else 1, Tool.DRAW

    def select_all(self) -> None:
        self._change_marks(lambda world: setattr(self, "selection", world.picture_bounds))

    def copy(self, cut: bool = False) -> None:
        def as_text(world: Automaton, rect: Rect) -> str:
            cells = world.cells_in(rect).blocks(_CLIPBOARD_BUDGET, editing.SELECT_LESS)
            cells = _resheared(cells, Lattice.of(world), 1, world.budget)
            text = formats.as_rle(Pattern(cells, world.rule), world.budget)
            if cut:
                editing.clear(world, rect)
            # The first line is the position, which a paste does not want.
            return text.partition("\n")[2]

        def offer(text: str | None) -> None:
            if text:
                self.clipboard.text = text
                self._notices.say("Cut as RLE" if cut else "Copied as RLE")

        self._on_selection(as_text, offer)

    def clear(self, outside: bool = False) -> None:
        self._on_selection(editing.clear_outside if outside else editing.clear)

    def fill_at_random(self) -> None:
        self._on_selection(lambda world, rect: editing.fill_at_random(world, rect, _FILL_DENSITY))

    def turn(self, how: algebra.Turn) -> None:
        def turn_either(world: Automaton) -> None:
            if Lattice.of(world).hexagonal:
                raise OptionError("hexagons have no quarter turn, and flipping would shear them")
            if paste := self.paste:
                cells, bounds = algebra.turned(paste.cells, paste.bounds, how)
                self.paste = replace(paste, cells=cells, bounds=bounds)
            else:
                self.selection = self._turned = editing.turn(world, _required(self.selection), how)

        self._change_marks(turn_either)

    def forget_turn(self) -> None:
        """After an undo, a selection that was turned would no longer frame its cells."""
        if self.selection is self._turned:
            self.selection = None

    def paste_clipboard(self) -> None:
        text = self.clipboard.text
        self.lift(
            lambda budget, rule: formats.read_text(
                text, formats.Context("the clipboard", budget, rule)
            )
        )

    def lift(self, read: Callable[[Budget, Rule], Pattern]) -> None:
        """Starts a paste. `read` takes a budget, and the rule for a pattern that names none."""

        def start(world: Automaton) -> None:
            pattern = read(world.budget, world.rule)
            cells = pattern.cells.blocks(world.budget, "open it instead")
            if cells.bounds is None:
                raise OptionError("that pattern has no cells to paste")
            self.selection = None
            self.paste = Paste(cells, cells.bounds, pattern.rule)

        self._notices.say("Click or press Enter to place it; > < X Y turn it, Esc cancels", 5)
        self._change_marks(start)

    def place(self, cell: Cell) -> None:
        def put_down(world: Automaton) -> None:
            if paste := self.paste:
                if not world.population and paste.rule != world.rule:
                    self._timeline.set_rule(paste.rule.name)
                frame = paste.frame_at(cell)
                cells = paste.cells.moved(frame.x - paste.bounds.x, frame.y - paste.bounds.y)
                editing.add(world, _resheared(cells, Lattice.of(world), -1, world.budget))
                self.paste = None

        self._notices.say("")
        self._change_marks(put_down)

    def _change_marks(self, work: Callable[[Automaton], None]) -> None:
        def done(failure: str | None) -> None:
            self.is_busy = False
            if failure:
                self._notices.fail(failure)

        self.is_busy = True
        self.edit(work, done, done)

    def edit(
        self,
        work: Callable[[Automaton], Any],
        then: Callable[[Any], object] | None = None,
        otherwise: Callable[[str], object] | None = None,
        begins: bool = True,
    ) -> None:
        """Unless it `begins` something, it is undone together with the edit before."""

        def job(world: Automaton) -> Any:
            if begins:
                self._timeline.begin()
            return work(world)

        self._worker.submit(job, then, otherwise or self._notices.fail)

    def _on_selection(
        self, work: Callable[[Automaton, Rect], Any], then: Callable[[Any], object] | None = None
    ) -> None:
        selection = self.selection
        self.edit(lambda world: work(world, _required(selection)), then)

    def _select(self, anchor: Cell, corner: Cell) -> None:
        if anchor != corner or self.selection:
            rect = Rect(*anchor, 1, 1).union(Rect(*corner, 1, 1))
            self.selection = self._worker.report.topology.span(rect).overlap(rect)

    def _start_stroke(self, cell: Cell) -> None:
        pen, last, state = self.pen, cell, 0

        def first_touch(world: Automaton) -> None:
            nonlocal state
            # Starting on a cell that is already as the pen would make it erases.
            state = min(pen, world.rule.states - 1)
            state *= _state_at(world, cell) != state
            _draw_line(world, cell, cell, state)

        def extend(to: Cell) -> None:
            nonlocal last
            start, last = last, to
            if start != to:
                self.edit(lambda world: _draw_line(world, start, to, state), begins=False)

        self.edit(first_touch)
        self._gesture = extend


def _required(selection: Rect | None) -> Rect:
    if selection is None:
        raise OptionError("nothing is selected; drag with the select tool (F4), or press Ctrl+A")
    return selection


def _resheared(cells: Blocks, lattice: Lattice, sign: int, budget: Budget) -> Blocks:
    """From offset rows to Golly's sheared ones, which the clipboard has, or back for -1."""
    if lattice.shifted is None or cells.bounds is None:
        return cells
    builder, (left, top, _, _) = BlocksBuilder(budget), cells.bounds
    odd_start = int(lattice.indent(top) == 0)
    for runs in runs_of(cells):
        builder.add(runs._replace(x=runs.x + sign * ((runs.y + odd_start) // 2)))
    return builder.finish().moved(left, top)


def _state_at(world: Automaton, cell: Cell) -> int:
    return world.cells_in(Rect(*cell, 1, 1)).highest_state()


def _draw_line(world: Automaton, start: Cell, end: Cell, state: int) -> None:
    dx, dy = end[0] - start[0], end[1] - start[1]
    if (steps := max(abs(dx), abs(dy), 1)) > _LONGEST_LINE:
        raise OptionError("that stroke is millions of cells long; zoom in to draw")
    x, y = ((2 * delta * np.arange(steps + 1) + steps) // (2 * steps) for delta in (dx, dy))
    if Lattice.of(world).hexagonal:
        # Not every diagonal step joins two hexagons, so go round each corner.
        x, y = np.concatenate([x, x[1:]]), np.concatenate([y, y[:-1]])
    builder = BlocksBuilder(world.budget)
    builder.add(Runs(x, y, np.ones_like(x), np.full(len(x), max(state, 1), np.uint8)))
    (editing.add if state else editing.erase)(world, builder.finish().moved(*start))
