"""A world's past: its edits, undo, and which edits are saved.

Life is deterministic, so a past is just the first cells and the edit history, or *line*: a list of
edits, each at its generation (see `edit_log.py`). Any moment is rebuilt from the nearest snapshot
by stepping and replaying. Snapshots only make that quick, so thinning them loses nothing.

    generation   0 ───────── 40 ───── 52 ───── 70 ───────── 95
    line         start       stroke            paste
                             applied  world    design       furthest

Here the user has gone back to generation 52. Running forward applies the paste again. The design is
the world just after the last edit by hand, whatever generation the world is at.

Undo takes back runs and jumps as well as edits. The notes (name, author and comments) belong to no
generation, so only undo takes them back. Setting the generation to 0 starts a new line, with
snapshots of its own, and only undo leads back to the old line.
"""

import math
import time
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial

from lifescope.engine.algorithms.auto import Request
from lifescope.engine.algorithms.universe import Stop
from lifescope.engine.automaton import Automaton, RuleChange
from lifescope.engine.grid.cells import Cells
from lifescope.engine.pattern_data import Notes, PatternData
from lifescope.engine.system.errors import LifescopeError, LimitError, OptionError
from lifescope.viewer.document.edit_log import (
    CellEdit,
    Change,
    Design,
    Edit,
    EditedGenerations,
    EditLog,
    RuleEdit,
    leads_to,
)
from lifescope.viewer.document.snapshots import Importance, Moment, Snapshot, SnapshotStore
from lifescope.viewer.document.timeline import Marks, Past, Timeline

_SNAPSHOT_BYTES, _MOST_SNAPSHOTS = 56 << 20, 200
_LEAST_SNAPSHOT_SECONDS = 2e-4  # A quicker snapshot is counted as taking this long.
_MOST_CHANGE_BYTES = 1 << 30  # When the edits take more memory than this, the past is forgotten.
_BYTES_PER_CHANGE = 1024  # An estimate of the memory that a change takes besides its cells.
_LEAST_CHANGES = 8  # This many changes are kept, however large they are.
# The time spent stepping between snapshots, as a multiple of the time that one snapshot takes.
_INTERVAL_WHILE_RUNNING, _INTERVAL_WHILE_SEEKING = 25, 2
_SECONDS_PER_CHANGE = 2e-4  # An estimate of the time that replaying one change takes.


@dataclass(frozen=True)
class _UndoPoint:
    """A state of a world and its edit history, which undo or redo can go back to."""

    last: Change
    """The newest edit in the world's history. After a rewind, it may be in a later generation."""
    generation: int
    furthest: int
    notes: Notes
    snapshots: SnapshotStore[PatternData]
    numbering: object
    name: str = field(default="", compare=False)
    """A noun, such as "paste", for the change that going to this undo point undoes or redoes."""

    def differs_from(self, other: "_UndoPoint") -> bool:
        """Return whether this state of a world, saved for undo, differs from the state `other`.

        The furthest generation that each had reached is ignored.
        """
        return replace(self, furthest=other.furthest) != other


class WorldTimeline(Timeline[PatternData, _UndoPoint]):
    """A world's history of steps and edits, for undo and for going back to earlier generations.

    The world reports every edit to this object through the callback `Automaton.on_edit`.
    """

    def __init__(
        self,
        automaton: Automaton,
        script: Callable[[], object] | None = None,
        unsaved: EditLog | None = None,
    ) -> None:
        """Start recording a world's history of steps and edits, from its current generation.

        `script` is called after each new generation, and may edit the world. `unsaved` holds
        unsaved edits that the world brings along, from a recovery file, a duplicated tab or a
        viewer that has since closed.
        """
        self._automaton = automaton
        self._script = script
        self._is_replaying = self._is_in_script = False
        self._most_change_bytes = min(_MOST_CHANGE_BYTES, automaton.budget.limit)
        self._saved: Design = None
        self._saved_notes = automaton.notes
        self._numbering = self._saved_numbering = object()
        """A unique token that is replaced when the user renumbers the current generation as 0.

        Generation numbers from two different times are comparable only if both had the same token.
        """
        self._forks = self._fresh_starts = 0
        self._edit_name = "edit"
        self._edited_generations = EditedGenerations()
        self._last_reset: Moment | None = None
        """The point in the world's history at which the latest Reset command left it, or None.

        If the world is still at that point, the next Reset goes further back.
        """
        super().__init__(self._start_line(unsaved))
        self._beginning = self.snapshots.first.state if script else None
        automaton.on_edit = self._edited

    def _start_over(self, design: Design) -> None:
        """Drop the world's edit history, its snapshots and its undo stack.

        If there are unsaved edits, the caller passes a self-contained copy of the edited world (an
        `EditLog`) as `design`. That copy is kept, so that the user can still save it.
        """
        self._start_past(self._start_line(design))

    def _start_line(self, design: Design) -> SnapshotStore[PatternData]:
        """Start an empty edit history at the current generation.

        Return a new `SnapshotStore`, which holds one snapshot of the world as it is now.
        """
        self._line = [Change(self._automaton.generation, earlier_design=design)]
        self._applied = 0
        """The index, in the edit history `_line`, of the last edit applied to the world."""
        self._needs_undo_point = True
        self._work = 0.0
        """The estimated seconds to step from the last snapshot to the current generation."""
        self.change_bytes = 0
        return self._new_snapshots()

    @property
    def nbytes(self) -> int:
        return super().nbytes + self.change_bytes

    @property
    def applied(self) -> Change:
        """The `Change` of the last edit applied to the world.

        If the user has gone back in time, the edit history may also hold later edits.
        """
        return self._line[self._applied]

    def past(self) -> Past:
        return replace(
            super().past(),
            reset_to=self._reset_to,
            reset_again_to=self._reset_again_to,
            design=self.design,
            design_generation=(self.design or self._line[0]).generation,
            is_unsaved=self.is_unsaved,
            saved=self._saved,
            notes=self._automaton.notes,
            forks=self._forks,
            fresh_starts=self._fresh_starts,
        )

    def _marks(self) -> tuple[Marks, ...]:
        return (Marks("You edited the world here", self._edited_generations.of(self._line)),)

    # Saving.

    @property
    def design(self) -> Design:
        return self._line[-1].design

    @property
    def is_unsaved(self) -> bool:
        return self.has_unsaved_cells or self._automaton.notes != self._saved_notes

    @property
    def has_unsaved_cells(self) -> bool:
        return self.design is not self._saved

    @property
    def is_renumbered(self) -> bool:
        """Whether generations are numbered differently from when the world was last saved.

        Setting the generation to 0 changes the numbering, and so does undoing that.
        """
        return self._numbering is not self._saved_numbering

    def mark_saved(self) -> None:
        self._saved = self.design
        self._saved_notes = self._automaton.notes
        self._saved_numbering = self._numbering

    def design_log(self) -> EditLog:
        """Return an edit log that rebuilds the world as the user last edited it."""
        return self.log_of(self.design)

    def log_of(self, design: Design) -> EditLog:
        """Return an `EditLog` that rebuilds the world as it was just after a given edit.

        The argument `design` identifies that edit. The log carries the world's current name, author
        and comments.
        """
        if isinstance(design, Change):
            line = self._line if design is self._line[-1] else design.line()
            return self._log(line, design.generation)
        log = design or EditLog(self.snapshots.first.state)
        return EditLog(self._with_notes(log.start), log.edits)

    def _with_notes(self, pattern: PatternData) -> PatternData:
        return replace(pattern, notes=self._automaton.notes)

    def rebuild(self, design: Design, stop: Stop) -> PatternData | None:
        """Return the world's pattern as it was just after a given edit, which `design` identifies.

        The world itself is stepped and edited again from a snapshot, and is always put back
        afterwards. Return None if `stop` ends that work early.
        """
        automaton = self._automaton
        present = automaton.snapshot()
        if design is self.applied and self.applied.generation == present.generation:
            return present
        with self._replaying():
            try:
                is_there = self.log_of(design).replay(automaton, stop)
                return automaton.snapshot() if is_there else None
            finally:
                automaton.restore(present)

    def log_from(self, generation: int) -> EditLog:
        """Return an `EditLog` that replays the world from `generation` or earlier to its last edit.

        Edits that have not been applied to the world yet are left out.
        """
        return self._log(self._line[: self._applied + 1], generation)

    def _log(self, line: list[Change], generation: int) -> EditLog:
        """Return an `EditLog`: a snapshot of the world, and the edits to replay after it.

        `line` is an edit history, as a list with the oldest edit first. The snapshot is the latest
        one from which stepping and reapplying that history's edits can reach `generation`. The log
        gets all the edits of `line` that come after the snapshot.
        """
        start = self.snapshots.latest(partial(_is_on_the_way, line, generation))
        later = line[_change_at(start.moment).depth + 1 :]
        return EditLog(
            self._with_notes(start.state), tuple(change.edit for change in later if change.edit)
        )

    # Moving in time.

    def begin_undo_step(self, edit_name: str = "edit") -> None:
        self._needs_undo_point, self._edit_name = True, edit_name

    def advance(self, request: Request, seconds: float = math.inf) -> None:
        """Step towards `request.goal` for about `seconds`, replaying recorded edits on the way.

        With an `on_step` script, edits recorded at later generations are not replayed, and the
        script runs after each generation.
        """
        self._add_undo_point("run")
        if self._script is None:
            self._forward(request, seconds, _INTERVAL_WHILE_RUNNING)
            return
        self._leave_later_changes()  # The script will make its edits anew.
        automaton, deadline = self._automaton, time.perf_counter() + seconds
        while automaton.generation < request.goal and time.perf_counter() < deadline:
            goal = automaton.generation + 1
            self._forward(replace(request, goal=goal), math.inf, _INTERVAL_WHILE_RUNNING)
            if automaton.generation < goal:
                return
            self._is_in_script = True
            try:
                self._script()
            finally:
                self._is_in_script = False

    def reset(self, stop: Stop) -> None:
        """Rewind the world to the generation of the user's last edit, or else to the start.

        A second Reset goes on to the previous generation that has an edit, or else to the start.
        Edits at generations after the current one are ignored, but stay in the edit history.
        """
        if (
            self._beginning
            and self.applied.design is None
            and self._line[0].generation > self._beginning.generation
        ):
            # The script's edits outgrew their memory, so the history starts later than the run did.
            with self._replaying():
                self._automaton.restore(self._with_notes(self._beginning))
            self._start_over(self.design_log() if self.is_unsaved else None)
        else:
            is_repeated = self._last_reset == self._present
            self.seek(self._reset_again_to if is_repeated else self._reset_to, stop)
            self._rename_undo_step("reset")
        self._last_reset = self._present

    @property
    def _reset_to(self) -> int:
        """The generation of the user's last applied edit, or else the world's first generation."""
        return self._last_edit_by_hand(self._applied).generation

    @property
    def _reset_again_to(self) -> int:
        """The generation that a second Reset in a row takes the world back to.

        It is the last one before the present in which the user made an edit, or else the first
        generation of the world's history.
        """
        earlier = bisect_left(self._line, self.generation, key=lambda change: change.generation)
        return self._last_edit_by_hand(max(0, earlier - 1)).generation

    def _last_edit_by_hand(self, depth: int) -> Change:
        """Return the user's last edit up to index `depth` of the edit history.

        If there is none, return the history's first node.
        """
        design = self._line[depth].design or self._line[0]
        if (
            isinstance(design, Change)
            and design.depth <= depth
            and self._line[design.depth] is design
        ):
            return design
        earlier = (self._line[index] for index in range(depth, 0, -1))
        return next((one for one in earlier if one.is_by_hand), self._line[0])

    def record_script_edits(self, generations: int, stop: Stop) -> tuple[Edit, ...]:
        """Step the world by `generations`, rewind it, and return the edits that `on_step` made.

        An exported video is rendered by another process, which replays these edits instead of
        calling the user's `on_step`.
        """
        start, first = self._automaton.generation, self._line[0]
        self.begin_undo_step()
        self.advance(Request(start + generations, stop))
        if self._line[0] is not first:
            raise LimitError("the script's edits do not fit in memory", "ask for fewer generations")
        if stop():
            raise LifescopeError("the export was stopped, so the film is not saved")
        edits = tuple(one.edit for one in self._line if one.edit and one.generation > start)
        self.seek(start, stop)
        return edits

    @contextmanager
    def direct_access(self) -> Iterator[None]:
        before = self._undo_point()
        self.begin_undo_step("change by your code")
        try:
            yield
        finally:
            generation = self._automaton.generation
            if generation != before.generation:
                self._add_undo_point("run", before)
                self._leave_later_changes()
                self._furthest = max(self._furthest, generation)
            self.begin_undo_step()

    # Editing.

    def load_recovered(self, edits: Sequence[Edit], may_hold_draft: bool) -> None:
        """Load a crash-recovery file's edits into an empty history, and replay them on the world.

        Normally only the edits of the last edited generation are marked as unsaved. The starting
        cells and the earlier edits serve to rebuild that generation, and may have been saved
        already or made by `on_step`. Pass `may_hold_draft` if the recovery file may be their only
        copy; they are then marked as unsaved too.
        """
        for edit in edits:
            if edit.generation > self._line[-1].generation and not may_hold_draft:
                self._saved = self.design
            self._line.append(self._change_for(edit, is_by_hand=True))
        self._furthest = self._line[-1].generation
        self._switch_to(self._line, self._furthest, lambda: False)

    def set_notes(self, notes: Notes) -> None:
        if notes != self._automaton.notes:
            self._add_undo_point("change of name or comments")
            self._automaton.notes = notes

    def set_generation_to_zero(self) -> None:
        """Renumber the present generation as 0, and start a new edit history from there."""
        automaton = self._automaton
        if automaton.generation == 0:
            return
        if automaton.rule.alternates and automaton.generation % 2:
            raise OptionError(
                "this rule's background blinks, so only an even generation can become 0; step once"
            )
        is_design = self.design is self.applied and self.applied.generation == automaton.generation
        left = self.past().draft or (None if is_design else self.design)
        left_behind = self.log_of(left) if left and self.has_unsaved_cells else None
        start = Change(0, is_by_hand=True, left_behind=left_behind)

        before = self._undo_point()
        # Undo can lead back to the old edit history, which needs only its first and last snapshots.
        self.snapshots.drop_after(self._line[0].generation - 1)
        self._snapshot_present()
        automaton.restore(replace(automaton.snapshot(), generation=0))
        self._add_undo_point("renumbering", before)
        self.change_bytes += self.snapshots.nbytes
        self._line, self._applied, self._furthest = [start], 0, 0
        self._work, self._numbering = 0.0, object()
        self.snapshots = self._new_snapshots()

    def _edited(self, change: Cells | RuleChange) -> None:
        """Add a new edit to the world's edit history, unless it is a replay of a recorded edit."""
        if self._is_replaying:
            return
        if isinstance(change, RuleChange):
            self._record(RuleEdit(self._automaton.generation, change))
        else:
            self._record(CellEdit(self._automaton.generation, change))

    def _record(self, edit: Edit) -> None:
        """Append an edit to the edit history, first dropping edits of later generations."""
        self._add_undo_point(self._edit_name)
        if not self._is_in_script:
            # In a running world, a step may have come before this undo step's first edit.
            self._rename_undo_step(self._edit_name)
        self._forks += self.design is not self.applied.design
        del self._line[self._applied + 1 :]
        self._line.append(self._change_for(edit, is_by_hand=not self._is_in_script))
        self._applied += 1
        self._furthest = edit.generation
        self._work += _SECONDS_PER_CHANGE
        self.change_bytes += _BYTES_PER_CHANGE
        self.change_bytes += edit.cells.nbytes if isinstance(edit, CellEdit) else 0
        if self.change_bytes > self._most_change_bytes and self._applied > _LEAST_CHANGES:
            self._forget_the_past()

    def _change_for(self, edit: Edit, is_by_hand: bool) -> Change:
        before = self._line[-1]
        earlier_design = None if is_by_hand else before.design
        return Change(edit.generation, edit, before, len(self._line), is_by_hand, earlier_design)

    def _forget_the_past(self) -> None:
        """Drop the edit history and the snapshots to free memory.

        Unsaved edits can no longer be undone, but their result is kept and can still be saved.
        """
        if not self.is_unsaved:
            design = None
        elif self._is_in_script:
            design = self.design_log()
        else:
            design = EditLog(self._automaton.snapshot())
        self._saved = None
        self._fresh_starts += not self._is_in_script
        self._start_over(design)

    def _leave_later_changes(self) -> None:
        """Drop the edits recorded at later generations, so that stepping will not replay them.

        The world as the user last edited it is still remembered, for saving.
        """
        fork = self.applied
        if fork is not self._line[-1]:
            marker = Change(fork.generation, None, fork, fork.depth + 1, earlier_design=self.design)
            self._line = [*self._line[: self._applied + 1], marker]
            self._applied += 1

    # Undo.

    def _undo_point(self) -> _UndoPoint:
        automaton = self._automaton
        return _UndoPoint(
            self._line[-1],
            automaton.generation,
            self._furthest,
            automaton.notes,
            self.snapshots,
            self._numbering,
        )

    def _add_undo_point(self, name: str, point: _UndoPoint | None = None) -> None:
        """Push the saved state `point` onto the undo stack, or the current state if it is None.

        `name` is a noun for the change that follows the state. Only the first call after
        `begin_undo_step` has any effect.
        """
        if self._needs_undo_point:
            self._push_undo(replace(point or self._undo_point(), name=name))
            self._needs_undo_point = False

    def _rename_undo_step(self, name: str) -> None:
        """Set the noun that the Undo menu item shows, as in "Undo paste", to `name`.

        Do nothing if nothing has happened since `begin_undo_step`.
        """
        if not self._needs_undo_point:
            self._undo[-1] = replace(self._undo[-1], name=name)

    def _name_of_next(self, stack: list[_UndoPoint]) -> str:
        now = self._undo_point()
        point = next((one for one in reversed(stack) if one.differs_from(now)), now)
        is_one_step = point.name == "run" and abs(point.generation - now.generation) == 1
        return "step" if is_one_step else point.name

    def _before_seeking(self) -> None:
        self._add_undo_point("jump")

    def _revert(self, source: list[_UndoPoint], target: list[_UndoPoint], stop: Stop) -> None:
        now = self._undo_point()
        self.begin_undo_step()
        # Skip the steps that turned out to change nothing.
        while source and not source[-1].differs_from(now):
            source.pop()
        if source:
            point = source.pop()
            target.append(replace(now, name=point.name))
            self._furthest, self._automaton.notes = point.furthest, point.notes
            self.snapshots, self._numbering = point.snapshots, point.numbering
            self._switch_to(point.last.line(), point.generation, stop)

    # Getting from one moment to another.

    def _leads_to(self, moment: Moment, generation: int) -> bool:
        return _is_on_the_way(self._line, generation, moment)

    def _switch_to(self, line: list[Change], generation: int, stop: Stop) -> None:
        """Make the list `line` the current edit history, and take the world to `generation`."""
        if self._automaton.generation == generation:
            self._take_back_strokes(line)
        self._rewind(partial(_is_on_the_way, line, generation))
        self._line = line
        self._replay_with_progress(generation, stop)

    def _replay_to(self, generation: int, stop: Stop) -> None:
        automaton = self._automaton
        self._catch_up()
        # Jumps that halve in length leave snapshots ever closer to the goal, for the next step
        # back.
        while (left := generation - automaton.generation) and not stop():
            stride = 1 << (left.bit_length() - 1)
            self._forward(
                Request(automaton.generation + stride, stop), math.inf, _INTERVAL_WHILE_SEEKING
            )

    def _take_back_strokes(self, line: list[Change]) -> None:
        """Undo the present generation's cell edits, in preparation for a switch of edit history.

        `line` is the list of edits that Undo or Redo is about to make the world's history, so edits
        that are also in it are kept. Each cell edit is an XOR, so applying it again undoes it
        without restoring a snapshot.
        """
        generation = self._automaton.generation
        while not leads_to(line, generation, self.applied, generation):
            edit = self.applied.edit
            if not isinstance(edit, CellEdit) or edit.generation != generation:
                return
            self._apply(edit)
            self._applied -= 1

    def _forward(self, request: Request, seconds: float, interval: int) -> None:
        """Step the world to `request.goal`, replaying recorded edits and taking snapshots.

        Return after about `seconds` at most. If taking a snapshot costs t seconds, one is taken
        after each `interval * t` seconds of stepping.
        """
        automaton, deadline = self._automaton, time.perf_counter() + seconds
        while automaton.generation < request.goal and not request.stop():
            coming = self._line[self._applied + 1 : self._applied + 2]
            goal = min([request.goal, *(change.generation for change in coming)])
            due = interval * max(self.snapshots.seconds, _LEAST_SNAPSHOT_SECONDS)
            before = automaton.seconds
            try:
                slice_seconds = min(deadline - time.perf_counter(), max(due - self._work, due / 4))
                automaton.step_towards(replace(request, goal=goal), slice_seconds)
            finally:
                self._furthest = max(self._furthest, automaton.generation)
                self._work += automaton.seconds - before
            self._catch_up()
            if self._work >= due:
                self._work = 0.0
                self._snapshot_present()
            if time.perf_counter() >= deadline:
                return

    def _catch_up(self) -> None:
        """Replay any edits recorded for the world's present generation that are not yet applied."""
        while self.applied is not self._line[-1]:
            coming = self._line[self._applied + 1]
            if coming.generation != self._automaton.generation:
                return
            if coming.edit:
                self._apply(coming.edit)
            self._applied += 1

    def _apply(self, edit: Edit) -> None:
        with self._replaying():
            edit.apply_to(self._automaton)

    @contextmanager
    def _replaying(self) -> Iterator[None]:
        """Keep the edits that are made in the `with` block out of the world's edit history."""
        self._is_replaying = True
        try:
            yield
        finally:
            self._is_replaying = False

    # Snapshots.

    @property
    def _present(self) -> Moment:
        return Moment(self._automaton.generation, self.applied)

    def _new_snapshots(self) -> SnapshotStore[PatternData]:
        return SnapshotStore(self._copy_present, _SNAPSHOT_BYTES, _MOST_SNAPSHOTS)

    def _snapshot_present(self) -> None:
        if not self.snapshots.has(self._present):
            self._take_snapshot(self._automaton.factory.budget.limit // 4)

    def _copy_present(self) -> Snapshot[PatternData]:
        pattern = self._automaton.snapshot()
        return Snapshot(self._present, pattern, pattern.cells.nbytes)

    def _restore(self, snapshot: Snapshot[PatternData]) -> None:
        self._automaton.restore(self._with_notes(snapshot.state))
        self._applied = _change_at(snapshot.moment).depth
        self._work = 0.0

    def _importance(self, moment: Moment) -> Importance:
        change = _change_at(moment)
        is_on_the_line = change in self._line[change.depth : change.depth + 1]
        return Importance.ORDINARY if is_on_the_line else Importance.ABANDONED


def _change_at(moment: Moment) -> Change:
    assert moment.change, "every moment of a world's past follows a change"
    return moment.change


def _is_on_the_way(line: list[Change], generation: int, moment: Moment) -> bool:
    """Return whether replaying the edits in the list `line` from `moment` reaches `generation`.

    `moment` is a starting generation, together with the last edit that had been applied by then.
    """
    return leads_to(line, generation, _change_at(moment), moment.generation)
