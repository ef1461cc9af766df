"""A world's tools, the selection and the paste. Gestures arrive as cells, and become jobs.

All of this state belongs to the window's thread: a job answers with the new selection or paste.
"""

import io
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from lifescope.engine import editing, formats
from lifescope.engine.automaton import Automaton
from lifescope.engine.cells import algebra
from lifescope.engine.errors import OptionError
from lifescope.engine.pattern import Pattern
from lifescope.engine.rules import Rule, spelling_of
from lifescope.engine.rules.tabulated import TableRule, rule_file
from lifescope.engine.rules.tabulated.finding import RuleFile, Shelf
from lifescope.engine.space.geometry import Rect
from lifescope.engine.support.memory import Budget
from lifescope.viewer.document import edit_jobs
from lifescope.viewer.document.edit_jobs import Cell, Paste, Stroke
from lifescope.viewer.document.failures import describe_error
from lifescope.viewer.document.live_world import LiveWorld
from lifescope.viewer.document.report import WorldReport
from lifescope.viewer.document.services import Services
from lifescope.viewer.document.tools import Tool, Tools
from lifescope.viewer.document.worker import Worker

Answer = TypeVar("Answer")

_FILL_DENSITY = 0.5
_NOTHING_SELECTED = "nothing is selected; drag with the select tool (F4), or press Ctrl+A"


class Editor(Tools):
    def __init__(self, worker: Worker[LiveWorld, WorldReport], services: Services) -> None:
        super().__init__()
        self.pen = 1
        self.rule_error = ""
        self._worker = worker
        self._messages, self._clipboard = services.messages, services.clipboard
        self._topology = worker.report.topology
        self._turned: Rect | None = None

    def follow_the_rule(self) -> None:
        """A new grid may have moved the cells, so a selection does not outlast its own."""
        report = self._worker.report
        self.pen = min(self.pen, report.rule.states - 1)
        if report.topology != self._topology:
            self._topology = report.topology
            self.selection = None

    def set_rule(self, text: str) -> None:
        def refused(error: Exception) -> None:
            self.rule_error = describe_error(error)

        def job(live: LiveWorld) -> None:
            live.timeline.begin()
            live.set_rule(text)

        self.rule_error = ""
        self._worker.decide(job, lambda _: self.follow_the_rule(), refused)

    def read_rule(self, name: str, read: Callable[[], Rule]) -> None:
        """Sets the rule of a file. `read` runs on the worker, as a large table takes a while."""

        def job(live: LiveWorld) -> Rule:
            rule = read()
            live.set_rule(spelling_of(rule))
            return rule

        def done(rule: Rule) -> None:
            self.follow_the_rule()
            # A notice of cleared cells may have taken its place, and matters more.
            if self._messages.remark == reading:
                self._messages.say(f"The rule is now {rule.name}")

        reading, self.rule_error = f"Reading the rule in {name}…", ""
        self._messages.say(reading, 60)
        self._edit(job, done)

    def take_over_from(self, other: Tools) -> None:
        super().take_over_from(other)
        self.paste, other.paste = other.paste, None

    # Gestures.

    def press(self, cell: Cell, tool: Tool) -> None:
        if tool is Tool.DRAW:
            self._start_stroke(cell)
        elif tool is Tool.SELECT:
            self.selection = None
            self._gesture = partial(self._select, cell)
        elif tool is Tool.PICK:
            self._edit(lambda live: edit_jobs.state_at(live.automaton, cell), self.take_pen)

    def take_pen(self, state: int) -> None:
        # With two states the pen erases by starting on a live cell, and has no swatch to show a 0.
        self.pen = state if self._worker.report.rule.states > 2 else 1
        self.tool = Tool.DRAW

    def _start_stroke(self, cell: Cell) -> None:
        stroke, last = Stroke(self.pen), cell

        def extend(to: Cell) -> None:
            nonlocal last
            if to != last:
                last = to
                self._edit(lambda live: stroke.extend(live.automaton, to), begins=False)

        self._edit(lambda live: stroke.extend(live.automaton, cell))
        self._gesture = extend

    def _select(self, anchor: Cell, corner: Cell) -> None:
        if anchor != corner or self.selection:
            rect = Rect(*anchor, 1, 1).union(Rect(*corner, 1, 1))
            self.selection = self._topology.span(rect).overlap(rect)

    # The selection.

    def select_all(self) -> None:
        def select(bounds: Rect | None) -> None:
            self.follow_the_rule()
            self.selection = bounds

        self._edit(lambda live: live.automaton.picture_bounds, select)

    def deselect(self) -> None:
        self.selection = None

    def copy(self, cut: bool = False) -> None:
        def take(automaton: Automaton, rect: Rect) -> str:
            text = edit_jobs.as_text(automaton, rect)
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

    def turn(self, how: algebra.Turn) -> None:
        """The paste, or else the selection."""

        def turned(selection: Rect) -> None:
            self.selection = self._turned = selection

        if self._worker.report.lattice.hexagonal:
            self._messages.fail("hexagons have no quarter turn, and flipping would shear them")
        elif paste := self.paste:
            self._edit(lambda _: paste.turned(how), self._set_paste)
        else:
            self._on_selection(partial(editing.turn, how=how), turned)

    def forget_turn(self) -> None:
        if self.selection is self._turned:
            self.selection = None

    def _on_selection(
        self,
        work: Callable[[Automaton, Rect], Answer],
        then: Callable[[Answer], object] | None = None,
    ) -> None:
        selection, topology = self.selection, self._topology

        def job(live: LiveWorld) -> Answer:
            # A job that was ahead in the queue may have changed the grid.
            if selection is None or live.automaton.topology != topology:
                raise OptionError(_NOTHING_SELECTED)
            return work(live.automaton, selection)

        self._edit(job, then)

    # The paste.

    def paste_clipboard(self) -> None:
        text = self._clipboard.text

        def read(budget: Budget, rule: Rule) -> Pattern:
            context = formats.Context("the clipboard", budget, rule, nearby=_shelves_with(rule))
            return formats.read_text(text, context)

        if rule_file.is_rule(text):
            self.read_rule("the clipboard", partial(TableRule.of, text, "the clipboard"))
        else:
            self.lift(read, insists_on_rule=bool(rule_file.FIRST_LINE.search(text)))

    def lift(self, read: Callable[[Budget, Rule], Pattern], insists_on_rule: bool = False) -> None:
        """Starts a paste. `read` takes a budget, and the rule for a pattern that names none."""

        def job(live: LiveWorld) -> Paste:
            budget = live.automaton.budget
            return Paste.of(read(budget, live.automaton.rule), budget, insists_on_rule)

        def lifted(paste: Paste) -> None:
            self.selection = None
            self.paste = paste
            self._messages.say("Click or press Enter to place it; > < X Y turn it, Esc cancels", 5)

        self._edit(job, lifted)

    def place(self, cell: Cell) -> None:
        if paste := self.paste:
            self._messages.say("")
            self._edit(lambda live: paste.put_down(live, cell), lambda _: self._set_paste(None))

    def _set_paste(self, paste: Paste | None) -> None:
        self.paste = paste

    def _edit(
        self,
        work: Callable[[LiveWorld], Answer],
        then: Callable[[Answer], object] | None = None,
        begins: bool = True,
    ) -> None:
        """Unless it `begins` something, it is undone together with the edit before."""

        def job(live: LiveWorld) -> Answer:
            if begins:
                live.timeline.begin()
            return work(live)

        def refused(error: Exception) -> None:
            self._messages.fail(describe_error(error))

        if then:
            self._worker.decide(job, then, refused)
        else:
            self._worker.submit(job, None, refused)


def _shelves_with(rule: Rule) -> tuple[Shelf, ...]:
    """For a paste that names the world's own table, which may be in no folder."""
    if not rule.definition:
        return ()
    data = rule.definition.encode(errors="replace")
    files = {f"{rule.name}.rule": RuleFile(rule.name, partial(io.BytesIO, data))}
    return (Shelf("this world", lambda: files),)
