"""Editing a world: drawing, selecting and pasting cells, and setting its rule and its notes.

The notes are its name, author and comments. Commands and gestures become jobs for the tab's
background thread. All the state here belongs to the window's thread, so a job that changes the
selection, or the cells waiting to be pasted, returns the new value as its result.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeVar

from lifescope.engine import editing, formats
from lifescope.engine.automaton import Automaton
from lifescope.engine.editing import PasteMode, Transform
from lifescope.engine.formats.notes import notes_around_rle
from lifescope.engine.formats.rle_header import declared_frame
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.pattern_data import PatternData
from lifescope.engine.rules import Rule
from lifescope.engine.rules.tables import TableRule
from lifescope.engine.system.errors import OptionError, describe_count
from lifescope.engine.system.memory import Budget
from lifescope.viewer.document import edit_jobs
from lifescope.viewer.document.edit_jobs import Stroke
from lifescope.viewer.document.error_messages import describe_error
from lifescope.viewer.document.object_picking import object_at
from lifescope.viewer.document.paste import Paste, PasteResult
from lifescope.viewer.document.selection_mover import SelectionMover
from lifescope.viewer.document.services import Services
from lifescope.viewer.document.tools import Cell, Tool, Tools
from lifescope.viewer.document.worker import Worker
from lifescope.viewer.document.world_content import WorldContent
from lifescope.viewer.view.camera import ShipTrack

Result = TypeVar("Result")

_FILL_DENSITY = 0.5
_NOTHING_SELECTED = "nothing is selected; drag with the select tool (F4), or use Edit > Select all"
_PASTE_HINT = (
    "Click or Enter places the paste · Shift+arrows nudge · A steps · > < rotate · X Y flip · "
    "Esc cancels"
)
_SELECT_ALL_HINT = "To select everything, use Edit > Select all"
_TURNS_DONE = {
    Transform.RIGHT: "Rotated the selection clockwise",
    Transform.LEFT: "Rotated the selection anticlockwise",
    Transform.FLIP_X: "Flipped the selection left and right",
    Transform.FLIP_Y: "Flipped the selection top and bottom",
}
_REPORT_SECONDS = 4
# Flat-topped hexagons are drawn with their rows running down, which swaps these transforms.
_TRANSPOSED = {
    Transform.RIGHT: Transform.LEFT,
    Transform.LEFT: Transform.RIGHT,
    Transform.FLIP_X: Transform.FLIP_Y,
    Transform.FLIP_Y: Transform.FLIP_X,
}


class Editor(Tools):
    """Turns the user's commands and pointer gestures into edits to the world in one tab."""

    def __init__(
        self,
        worker: Worker[WorldContent],
        services: Services,
        pause: Callable[[], None],
    ) -> None:
        """Set up the editing of a world. `pause` is called before any selected cells are moved."""
        super().__init__()
        self.pen = 1
        """The cell state that the Draw tool draws."""
        self.rule_error = ""
        """Why the last typed rule was refused, for the Rule panel to show."""
        self.paste_mode = PasteMode.ADD
        self._worker, self._pause = worker, pause
        self._messages, self._clipboard = services.messages, services.clipboard
        self._read_clipboard = services.read_clipboard
        self._topology = worker.report.topology
        self._moved_selection: list[Rect | None] = []
        """The selection rectangle round the cells that the user last moved or pasted, in a list.

        The list has that one item, or is empty if nothing has been moved or pasted yet.
        """
        self._drag: _Drag | None = None
        self._clicked: Cell | None = None
        """The cell last pressed with the Select tool, from which Shift+click starts a selection."""

    @property
    def rule(self) -> Rule:
        """The world's rule, as of the worker thread's latest `Report`."""
        rule = self._worker.report.rule
        assert rule, "a world's report always has a rule"
        return rule

    def adapt_to_rule(self) -> None:
        """Limit the state that the Draw tool draws to the rule's states; deselect on a new grid.

        A new grid may have moved the cells, so a selection does not outlast the grid that it was
        made on.
        """
        report = self._worker.report
        self.pen = min(self.pen, self.rule.states - 1)
        if report.topology != self._topology:
            self._topology = report.topology
            self.selection = None

    def set_rule(self, text: str) -> None:
        """Change to the rule that the user typed, or store the reason why not in `rule_error`."""

        def refused(error: Exception) -> None:
            self.rule_error = describe_error(error)

        def job(content: WorldContent) -> None:
            content.timeline.begin_undo_step("rule change")
            content.set_rule(text)

        self.rule_error = ""
        self._worker.submit_holding_input(job, lambda _: self.adapt_to_rule(), refused)

    def read_rule(self, name: str, read: Callable[[], Rule]) -> None:
        """Change to the rule that `read` returns. `name` is the rule's file name, for a message.

        `read` runs on the worker thread, because a large rule table takes a while to read.
        """

        def job(content: WorldContent) -> Rule:
            rule = read()
            content.set_rule(rule)
            return rule

        def done(rule: Rule) -> None:
            self.adapt_to_rule()
            # A notice about cleared cells may have replaced our message, and matters more.
            if self._messages.remark == reading:
                self._messages.say(f"The rule is now {rule.name}")

        reading, self.rule_error = f"Reading the rule in {name}…", ""
        self._messages.say(reading, 60)
        self._edit(job, done, "rule change")

    def begin_undo_step(self) -> None:
        """Start a new undo step, so that the next calls to `set_note` are undone together."""
        self._edit(lambda _: None)

    def set_note(self, field: str, text: str) -> None:
        """Set one of the world's notes. `field` is "name", "author" or "comments"."""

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

        self._edit(job, undo_name=None)

    def set_generation_to_zero(self) -> None:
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
            self.selection, self._clicked = None, cell
            self._gesture = partial(self._stretch_selection, Rect(*cell, 1, 1))
        elif tool is Tool.PICK:
            self._edit(lambda content: edit_jobs.state_at(content.automaton, cell), self.take_pen)

    def extend_selection(self, cell: Cell) -> None:
        """Start a drag that extends the selection to `cell`, or shrinks it if `cell` is inside.

        With nothing selected, the selection starts from the last click.
        """
        kept = self.selection or Rect(*(self._clicked or cell), 1, 1)
        if kept.contains(Rect(*cell, 1, 1)):
            # The corner that is furthest from the pointer stays where it is.
            x = max(kept.x, kept.right - 1, key=lambda edge: abs(edge - cell[0]))
            y = max(kept.y, kept.bottom - 1, key=lambda edge: abs(edge - cell[1]))
            kept = Rect(x, y, 1, 1)
        self._gesture = partial(self._stretch_selection, kept)
        self._gesture(cell)

    def release(self) -> None:
        super().release()
        drag, self._drag = self._drag, None
        if drag and drag.has_begun:
            # The next key must act on the selection where it ends up, so hold input until then.
            self._worker.submit_holding_input(lambda _: None, lambda _: None)
        elif drag:
            self.selection = None

    def _drag_to(self, drag: "_Drag", cell: Cell) -> None:
        if cell != drag.goal:
            undo_name = None if drag.has_begun else "move"
            drag.has_begun, drag.goal = True, cell
            self._pause()
            self._edit(drag.catch_up, self._take_moved_selection, undo_name, holds_input=False)

    def take_pen(self, state: int) -> None:
        """Switch to the Draw tool, and make it draw cells in `state` (always 1 with two states)."""
        # With two states the pen erases by starting on a live cell, and has no swatch to show a 0.
        self.pen = state if self.rule.states > 2 else 1
        self.tool = Tool.DRAW

    def _start_stroke(self, cell: Cell) -> None:
        stroke, last = Stroke(self.pen), cell

        def extend(to: Cell) -> None:
            nonlocal last
            if to != last:
                last = to
                self._edit(lambda content: stroke.extend(content.automaton, to), undo_name=None)

        self._edit(lambda content: stroke.extend(content.automaton, cell), undo_name="drawing")
        self._gesture = extend

    def _stretch_selection(self, kept: Rect, corner: Cell) -> None:
        """Select the smallest rectangle that holds the area `kept` and the cell `corner`.

        A click without a drag selects nothing.
        """
        rect = kept.union(Rect(*corner, 1, 1))
        if rect != kept or self.selection:
            self.selection = self._topology.span(rect).overlap(rect)

    # The selection.

    def select(self, area: Rect | None) -> None:
        """Select `area` on the world's current grid, or deselect if it is None."""
        self.adapt_to_rule()
        self.selection = area

    def select_placed(self, area: Rect | None) -> None:
        """Select `area`, where cells have just been put down, so that Undo restores the selection.

        `area` must be the very `Rect` that the `SelectionMover` returned.
        """
        self._take_moved_selection(area)

    def select_all(self) -> None:
        self._edit(lambda content: content.automaton.stored_bounds, self.select)

    def select_object(self, cell: Cell, tolerance: int) -> None:
        """Select the object that is nearest to `cell`, if one is within `tolerance` cells."""
        self._edit(lambda content: object_at(content.automaton, cell, tolerance), self.select)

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

        self._on_selection(take, offer, "cut")

    def clear(self, outside: bool = False) -> None:
        def erase(automaton: Automaton, rect: Rect) -> str:
            before = automaton.stored_population
            (editing.clear_outside if outside else editing.clear)(automaton, rect)
            erased = _cell_count(before - automaton.stored_population)
            return f"Erased {erased} {'outside' if outside else 'in'} the selection"

        self._on_selection(erase, self._report, "erasure")

    def fill_at_random(self) -> None:
        fill = partial(editing.fill_at_random, density=_FILL_DENSITY)
        self._on_selection(
            fill, lambda _: self._report("Filled the selection at random"), "random fill"
        )

    def identify_ship(self, then: Callable[[ShipTrack], object]) -> None:
        """Work out the path of the selected spaceship, and pass it to `then`."""
        self._on_selection(edit_jobs.identify_ship, then)

    # These commands act on the paste if there is one, and otherwise on the selection.

    def nudge(self, dx: int, dy: int) -> None:
        """Move the pattern being pasted, or else the selection, `dx` cells right and `dy` down.

        The directions are those on the screen.
        """
        way = "right" if dx > 0 else "left" if dx else "down" if dy > 0 else "up"
        if self._worker.report.lattice.transposed:
            dx, dy = dy, dx
        if paste := self.paste:
            self._edit(lambda content: paste.moved(dx, dy, content.automaton), self._set_paste)
        else:
            self._move_selection(
                lambda mover, rect: mover.move(rect, dx, dy), f"Moved the selection {way}", "move"
            )

    def turn(self, turn: Transform) -> None:
        """Rotate or flip the pattern being pasted, or else the selection, as seen on the screen."""
        done = _TURNS_DONE[turn]
        undo_name = "rotation" if turn in (Transform.RIGHT, Transform.LEFT) else "flip"
        if self._worker.report.lattice.transposed:
            turn = _TRANSPOSED[turn]
        if paste := self.paste:
            self._edit(lambda content: paste.turned(turn, content.automaton), self._set_paste)
        else:
            self._move_selection(lambda mover, rect: mover.turn(rect, turn), done, undo_name)

    def advance(self, outside: bool = False) -> None:
        """Step only the cells that are waiting to be pasted, or else only the selected cells.

        With `outside`, step every cell except the selected ones.
        """
        stop = self._worker.stop_check()
        blinks = editing.smallest_step(self.rule) > 1
        by = (
            "two generations, because this rule's background blinks" if blinks else "one generation"
        )
        if outside:
            done = f"Stepped all but the selection by {by}"
            self._move_selection(
                lambda mover, rect: mover.advance_outside(rect, stop),
                done,
                "step outside the selection",
            )
        elif paste := self.paste:
            if blinks:
                self._messages.say(f"The paste steps by {by}")
            self._edit(lambda content: paste.advanced(content.automaton, stop), self._set_paste)
        else:
            # The key for this command is the one that selects all in Golly.
            done = f"Stepped the selection by {by}; Undo reverses this. {_SELECT_ALL_HINT}"
            self._move_selection(
                lambda mover, rect: mover.advance(rect, stop), done, "step of the selection"
            )

    def follow_undo(self) -> None:
        """After an undo or a redo of a move, put the selection where its cells have gone."""
        if any(self.selection is moved for moved in self._moved_selection):
            self._worker.submit_holding_input(
                lambda content: content.mover.selection, self._take_moved_selection
            )

    def _move_selection(
        self, work: Callable[[SelectionMover, Rect], Rect], done: str, undo_name: str
    ) -> None:
        """Call `work` on the worker thread to move the selection, then show the message `done`."""
        selected = self._selected()

        def moved(selection: Rect) -> None:
            self._take_moved_selection(selection)
            self._report(done)

        if self.selection:
            self._pause()
        self._edit(lambda content: work(content.mover, selected(content)), moved, undo_name)

    def _report(self, done: str) -> None:
        """Show the user the message `done`, which says what an edit did."""
        self._messages.say(done, _REPORT_SECONDS)

    def _take_moved_selection(self, selection: Rect | None) -> None:
        self.adapt_to_rule()
        self.selection, self._moved_selection = selection, [selection]

    def _on_selection(
        self,
        work: Callable[[Automaton, Rect], Result],
        then: Callable[[Result], object] | None = None,
        undo_name: str = "edit",
    ) -> None:
        """Have the worker thread call `work` with the world and the selected area."""
        selected = self._selected()
        self._edit(lambda content: work(content.automaton, selected(content)), then, undo_name)

    def _selected(self) -> Callable[[WorldContent], Rect]:
        """Return a function that, called later, gives the `Rect` that is selected now.

        The function raises `OptionError` if nothing was selected, or the grid has changed since.
        """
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
            self.start_paste(read, text)

    def start_paste(self, read: Callable[[Budget, Rule], PatternData], text: str = "") -> None:
        """Call `read` on the worker thread, and let the user paste the pattern that it returns.

        `read` is given a memory budget, and the rule to assume for a pattern that names none. If
        it reads RLE from `text`, the paste keeps any margin that the header declares.
        """

        def job(content: WorldContent) -> Paste:
            budget = content.automaton.budget
            pattern = read(budget, content.automaton.rule)
            paste = Paste.of(pattern, budget, declared_frame(text, pattern.topology))
            return paste.adapted_to(content.automaton)

        def started(paste: Paste) -> None:
            self.selection = None
            self.paste = paste
            self._messages.say(f"{paste.remark} {_PASTE_HINT}".strip(), 8)

        self._edit(job, started)

    def place(
        self,
        cell: Cell,
        on_overhang: Callable[[int], object] | None = None,
        opens_plane: bool = False,
    ) -> None:
        """Put the cells being pasted at `cell`. With `opens_plane`, first make the grid infinite.

        If cells would fall off a finite grid that could be made infinite, and `on_overhang` is
        given, nothing is placed yet, and `on_overhang` is told how many cells would be lost.
        """
        paste, mode, self.paste_waits_at = self.paste, self.paste_mode, None
        if paste is None:
            return

        def job(content: WorldContent) -> PasteResult | int:
            overhang = paste.overhang(content.automaton, cell) if on_overhang else 0
            return overhang or paste.put_down(content, cell, mode, opens_plane)

        def done(outcome: PasteResult | int) -> None:
            if isinstance(outcome, PasteResult):
                self.paste = None
                self._take_moved_selection(outcome.selection)
                if outcome.remark:
                    self._messages.say(f"Pasted. {outcome.remark}", 8)
                else:
                    self._report(
                        f"Pasted {_cell_count(paste.piece.cells.population)} in {mode.value} mode"
                    )
            elif on_overhang:
                on_overhang(outcome)

        self._messages.say("")
        self._edit(job, done, "paste")

    def next_paste_mode(self) -> None:
        modes = list(PasteMode)
        self.paste_mode = modes[(modes.index(self.paste_mode) + 1) % len(modes)]
        self._messages.say(f"Paste mode: {self.paste_mode.value}")

    def _set_paste(self, paste: Paste | None) -> None:
        self.paste = paste

    def _edit(
        self,
        work: Callable[[WorldContent], Result],
        then: Callable[[Result], object] | None = None,
        undo_name: str | None = "edit",
        holds_input: bool = True,
    ) -> None:
        """Queue `work` on the worker thread. If it fails, show the error but do not pause.

        `undo_name` is the noun that Undo shows for the edit. If it is None, one Undo reverts both
        this edit and the previous one. `then` is called with the result. If `then` is given and
        `holds_input` is true, the user's next key or click is not handled until `work` is done.
        """

        def job(content: WorldContent) -> Result:
            if undo_name:
                content.timeline.begin_undo_step(undo_name)
            return work(content)

        def refused(error: Exception) -> None:
            self._messages.fail(describe_error(error))

        if then and holds_input:
            self._worker.submit_holding_input(job, then, refused)
        else:
            self._worker.submit(job, then, refused)


def _cell_count(count: int) -> str:
    return f"{describe_count(count)} cell{'s' * (count != 1)}"


class _Drag:
    """One drag of the selection with the pointer.

    The worker thread moves the cells. If it lags, it skips to the pointer's latest position.
    """

    def __init__(self, selection: Rect, grip: Cell) -> None:
        self.goal = grip
        self.has_begun = False
        # Only the worker touches these two. The grip is the cell by which the selection is held.
        self._selection, self._grip = selection, grip

    def catch_up(self, content: WorldContent) -> Rect:
        """Move the selection as near the pointer as the grid allows; return its new rectangle."""
        (x, y), (goal_x, goal_y) = self._grip, self.goal
        dx, dy = content.mover.clamp_move(self._selection, goal_x - x, goal_y - y)
        if dx or dy:
            self._selection = content.mover.move(self._selection, dx, dy)
            self._grip = x + dx, y + dy
        return self._selection
