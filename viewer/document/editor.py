"""A world's tools, the selection and the paste. Gestures arrive as cells, and become jobs.

All of this state belongs to the window's thread: a job answers with the new selection or paste.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeVar

from lifescope.engine import editing, formats
from lifescope.engine.automaton import Automaton
from lifescope.engine.editing import PasteMode, Transform
from lifescope.engine.formats.notes import notes_around_rle
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.pattern_data import PatternData
from lifescope.engine.rules import Rule
from lifescope.engine.rules.tables import TableRule
from lifescope.engine.system.errors import OptionError
from lifescope.engine.system.memory import Budget
from lifescope.viewer.document import edit_jobs
from lifescope.viewer.document.edit_jobs import Stroke
from lifescope.viewer.document.error_messages import describe_error
from lifescope.viewer.document.paste import Paste, PasteResult
from lifescope.viewer.document.selection_mover import SelectionMover
from lifescope.viewer.document.services import Services
from lifescope.viewer.document.tools import Cell, Tool, Tools
from lifescope.viewer.document.worker import Worker
from lifescope.viewer.document.world_content import WorldContent
from lifescope.viewer.view.chase import Chase

Answer = TypeVar("Answer")

_FILL_DENSITY = 0.5
_NOTHING_SELECTED = "nothing is selected; drag with the select tool (F4), or use Edit > Select all"
_PASTE_HINT = "Click or Enter places it; Shift+arrows nudge, A advances, > < X Y turn, Esc cancels"
# Flat-topped hexagons are drawn with their rows running down.
_TRANSPOSED = {
    Transform.RIGHT: Transform.LEFT,
    Transform.LEFT: Transform.RIGHT,
    Transform.FLIP_X: Transform.FLIP_Y,
    Transform.FLIP_Y: Transform.FLIP_X,
}


class Editor(Tools):
    def __init__(
        self,
        worker: Worker[WorldContent],
        services: Services,
        pause: Callable[[], None],
    ) -> None:
        super().__init__()
        self.pen = 1
        self.rule_error = ""
        self.paste_mode = PasteMode.ADD
        self._worker, self._pause = worker, pause
        self._messages, self._clipboard = services.messages, services.clipboard
        self._read_clipboard = services.read_clipboard
        self._topology = worker.report.topology
        self._carried: list[Rect | None] = []
        """The selection as the last move or paste left it, once there has been one."""
        self._drag: _Drag | None = None

    @property
    def rule(self) -> Rule:
        """The world's rule, from the latest report."""
        rule = self._worker.report.rule
        assert rule, "a world's report always has a rule"
        return rule

    def adapt_to_rule(self) -> None:
        """A new grid may have moved the cells, so a selection does not outlast its own."""
        report = self._worker.report
        self.pen = min(self.pen, self.rule.states - 1)
        if report.topology != self._topology:
            self._topology = report.topology
            self.selection = None

    def set_rule(self, text: str) -> None:
        def refused(error: Exception) -> None:
            self.rule_error = describe_error(error)

        def job(content: WorldContent) -> None:
            content.timeline.begin_undo_step()
            content.set_rule(text)

        self.rule_error = ""
        self._worker.submit_holding_input(job, lambda _: self.adapt_to_rule(), refused)

    def read_rule(self, name: str, read: Callable[[], Rule]) -> None:
        """Sets the rule of a file. `read` runs on the worker, as a large table takes a while."""

        def job(content: WorldContent) -> Rule:
            rule = read()
            content.set_rule(rule)
            return rule

        def done(rule: Rule) -> None:
            self.adapt_to_rule()
            # A notice of cleared cells may have taken its place, and matters more.
            if self._messages.remark == reading:
                self._messages.say(f"The rule is now {rule.name}")

        reading, self.rule_error = f"Reading the rule in {name}…", ""
        self._messages.say(reading, 60)
        self._edit(job, done)

    def begin_undo_step(self) -> None:
        """The notes that are set from now on are undone as one."""
        self._edit(lambda _: None)

    def set_note(self, field: str, text: str) -> None:
        """The "name", the "author" or the "comments"."""

        def job(content: WorldContent) -> None:
            notes = content.automaton.notes
            if field == "comments":
                notes = replace(notes, comments=tuple(text.splitlines()), trailer=())
            else:
                notes = (
                    replace(notes, name=text) if field == "name" else replace(notes, author=text)
                )
            notes_around_rle(notes)  # Refuses more than a file could hold.
            content.timeline.set_notes(notes)

        self._edit(job, begins=False)

    def set_generation_to_zero(self) -> None:
        """Makes this generation 0."""
        self._edit(lambda content: content.timeline.set_generation_to_zero(), lambda _: None)

    def take_over_from(self, other: Tools) -> None:
        super().take_over_from(other)
        self.paste, other.paste = other.paste, None
        if isinstance(other, Editor):
            self.paste_mode = other.paste_mode

    # Gestures.

    def press(self, cell: Cell, tool: Tool) -> None:
        if tool is Tool.DRAW:
            self._start_stroke(cell)
        elif tool is Tool.SELECT and self.selection and self.selection.contains(Rect(*cell, 1, 1)):
            self._drag = _Drag(self.selection, cell)
            self._gesture = partial(self._drag_to, self._drag)
        elif tool is Tool.SELECT:
            self.selection = None
            self._gesture = partial(self._select, cell)
        elif tool is Tool.PICK:
            self._edit(lambda content: edit_jobs.state_at(content.automaton, cell), self.take_pen)

    def release(self) -> None:
        super().release()
        drag, self._drag = self._drag, None
        if drag and drag.has_begun:
            # The next key is for the selection where it ends up.
            self._worker.submit_holding_input(lambda _: None, lambda _: None)
        elif drag:
            self.selection = None

    def _drag_to(self, drag: "_Drag", cell: Cell) -> None:
        if cell != drag.goal:
            begins, drag.has_begun, drag.goal = not drag.has_begun, True, cell
            self._pause()
            self._edit(drag.catch_up, self._take_carried, begins, is_awaited=False)

    def take_pen(self, state: int) -> None:
        # With two states the pen erases by starting on a live cell, and has no swatch to show a 0.
        self.pen = state if self.rule.states > 2 else 1
        self.tool = Tool.DRAW

    def _start_stroke(self, cell: Cell) -> None:
        stroke, last = Stroke(self.pen), cell

        def extend(to: Cell) -> None:
            nonlocal last
            if to != last:
                last = to
                self._edit(lambda content: stroke.extend(content.automaton, to), begins=False)

        self._edit(lambda content: stroke.extend(content.automaton, cell))
        self._gesture = extend

    def _select(self, anchor: Cell, corner: Cell) -> None:
        if anchor != corner or self.selection:
            rect = Rect(*anchor, 1, 1).union(Rect(*corner, 1, 1))
            self.selection = self._topology.span(rect).overlap(rect)

    # The selection.

    def select(self, area: Rect | None) -> None:
        """Select an area of the grid that the latest report describes."""
        self.adapt_to_rule()
        self.selection = area

    def select_all(self) -> None:
        self._edit(lambda content: content.automaton.stored_bounds, self.select)

    def deselect(self) -> None:
        self.selection = None

    def copy(self, cut: bool = False) -> None:
        def take(automaton: Automaton, rect: Rect) -> str:
            text = edit_jobs.selection_as_rle(automaton, rect)
            if cut:
                editing.clear(automaton, rect)
            return text

        def offer(text: str) -> None:
            self._clipboard.text = text
            self._messages.say("Cut as RLE" if cut else "Copied as RLE")

        self._on_selection(take, offer)

    def clear(self, outside: bool = False) -> None:
        self._on_selection(editing.clear_outside if outside else editing.clear)

    def fill_at_random(self) -> None:
        self._on_selection(partial(editing.fill_at_random, density=_FILL_DENSITY))

    def identify_ship(self, then: Callable[[Chase], object]) -> None:
        self._on_selection(edit_jobs.identify_ship, then)

    # Each of these is for the paste, or else the selection.

    def nudge(self, dx: int, dy: int) -> None:
        """By what is right and down on the screen."""
        if self._worker.report.lattice.transposed:
            dx, dy = dy, dx
        if paste := self.paste:
            self._edit(lambda content: paste.moved(dx, dy, content.automaton), self._set_paste)
        else:
            self._carry(lambda mover, rect: mover.move(rect, dx, dy))

    def turn(self, turn: Transform) -> None:
        if self._worker.report.lattice.transposed:
            turn = _TRANSPOSED[turn]
        if paste := self.paste:
            self._edit(lambda content: paste.turned(turn, content.automaton), self._set_paste)
        else:
            self._carry(lambda mover, rect: mover.turn(rect, turn))

    def advance(self, outside: bool = False) -> None:
        stop = self._worker.stop_check()
        if editing.smallest_step(self.rule) > 1:
            self._messages.say("This rule's background blinks, so cells advance by two generations")
        if outside:
            self._carry(lambda mover, rect: mover.advance_outside(rect, stop))
        elif paste := self.paste:
            self._edit(lambda content: paste.advanced(content.automaton, stop), self._set_paste)
        else:
            self._carry(lambda mover, rect: mover.advance(rect, stop))

    def follow_undo(self) -> None:
        """A selection that was moved goes back with its cells."""
        if any(self.selection is carried for carried in self._carried):
            self._worker.submit_holding_input(
                lambda content: content.mover.selection, self._take_carried
            )

    def _carry(self, work: Callable[[SelectionMover, Rect], Rect]) -> None:
        selected = self._selected()
        if self.selection:
            self._pause()
        self._edit(lambda content: work(content.mover, selected(content)), self._take_carried)

    def _take_carried(self, selection: Rect | None) -> None:
        self.adapt_to_rule()
        self.selection, self._carried = selection, [selection]

    def _on_selection(
        self,
        work: Callable[[Automaton, Rect], Answer],
        then: Callable[[Answer], object] | None = None,
    ) -> None:
        selected = self._selected()
        self._edit(lambda content: work(content.automaton, selected(content)), then)

    def _selected(self) -> Callable[[WorldContent], Rect]:
        """The selection as it is now, for a job to ask for."""
        selection, topology = self.selection, self._topology

        def selected(content: WorldContent) -> Rect:
            # A job that was ahead in the queue may have changed the grid.
            if selection is None or content.automaton.topology != topology:
                raise OptionError(_NOTHING_SELECTED)
            return selection

        return selected

    # The paste.

    def paste_clipboard(self) -> None:
        self._read_clipboard(self._paste_text)

    def _paste_text(self, text: str) -> None:
        def read(budget: Budget, rule: Rule) -> PatternData:
            context = formats.ReadContext("the clipboard", budget, rule)
            return formats.read_text(text, context)

        if formats.is_only_a_rule(text):
            self.read_rule("the clipboard", partial(TableRule.of, text, "the clipboard"))
        else:
            self.start_paste(read)

    def start_paste(self, read: Callable[[Budget, Rule], PatternData]) -> None:
        """Starts a paste. `read` takes a budget, and the rule for a pattern that names none."""

        def job(content: WorldContent) -> Paste:
            budget = content.automaton.budget
            paste = Paste.of(read(budget, content.automaton.rule), budget)
            return paste.adapted_to(content.automaton)

        def lifted(paste: Paste) -> None:
            self.selection = None
            self.paste = paste
            self._messages.say(f"{paste.remark} {_PASTE_HINT}".strip(), 8)

        self._edit(job, lifted)

    def place(
        self,
        cell: Cell,
        on_overhang: Callable[[int], object] | None = None,
        opens_plane: bool = False,
    ) -> None:
        """With `on_overhang`, a paste that the plane would suit better stays afloat, and that is
        told how many cells would fall off the board."""
        paste, mode, self.paste_waits_at = self.paste, self.paste_mode, None
        if paste is None:
            return

        def job(content: WorldContent) -> PasteResult | int:
            overhang = paste.overhang(content.automaton, cell) if on_overhang else 0
            return overhang or paste.put_down(content, cell, mode, opens_plane)

        def done(outcome: PasteResult | int) -> None:
            if isinstance(outcome, PasteResult):
                self.paste = None
                self._take_carried(outcome.selection)
                if outcome.remark:
                    self._messages.say(f"Pasted. {outcome.remark}", 8)
            elif on_overhang:
                on_overhang(outcome)

        self._messages.say("")
        self._edit(job, done)

    def next_paste_mode(self) -> None:
        modes = list(PasteMode)
        self.paste_mode = modes[(modes.index(self.paste_mode) + 1) % len(modes)]
        self._messages.say(f"Paste mode: {self.paste_mode.value}")

    def _set_paste(self, paste: Paste | None) -> None:
        self.paste = paste

    def _edit(
        self,
        work: Callable[[WorldContent], Answer],
        then: Callable[[Answer], object] | None = None,
        begins: bool = True,
        is_awaited: bool = True,
    ) -> None:
        """Unless it `begins` something, it is undone together with the edit before. Input waits
        for any `then`, if that `is_awaited`."""

        def job(content: WorldContent) -> Answer:
            if begins:
                content.timeline.begin_undo_step()
            return work(content)

        def refused(error: Exception) -> None:
            self._messages.fail(describe_error(error))

        if then and is_awaited:
            self._worker.submit_holding_input(job, then, refused)
        else:
            self._worker.submit(job, then, refused)


class _Drag:
    """Of the selection. The worker goes straight to the latest goal, however far behind it is."""

    def __init__(self, selection: Rect, grip: Cell) -> None:
        self.goal = grip
        self.has_begun = False
        # Only the worker touches these.
        self._selection, self._grip = selection, grip

    def catch_up(self, content: WorldContent) -> Rect:
        (x, y), (goal_x, goal_y) = self._grip, self.goal
        dx, dy = content.mover.room(self._selection, goal_x - x, goal_y - y)
        if dx or dy:
            self._selection = content.mover.move(self._selection, dx, dy)
            self._grip = x + dx, y + dy
        return self._selection
