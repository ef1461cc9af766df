"""The edits that were made to a world, as immutable values that any thread may hold.

An *edit* alters cells or the rule at one generation. A *change* links an edit to the one before it,
and an edit history, or *line*, is the list of changes from the start to one of them.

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
    """The XOR of the world's cells before and after the edit. Applying it again undoes the edit."""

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
        """The generation of the last logged edit, or of the starting pattern if there is none."""
        return self.edits[-1].generation if self.edits else self.start.generation

    def replay(self, automaton: Automaton, stop: Stop) -> bool:
        """Load the starting pattern into `automaton`, and replay the logged edits on it.

        Return False if `stop` ended the replay early.
        """
        automaton.restore(self.start)
        for edit in self.edits:
            automaton.step_towards(Request(edit.generation, stop))
            if automaton.generation < edit.generation:
                return False
            edit.apply_to(automaton)
        return True


@dataclass(frozen=True, eq=False)
class Change:
    """One node in a world's edit history, which links an edit to the one before it.

    Undoing an edit and making another starts a branch:

        start ── stroke ── new rule ── paste
                     └──── erase
    """

    generation: int
    edit: Edit | None = None
    """The edit that this node of the edit history records.

    It is None in the first node, and in a node that only marks later edits as abandoned.
    """
    before: "Change | None" = field(default=None, repr=False)
    depth: int = 0
    """The number of `Change` nodes before this one in its edit history."""
    is_by_hand: bool = False
    """Whether the user made this edit, and not a script's `on_step`."""
    earlier_design: "Design" = field(default=None, repr=False)
    """The user's most recent edit before this `Change`.

    It is set only if this `Change` was not itself made by the user.
    """
    left_behind: "EditLog | None" = field(default=None, repr=False)
    """The edits that were unsaved when the user set the generation to 0.

    Only the `Change` that begins the renumbered edit history has them.
    """

    @property
    def design(self) -> "Design":
        """A reference to the user's latest edit as of this `Change`, which may be this one."""
        return self if self.is_by_hand else self.earlier_design

    def line(self) -> list["Change"]:
        """Return the edit history that ends with this `Change`, as a list with the oldest first."""
        line = [self]
        while before := line[-1].before:
            line.append(before)
        return line[::-1]


Design = Change | EditLog | None
"""A reference to the world just after the user's last edit, which is what saving must keep.

It is that edit's `Change`, an `EditLog` if the edit is older than the timeline, or None if the user
has made no edit. Two such references are compared by identity.
"""


def _versions(design: Design) -> Iterator[Change | EditLog]:
    """Yield the world as the user last edited it, and then as each earlier edit left it."""
    while design:
        yield design
        design = design.before.design if isinstance(design, Change) and design.before else None


def draft_of(design: Design, saved: Design) -> Design:
    """Return the world as the user left it in the earliest generation that has unsaved edits.

    `design` is the user's last edit, and `saved` the last that was saved. Return None unless there
    are unsaved edits from an earlier generation than the last edit. Such a *draft* is saved too, or
    else one touch to the ash would lose the pattern that the ash grew from.
    """
    kept = set(_versions(saved))
    unsaved = list(takewhile(lambda version: version not in kept, _versions(design)))
    if unsaved and isinstance(unsaved[-1], Change) and unsaved[-1].left_behind:
        return unsaved[-1].left_behind
    if not unsaved or unsaved[-1].generation == unsaved[0].generation:
        return None
    return next(version for version in unsaved if version.generation == unsaved[-1].generation)


def leads_to(line: list[Change], generation: int, change: Change, at: int) -> bool:
    """Return whether replaying an edit history from a given point would reach `generation`.

    `line` is the history, oldest first. The point is the world at generation `at`, with `change` as
    its last applied edit. Replaying steps the world, and applies each later edit at its generation.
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
