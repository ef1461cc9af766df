"""What was done to a world, as immutable values that any thread may hold."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile

from lifescope.engine.algorithms.auto import Request
from lifescope.engine.algorithms.universe import Stop
from lifescope.engine.automaton import Automaton, RuleChange
from lifescope.engine.grid.cells import Cells
from lifescope.engine.pattern_data import PatternData


@dataclass(frozen=True, eq=False)
class CellEdit:
    generation: int
    cells: Cells
    """The XOR of before and after, so applying it again undoes it."""

    def apply_to(self, automaton: Automaton) -> None:
        automaton.apply(self.cells)


@dataclass(frozen=True, eq=False)
class RuleEdit:
    generation: int
    change: RuleChange

    def apply_to(self, automaton: Automaton) -> None:
        automaton.change_rule(self.change)


Edit = CellEdit | RuleEdit


@dataclass(frozen=True, eq=False)
class EditLog:
    """Enough to rebuild a world as it was after the last of these edits."""

    start: PatternData
    edits: tuple[Edit, ...] = ()

    @property
    def generation(self) -> int:
        return self.edits[-1].generation if self.edits else self.start.generation

    def replay(self, automaton: Automaton, stop: Stop) -> bool:
        """Says whether it got to the end."""
        automaton.restore(self.start)
        for edit in self.edits:
            automaton.step_towards(Request(edit.generation, stop))
            if automaton.generation < edit.generation:
                return False
            edit.apply_to(automaton)
        return True


@dataclass(frozen=True, eq=False)
class Change:
    """A link in a line of edits. Undoing an edit and making another starts a branch:

    start ── stroke ── new rule ── paste
                 └──── erase
    """

    generation: int
    edit: Edit | None = None
    """The start has none."""
    before: "Change | None" = field(default=None, repr=False)
    depth: int = 0
    """Its index in its line."""
    is_by_hand: bool = False
    earlier_design: "Design" = field(default=None, repr=False)
    """Of one that is not by hand, such as a script's."""
    left_behind: "EditLog | None" = field(default=None, repr=False)
    """Of a start that was made by setting the generation to 0: unsaved work from before that."""

    @property
    def design(self) -> "Design":
        return self if self.is_by_hand else self.earlier_design

    def line(self) -> list["Change"]:
        """From the start to this one."""
        line = [self]
        while before := line[-1].before:
            line.append(before)
        return line[::-1]


Design = Change | EditLog | None
"""Stands for the world just after the user's last edit, which is what saving must keep.

It is an `EditLog` if that edit is older than the timeline, and None if there has been none.
"""


def _versions(design: Design) -> Iterator[Change | EditLog]:
    """The design, and then what it was before each edit."""
    while design:
        yield design
        design = design.before.design if isinstance(design, Change) and design.before else None


def draft_of(design: Design, saved: Design) -> Design:
    """The design as it was in the first generation with unsaved edits, if that is an earlier one.

    One touch to the ash makes the ash the design, so saving keeps what it grew from as well.
    """
    kept = set(_versions(saved))
    unsaved = list(takewhile(lambda version: version not in kept, _versions(design)))
    if unsaved and isinstance(unsaved[-1], Change) and unsaved[-1].left_behind:
        return unsaved[-1].left_behind
    if not unsaved or unsaved[-1].generation == unsaved[0].generation:
        return None
    return next(version for version in unsaved if version.generation == unsaved[-1].generation)


def leads_to(line: list[Change], generation: int, change: Change, at: int) -> bool:
    """Whether the world at generation `at` after `change` is on the way to `generation`."""
    if change.depth >= len(line) or line[change.depth] is not change:
        return False
    coming = line[change.depth + 1 : change.depth + 2]
    return at <= min([generation, *(one.generation for one in coming)])


def first_difference(one: Change | None, other: Change | None) -> int | None:
    """The first generation in which the lines that end in these two differ, if any."""
    generations = []
    while one is not other:
        if one is None or (other and other.depth > one.depth):
            one, other = other, one
        assert one
        generations.append(one.generation)
        one = one.before
    return min(generations, default=None)
