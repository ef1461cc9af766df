"""The edits that were made to a world, as immutable values that any thread may hold.

An *edit* alters cells or the rule at one generation. A *change* links an edit to the one before it,
and a *line* is the list of changes from the start to one of them.

The *design* is the world just after the user's last edit. It is what saving must keep, however far
the world has run since. If there are also unsaved edits at an earlier generation, the *draft* is
the world just after the edits of the earliest such generation.
"""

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
    """An edit to some cells, such as a stroke or a paste."""

    generation: int
    cells: Cells
    """The XOR of the cells before and after, so that applying the edit again undoes it."""

    def apply_to(self, automaton: Automaton) -> None:
        automaton.apply(self.cells)


@dataclass(frozen=True, eq=False)
class RuleEdit:
    """A change of the rule, the grid, or both."""

    generation: int
    change: RuleChange

    def apply_to(self, automaton: Automaton) -> None:
        automaton.change_rule(self.change)


Edit = CellEdit | RuleEdit


@dataclass(frozen=True, eq=False)
class EditLog:
    """A starting pattern and some edits, which rebuild a world as it was after the last edit."""

    start: PatternData
    edits: tuple[Edit, ...] = ()

    @property
    def generation(self) -> int:
        """The generation of the world that the log rebuilds."""
        return self.edits[-1].generation if self.edits else self.start.generation

    def replay(self, automaton: Automaton, stop: Stop) -> bool:
        """Put the start into `automaton` and replay the edits. Return False if stopped early."""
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
    """The edit, or None for the first link of a line, or one that only abandons later edits."""
    before: "Change | None" = field(default=None, repr=False)
    depth: int = 0
    """The number of changes that come before this one in its line of edits."""
    is_by_hand: bool = False
    """Whether the user made the change, and not a script's `on_step`."""
    earlier_design: "Design" = field(default=None, repr=False)
    """The user's last edit, remembered by a change that the user did not make by hand."""
    left_behind: "EditLog | None" = field(default=None, repr=False)
    """The unsaved work from before the generation was set to 0, if that started this line."""

    @property
    def design(self) -> "Design":
        """The world as the user had last edited it, once this change has been applied."""
        return self if self.is_by_hand else self.earlier_design

    def line(self) -> list["Change"]:
        """Return the changes from the start up to this one."""
        line = [self]
        while before := line[-1].before:
            line.append(before)
        return line[::-1]


Design = Change | EditLog | None
"""A reference to the world just after the user's last edit, which is what saving must keep.

It is that edit's `Change`, an `EditLog` if the edit is older than the timeline, or None if the user
has made no edit. Designs are compared by identity.
"""


def _versions(design: Design) -> Iterator[Change | EditLog]:
    """Yield the world as the user last edited it, and then as each earlier edit left it."""
    while design:
        yield design
        design = design.before.design if isinstance(design, Change) and design.before else None


def draft_of(design: Design, saved: Design) -> Design:
    """Return the user's work as it stood in the first generation that has unsaved edits.

    That is the *draft*. Return None if the user's last edit, the *design*, is in that generation
    too. Drafts exist because one touch to the ash makes the ash the design, so saving must also
    keep the pattern that the ash grew from.
    """
    kept = set(_versions(saved))
    unsaved = list(takewhile(lambda version: version not in kept, _versions(design)))
    if unsaved and isinstance(unsaved[-1], Change) and unsaved[-1].left_behind:
        return unsaved[-1].left_behind
    if not unsaved or unsaved[-1].generation == unsaved[0].generation:
        return None
    return next(version for version in unsaved if version.generation == unsaved[-1].generation)


def leads_to(line: list[Change], generation: int, change: Change, at: int) -> bool:
    """Return whether the world at generation `at`, after `change`, is on the way to a goal.

    The goal is `generation` of `line`, a list of changes. The world is on the way if stepping it,
    and applying the line's later changes as they fall due, would arrive there.
    """
    if change.depth >= len(line) or line[change.depth] is not change:
        return False
    coming = line[change.depth + 1 : change.depth + 2]
    return at <= min([generation, *(one.generation for one in coming)])


def first_difference(one: Change | None, other: Change | None) -> int | None:
    """Return the first generation in which two histories of edits differ, or None.

    Each history is given by its last change.
    """
    generations = []
    while one is not other:
        if one is None or (other and other.depth > one.depth):
            one, other = other, one
        assert one
        generations.append(one.generation)
        one = one.before
    return min(generations, default=None)
