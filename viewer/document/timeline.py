"""Going back in time, which works in one way for worlds and for models.

Nothing can be stepped backwards. To reach an earlier generation, a timeline restores the latest
snapshot that is on the way there, and replays the steps from that one.

    generation   0 ─────────── 32 ────── 48 ── 51 ───────── 62
                 snapshot      snapshot  snapshot  goal     present
                                         └─ replay ─►

What differs is how the user's changes are kept, so each kind of content has a subclass:

- `WorldTimeline` logs each edit as an XOR, which it can replay and undo at any later time.
- `ModelTimeline` replays the record that the model keeps of its parameters and paint. Changes that
  the user's code makes between steps survive only in snapshots.
"""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Generic, NamedTuple, TypeVar

from lifescope.engine.algorithms.auto import Request
from lifescope.engine.algorithms.universe import Stop
from lifescope.engine.models.run_record import Patch
from lifescope.engine.pattern_data import Notes
from lifescope.viewer.document.edit_log import Design, draft_of
from lifescope.viewer.document.snapshots import Importance, Moment, Snapshot, SnapshotStore, State

UndoEntry = TypeVar("UndoEntry")

_SLOW_SECONDS = 0.5


@dataclass(frozen=True)
class Jump:
    """The progress of a world or a model that is on its way forward to a chosen generation."""

    start: int
    reached: int
    goal: int
    started_at: float = field(default_factory=time.perf_counter)

    @property
    def fraction(self) -> float:
        """The share of the generations from `start` to `goal` that are done, from 0 to 1."""
        distance = self.goal - self.start
        return min(max(self.reached - self.start, 0), distance) / distance

    @property
    def is_slow(self) -> bool:
        return time.perf_counter() - self.started_at > _SLOW_SECONDS


class Marks(NamedTuple):
    """The generations in which one kind of change was made, to mark on the timeline's slider."""

    remark: str
    """The text for a set of marks on the timeline's slider, such as "You painted here"."""
    generations: tuple[int, ...]
    """The generations to mark on the timeline's slider, in ascending order."""


@dataclass(frozen=True)
class Past:
    """A summary, for the window, of a world's or model's history of steps and edits.

    It gives the range of generations, whether undo is possible, and what is unsaved.
    """

    first: int = 0
    """The earliest generation that the world or model can be rewound to."""
    furthest: int = 0
    """The latest generation that has been reached. After going back, the user can return to it."""
    can_undo: bool = False
    can_redo: bool = False
    undo_name: str = ""
    """A noun for what Undo would take back, such as "paste", or "" if it would change nothing."""
    redo_name: str = ""
    marks: tuple[Marks, ...] = ()
    is_unsaved: bool = False
    """Whether a world's edits, name or comments, or the user's painting on a model, are unsaved."""
    unsaved_paint: tuple[int, Patch] | None = None
    """The generation and cells (`Patch`) of the user's last unsaved painting on a model, if any."""
    has_reset_paint: bool = False
    """Whether a Reset has removed unsaved painting from a model, and Undo can still restore it."""

    # A timeline with no edit log leaves the remaining fields at their defaults.

    reset_to: int = 0
    """The generation that the Reset command takes a world back to."""
    reset_again_to: int = 0
    """The generation that a world goes back to if the Reset command is given twice in a row."""
    design: Design = None
    design_generation: int = 0
    saved: Design = None
    """The `Change` or `EditLog` that identifies the last edit to have been saved, if any."""
    notes: Notes = field(default_factory=Notes)
    forks: int = 0
    """How many times the user has gone back in time and edited, discarding their later edits."""
    fresh_starts: int = 0
    """How many times the undo history was cleared because it outgrew its memory limit."""

    @property
    def has_edits(self) -> bool:
        """Whether the user has edited the world, even if those edits are saved."""
        return self.design is not None or self.is_unsaved

    @property
    def has_unsaved_cells(self) -> bool:
        """Whether any edits to the cells or the rule are unsaved.

        Edits to the world's name, author and comments do not count. Unlike cell edits, those are
        written to the file whichever generation is saved.
        """
        return self.design is not self.saved

    @property
    def draft(self) -> Design:
        """The user's last edit in the earliest generation that has unsaved edits.

        It is None unless the unsaved edits span several generations. For example, if the user draws
        at generation 0 and changes a cell at 500, it is the drawing's last stroke. Save writes an
        extra file with the world as it was just after that stroke.
        """
        return draft_of(self.design, self.saved)


class Timeline(ABC, Generic[State, UndoEntry]):
    """The history of a world or a model, with its snapshots and its stacks for undo and redo.

    Step the world or model only through this class. The exception is a `with` block of
    `direct_access`, in which other code, such as the user's, may step it. Slow methods take a
    `stop` function, and end early, at a whole generation, once that function returns true.
    """

    def __init__(self, snapshots: SnapshotStore[State]) -> None:
        self.progress: Jump | None = None
        """The progress of a replay from a snapshot, while one lasts. Any thread may read it."""
        self.on_replay: Callable[[], None] = lambda: None
        """A callback that is called when the world or model starts replaying from a snapshot."""
        self._start_past(snapshots)

    def _start_past(self, snapshots: SnapshotStore[State]) -> None:
        """Reset the world's or model's history to just `snapshots`, with no undo or redo."""
        self.snapshots = snapshots
        self._furthest = self.generation
        self._undo: list[UndoEntry] = []
        self._redo: list[UndoEntry] = []

    @property
    def generation(self) -> int:
        return self._present.generation

    @property
    def nbytes(self) -> int:
        """The memory that the world's or model's history takes, in bytes."""
        return self.snapshots.nbytes

    def past(self) -> Past:
        first = self.snapshots.first.generation
        return Past(
            first,
            self._furthest,
            can_undo=bool(self._undo),
            can_redo=bool(self._redo),
            undo_name=self._name_of_next(self._undo),
            redo_name=self._name_of_next(self._redo),
            marks=self._marks(),
        )

    def seek(self, generation: int, stop: Stop) -> None:
        """Take the world or model to `generation`, clamped to the range that it has already run."""
        goal = min(max(generation, self.snapshots.first.generation), self._furthest)
        if goal != self.generation:
            self._before_seeking()
            self._rewind(lambda moment: self._leads_to(moment, goal))
            self._replay_with_progress(goal, stop)

    def undo(self, stop: Stop) -> None:
        self._revert(self._undo, self._redo, stop)

    def redo(self, stop: Stop) -> None:
        self._revert(self._redo, self._undo, stop)

    def begin_undo_step(self, edit_name: str = "edit") -> None:
        """Group all edits and steps from now until the next call, so that one Undo takes them back.

        If the group has any edit, the user is shown it as `edit_name`. This does nothing for a
        model (an array simulation, not a Life world), where each brush stroke is undone separately.
        """

    @abstractmethod
    def advance(self, request: Request, seconds: float = math.inf) -> None:
        """Step towards the generation `request.goal`, but return after about `seconds` at most."""

    @abstractmethod
    def reset(self, stop: Stop) -> None:
        """Go back to the generation of the user's last edit, for the Reset command.

        An unedited world goes back to its first generation, and a model starts a new run.
        """

    @abstractmethod
    def direct_access(self) -> AbstractContextManager[None]:
        """Let outside code step and edit the world or model in a `with` block.

        The steps and edits made in the block are recorded in the history.
        """

    # Subclasses call these methods.

    def _rewind(self, leads_to_goal: Callable[[Moment], bool]) -> None:
        """Restore the latest snapshot from which a replay can reach the wanted generation.

        `leads_to_goal` says whether a replay can, given the generation and last edit to start from.
        Do nothing if a replay can also start from the world or model as it is now, unless the
        snapshot is of a later generation.
        """
        best = self.snapshots.latest(leads_to_goal)
        if not leads_to_goal(self._present) or self.generation < best.generation:
            self._restore(best)

    def _replay_with_progress(self, goal: int, stop: Stop) -> None:
        """Replay the world's or model's steps up to generation `goal`, and update `progress`."""

        def note_progress_and_check() -> bool:
            self.progress = self.progress and replace(self.progress, reached=self.generation)
            return stop()

        try:
            if goal > self.generation:
                self.progress = Jump(self.generation, self.generation, goal)
                self.on_replay()
            self._replay_to(goal, note_progress_and_check)
        finally:
            self.progress = None

    def _push_undo(self, entry: UndoEntry) -> None:
        self._undo.append(entry)
        self._redo.clear()

    def _take_snapshot(self, most_bytes: int, expected_bytes: int = 0) -> Snapshot[State] | None:
        """Snapshot the world or model, if possible, and drop other snapshots to fit `most_bytes`.

        With `expected_bytes`, room is made first, so that a large copy never overshoots the limit.
        """
        store, started = self.snapshots, time.perf_counter()
        thin = partial(store.thin, self.generation, self._furthest, self._importance, most_bytes)
        if expected_bytes:
            thin(expected_bytes, reserved=1)
        if snapshot := self._copy_present():
            store.add(snapshot)
            thin(snapshot.nbytes)
        store.seconds = time.perf_counter() - started
        return snapshot

    # Subclasses provide these methods.

    @property
    @abstractmethod
    def _present(self) -> Moment:
        """Where the world or model now is in its history, as a pair.

        The pair is the generation number and the last `Change` (a recorded edit) applied to the
        world. For a model, the second item is None.
        """

    @abstractmethod
    def _copy_present(self) -> Snapshot[State] | None:
        """Return a snapshot of the world or model as it is now, or None if it cannot be copied."""

    @abstractmethod
    def _restore(self, snapshot: Snapshot[State]) -> None:
        """Put the world or model back into the state that `snapshot` holds."""

    @abstractmethod
    def _importance(self, moment: Moment) -> Importance:
        """Return the priority of the snapshot at `moment` (a generation and a last edit).

        When memory is short, the snapshots of lowest priority are dropped first.
        """

    @abstractmethod
    def _leads_to(self, moment: Moment, generation: int) -> bool:
        """Return whether replaying the history from `moment` would arrive at `generation`.

        `moment` is a starting generation, together with the last edit applied by then.
        """

    @abstractmethod
    def _replay_to(self, generation: int, stop: Stop) -> None:
        """Step the world or model to a generation that it reached before, with the same result."""

    @abstractmethod
    def _revert(self, source: list[UndoEntry], target: list[UndoEntry], stop: Stop) -> None:
        """Undo or redo: apply the top entry of the stack `source`, if it has one.

        The entry that reverses it is pushed onto `target`.
        """

    @abstractmethod
    def _name_of_next(self, stack: list[UndoEntry]) -> str:
        """Return a noun such as "paste" for the next change on the undo or redo `stack`, or ""."""

    @abstractmethod
    def _marks(self) -> tuple[Marks, ...]:
        """Return the generations in which the user made changes, to mark on the timeline's slider.

        This is called for every `Report` that is sent to the window.
        """

    def _before_seeking(self) -> None:
        """Record an undo point before going to another generation. By default, do nothing."""
