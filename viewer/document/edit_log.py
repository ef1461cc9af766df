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
    """An edit that changes a world's rule, its grid, or both."""

    generation: int
    change: RuleChange

    def apply_to(self, automaton: Automaton) -> None:
        automaton.change_rule(self.change)


Edit = CellEdit | RuleEdit


@dataclass(frozen=True, eq=False)
class EditLog:
    """A starting pattern and a sequence of edits, which can be replayed to rebuild a world."""

    start: PatternData
    edits: tuple[Edit, ...] = ()

    @property
    def generation(self) -> int:
        """The generation of the last logged edit, or else that of the starting pattern."""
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

    Undoing edits and making another starts a branch. Here the user drew, changed the rule and
    pasted, then undid the last two edits and erased:

        start ── draw ── new rule ── paste
                   └──── erase
    """

    generation: int
    edit: Edit | None = None
    """The edit that this node of the edit history records.

    This field is None in the first node. It is also None in a node that marks where the world was
    rewound and then stopped replaying the edits of later generations.
    """
    before: "Change | None" = field(default=None, repr=False)
    depth: int = 0
    """The number of `Change` nodes before this one in its edit history."""
    is_by_hand: bool = False
    """Whether the user made this edit, and not a script's `on_step`."""
    earlier_design: "Design" = field(default=None, repr=False)
    """The last edit that the user made by hand before this entry in a world's edit history.

    It is None if the user made this entry's own edit, or has made no edit yet.
    """
    left_behind: "EditLog | None" = field(default=None, repr=False)
    """The edits that were unsaved when the user renumbered the present generation as 0.

    Renumbering starts a new edit history, and only its first `Change` has this field set.
    """

    @property
    def design(self) -> "Design":
        """The last edit that the user made by hand, up to this entry in a world's edit history.

        It is this entry itself if the user made it. An edit by an `on_step` script does not count.
        """
        return self if self.is_by_hand else self.earlier_design

    def line(self) -> list["Change"]:
        """Return the edit history that ends with this `Change`, as a list with the oldest first."""
        line = [self]
        while before := line[-1].before:
            line.append(before)
        return line[::-1]


Design = Change | EditLog | None
"""A record of how to rebuild a world as it was just after the user's last edit.

Saving must keep that version of the world, however far it has run since. The record is the edit's
`Change` (its node in the edit history), an `EditLog` if that node has been dropped, or None if the
user has made no edit. Two such records are compared by identity.
"""


class EditedGenerations:
    """A cache of the generations in which the user edited a world. It reads each edit only once."""

    def __init__(self) -> None:
        self._last_read: Change | None = None
        self._generations: tuple[int, ...] = ()

    def of(self, line: list[Change]) -> tuple[int, ...]:
        """Return, in order, the generations in which the edit history `line` has a user's edit."""
        last, known = self._last_read, self._generations
        if last is None or last not in line[last.depth : last.depth + 1]:
            last, known = line[0], ()
        new = {change.generation for change in line[last.depth + 1 :] if change.is_by_hand}
        self._last_read = line[-1]
        self._generations = known + tuple(sorted(new.difference(known[-1:])))
        return self._generations


def _versions(design: Design) -> Iterator[Change | EditLog]:
    """Yield the given edit (`design`), then the user's earlier edits to the world, newest first."""
    while design:
        yield design
        design = design.before.design if isinstance(design, Change) and design.before else None


def draft_of(design: Design, saved: Design) -> Design:
    """Return the user's last edit in the earliest generation that has unsaved edits.

    `design` is the user's latest edit, and `saved` the latest that was saved. Return None unless
    there are unsaved edits from an earlier generation than `design`. The world as of the returned
    edit, the *draft*, is saved as well as the world as of `design`. Otherwise a user who drew a
    pattern, ran it and changed one cell of the ash would lose the drawing.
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
    """Return the first generation in which two edit histories differ, or None if they do not.

    Each history is given by its last entry.
    """
    generations = []
    while one is not other:
        if one is None or (other and other.depth > one.depth):
            one, other = other, one
        assert one
        generations.append(one.generation)
        one = one.before
    return min(generations, default=None)
