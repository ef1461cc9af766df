"""A model's past generations, each restored by stepping again from a snapshot of its state.

The model records the parameters of its run and the cells that the user painted, and a replay
repeats them. Stepping or painting in the past starts a different future, so the later snapshots are
dropped. A change that the user's code makes between steps cannot be replayed, so the snapshot that
holds it is among the last to be discarded. A brush stroke or a Reset can be undone until the model
goes to another generation. A `Recording`, which plays ready-made frames, needs no snapshots.
"""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from lifescope.engine.algorithms.auto import Request
from lifescope.engine.algorithms.universe import Stop
from lifescope.engine.models.model import Model, ModelSnapshot
from lifescope.engine.models.run_record import Patch
from lifescope.engine.system import notices
from lifescope.engine.system.errors import LifescopeError
from lifescope.engine.system.interrupt import Interrupted, Interrupter
from lifescope.viewer.document.series import Plot
from lifescope.viewer.document.snapshots import Importance, Moment, Snapshot, SnapshotStore
from lifescope.viewer.document.timeline import Marks, Past, Timeline

_SNAPSHOT_BYTES, _MOST_SNAPSHOTS = 256 << 20, 500
_SNAPSHOT_INTERVAL = 25  # The time between snapshots, as a multiple of the time that one takes.
_ENDLESS = 1 << 60  # A goal this many generations away means running at full speed.
# At full speed, step for this long between reports, each of which takes time and the GIL.
_FLAT_OUT_SECONDS = 0.07
_MOST_PLOTTED_ROWS = 1 << 16  # A longer run is sampled, so that a report stays quick.

Undo = Callable[[], "Undo"]
"""A function that undoes a brush stroke or a Reset, and returns the function that redoes it."""


@dataclass(frozen=True)
class _UndoReset:
    """A callable that undoes a model's Reset, by bringing back the run that the Reset replaced."""

    undo: Undo
    unsaved_paint: tuple[int, Patch] | None = None
    """The user's last unsaved painting, which a Reset removed from the model, or None.

    It is a pair: the generation in which the user painted, and the `Patch` of painted cells.
    Painting in generation 0 does not count, since a Reset keeps it.
    """

    def __call__(self) -> Undo:
        return self.undo()


class ModelTimeline(Timeline[ModelSnapshot | None, Undo]):
    """A model's history, for rewinding and undo, and the plots of the numbers measured from it."""

    def __init__(self, model: Model, on_change: Callable[[], None]) -> None:
        """Start keeping a model's past states, so that the user can go back to them.

        `on_change` is called whenever the model's state may have changed.
        """
        self.most_snapshot_bytes = model.budget.limit // 4
        self.interrupter = Interrupter()
        """The object through which another thread can interrupt the model's step function."""
        self._model, self._on_change = model, on_change
        self._is_measured = False
        """Whether the numbers to plot have been measured from the model's present state."""
        self._last_snapshot_time = -math.inf
        model.record_outside_changes()
        super().__init__(self._empty_store())
        self._follow_run(self.snapshots, set())

    def _empty_store(self) -> SnapshotStore[ModelSnapshot | None]:
        # The model itself keeps the state at the start of its run, for which None stands.
        first = Snapshot[ModelSnapshot | None](Moment(self._model.record.start), None, nbytes=0)
        return SnapshotStore(lambda: first, _SNAPSHOT_BYTES, _MOST_SNAPSHOTS)

    def _follow_run(self, snapshots: SnapshotStore[ModelSnapshot | None], left: set[int]) -> None:
        """Set up the bookkeeping for rewinding a model, with `snapshots` as its saved states.

        Call this at the start, and again when the model is restarted, a Reset is undone, or the
        user's code takes the model to another generation. `left` holds the earlier generations at
        which the user's code handed the model to the viewer, and so may have changed its state.
        """
        model = self._model
        self.snapshots, self._furthest = snapshots, max(model.generation, model.record.end)
        self._left_by_code = left | {model.generation}
        """The generations at which the user's code may have changed the model's state undetected.

        The snapshots of these generations are among the last to be discarded.
        """
        self._has_uncopied_changes = True
        """Whether the model's state may have been edited since it was last stepped or rewound.

        It then needs a new snapshot.
        """
        self._last_inputs: object = None
        self._input_changes: tuple[int, ...] = ()
        """A cache of the generations in which one of the model's parameters, or its seed, changed.

        It is valid while `_last_inputs` is still the model's latest record of those values.
        """
        self._snapshot_bytes = model.first.nbytes if model.first else 0
        self._has_paint_ahead = bool(self._unsaved_paint_after(model.generation))
        """Whether the model has unsaved painting by the user in a generation after the present."""

    @property
    def nbytes(self) -> int:
        return super().nbytes + self._model.record.measures.nbytes

    def past(self) -> Past:
        model = self._model
        resets = (one.unsaved_paint for one in self._undo if isinstance(one, _UndoReset))
        reset_paint = next(filter(None, resets), None)
        unsaved_paint = model.unsaved_paint() or reset_paint
        return replace(
            super().past(),
            is_unsaved=unsaved_paint is not None,
            unsaved_paint=unsaved_paint,
            has_reset_paint=reset_paint is not None,
            first=model.record.start if model.first else model.generation,
            furthest=max(self._furthest, (model.length or 0) - 1),
        )

    def _marks(self) -> tuple[Marks, ...]:
        record = self._model.record
        last_inputs = record.inputs[-1] if record.inputs else None
        if last_inputs is not self._last_inputs:
            self._last_inputs = last_inputs
            self._input_changes = tuple(at for at, _ in record.inputs[1:])
        painted = tuple(sorted(at for at, patches in record.paint.items() if patches))
        return (
            Marks("You painted here", painted),
            Marks("A parameter or the seed changed here", self._input_changes),
        )

    # Moving in time.

    def advance(self, request: Request, seconds: float = math.inf) -> None:
        model = self._model
        is_flat_out = request.goal - model.generation > _ENDLESS
        deadline = time.perf_counter() + max(seconds, _FLAT_OUT_SECONDS * is_flat_out)
        if model.length:
            self.seek(model.generation + 1 if is_flat_out else request.goal, request.stop)
            return
        while model.generation < request.goal and not request.stop():
            self._drop_future()
            self._measure()
            self._step(model.step)
            self._furthest = model.generation
            if time.perf_counter() >= deadline:
                return

    def seek(self, generation: int, stop: Stop) -> None:
        model = self._model
        if model.length:
            model.generation = max(0, generation)
            self._furthest = max(self._furthest, model.generation)
            if model.length > 1:
                self._on_change()
        elif model.first:
            super().seek(generation, stop)
            self._has_paint_ahead = bool(self._unsaved_paint_after(model.generation))

    def reset(self, stop: Stop) -> None:
        """Restart the model with its present parameters, keeping the cells painted at the start.

        Undo brings back the old run, with the user's painting in generations after 0.
        """
        if self._model.length:
            self.seek(0, stop)
            return
        # If the present run has had no step, Undo still brings back the run before it.
        undos = [one for one in self._undo if isinstance(one, _UndoReset)]
        if self._furthest and (undo := self._undoing_reset()):
            undos = [undo]
        record, paint = self._model.record, self._unsaved_paint_after(0)
        try:
            self._call(self._model.reset_keeping_edits, "setup")
        finally:
            if self._model.record is not record:
                self._follow_new_run()
                self._undo += undos
                if paint:
                    way_back = "; Undo brings it back until you take a step" if undos else ""
                    notices.tell(f"Reset removed unsaved paint of later generations{way_back}")

    def _unsaved_paint_after(self, generation: int) -> tuple[int, Patch] | None:
        paint = self._model.unsaved_paint()
        return paint if paint and paint[0] > generation else None

    def _follow_new_run(self) -> None:
        self._leave_present()
        self._follow_run(self._empty_store(), set())

    def _undoing_reset(self) -> _UndoReset | None:
        """Return a function that restores the model's present run after a Reset has replaced it.

        Return None if the model's state cannot be copied.
        """
        go_back, snapshots, left = self._model.bookmark(), self.snapshots, self._left_by_code
        if go_back is None:
            return None

        def undo() -> Undo:
            redo = self._undoing_reset() or _UndoReset(undo)
            go_back()
            self._leave_present()
            self._follow_run(snapshots, left)
            return redo

        return _UndoReset(undo, self._unsaved_paint_after(0))

    def _step(self, step: Callable[[], None]) -> None:
        if self._has_uncopied_changes or self._is_snapshot_due():
            self._snapshot_present()
        self._leave_present()
        self._call(step, "step")

    def _call(self, function: Callable[[], None], name: str) -> None:
        """Call `function`, which runs a model's code, and let another thread interrupt the call.

        `name` is "step" or "setup". It tells the user, in an error message, which of their
        functions was running.
        """
        try:
            self.interrupter.call(function)
        except Interrupted:
            raise LifescopeError(f"the {name} was interrupted, and may be half done") from None
        except (SystemExit, KeyboardInterrupt) as error:
            # On the worker's thread, either of these would only end the thread.
            raise RuntimeError(f"{name} raised {error!r}") from error

    def _leads_to(self, moment: Moment, generation: int) -> bool:
        return moment.generation <= generation

    def _replay_to(self, generation: int, stop: Stop) -> None:
        """Repeat the model's earlier steps and the user's painting until it reaches `generation`.

        A change by the user's code can only be restored from a snapshot. So if a generation on the
        way has such a change and no snapshot, stop just before that generation.
        """
        model = self._model
        if lost := [at for at in model.record.outside_edits if model.generation < at <= generation]:
            generation = lost[0] - 1
            notices.tell(
                f"your code changed the state in generation {lost[0]:,} and no snapshot holds "
                "that change, so the run cannot be repeated past it; make such changes in step"
            )
        while model.generation < generation and not stop():
            self._step(model.repeat_step)

    def _leave_present(self) -> None:
        """Clear cached values and the undo and redo stacks, before the model steps or rewinds."""
        self._on_change()
        self._is_measured = False
        self._has_uncopied_changes = False
        self._undo.clear()
        self._redo.clear()

    def _drop_future(self) -> None:
        now = self._model.generation
        if now < self._furthest:
            self._forget_after(now)
        self._furthest = now

    def _forget_after(self, generation: int) -> None:
        if self._has_paint_ahead:
            self._has_paint_ahead = False
            notices.tell("the run continues from here, so its later unsaved paint is gone")
        self.snapshots.drop_after(generation)
        self._left_by_code = {at for at in self._left_by_code if at <= generation}

    # Changes other than steps.

    def note_paint(self, undo: Undo | None = None) -> None:
        """Record that the user has painted. Call this once after each call of `Model.paint`.

        At the start of a brush stroke, `undo` is the function that undoes it. Later in the stroke,
        `undo` is None.
        """
        self._note_change()
        self._drop_future()
        self.snapshots.drop(self._present)
        if undo:
            self._push_undo(self._undoing_stroke(undo, self._present_patches()[:-1]))

    def _present_patches(self) -> list[Patch]:
        return list(self._model.record.paint.get(self.generation, []))

    def _undoing_stroke(self, undo: Undo, patches: list[Patch]) -> Undo:
        """Wrap the function that undoes a brush stroke, so that undoing is not logged as painting.

        A model logs the cells that the user paints, so that a rewind or a Reset can paint them
        again. `undo` works by painting the old values back. If that stayed in the log, a Reset
        would paint those values over the fresh state from the model's `setup` function. So after
        calling `undo`, the wrapper sets the present generation's log to `patches`.
        """

        def undo_and_unrecord() -> Undo:
            undone = self._present_patches()
            redo = undo()
            self._model.record.paint[self.generation] = list(patches)
            self.note_paint()
            return self._undoing_stroke(redo, undone)

        return undo_and_unrecord

    @contextmanager
    def direct_access(self) -> Iterator[None]:
        model = self._model
        if self._has_uncopied_changes and self.generation in model.record.outside_edits:
            self._snapshot_present()
        record, before = model.record, model.generation
        edits, paint = record.outside_edits.count(before), model.unsaved_paint()
        model.watch_state()
        try:
            yield
        finally:
            model.record_outside_changes()
            is_edited = record.outside_edits.count(before) > edits
            if model.record is not record and not model.length:
                self._follow_new_run()
                if paint:
                    notices.tell("your code started another run, and the unsaved paint is gone")
            elif model.generation != before:
                self._leave_present()
                self._forget_after(before - is_edited)
                self._follow_run(self.snapshots, self._left_by_code)
            elif is_edited or (record.end < self._furthest and not model.length):
                self._drop_future()
                self.snapshots.drop(self._present)
            self._note_change()

    def _note_change(self) -> None:
        self._on_change()
        self._is_measured = False
        self._has_uncopied_changes = True

    def _revert(self, source: list[Undo], target: list[Undo], stop: Stop) -> None:
        if source:
            target.append(source.pop()())

    def _name_of_next(self, stack: list[Undo]) -> str:
        if not stack:
            return ""
        return "reset" if isinstance(stack[-1], _UndoReset) else "painting"

    # Measures.

    def plots(self) -> tuple[Plot, ...]:
        """Return a plot of each number that the model measures, up to the present generation."""
        if not self._model.measure_names:
            return ()
        self._measure()
        table = self._model.record.measures
        rows = table.rows(0, self.generation, _MOST_PLOTTED_ROWS)
        return tuple(
            Plot.of_samples(name, group, rows["generation"], rows[name])
            for name, group in table.columns
        )

    def _measure(self) -> None:
        """Have the model measure the numbers to plot for its present state, unless it has done so.

        Measuring may be slow.
        """
        if not self._is_measured:
            self._model.measure()
            self._is_measured = True

    # Snapshots.

    @property
    def _present(self) -> Moment:
        return Moment(self._model.generation)

    def _is_snapshot_due(self) -> bool:
        waited = time.perf_counter() - self._last_snapshot_time
        is_time = waited > _SNAPSHOT_INTERVAL * self.snapshots.seconds
        return is_time and not self.snapshots.has(self._present)

    def _snapshot_present(self) -> None:
        """Drop any snapshot of the model's present generation; take a new one if memory allows."""
        if self._present == self.snapshots.first.moment:
            return
        self.snapshots.drop(self._present)
        room, size = self.most_snapshot_bytes, self._snapshot_bytes
        if self._model.first and size <= room and (snapshot := self._take_snapshot(room, size)):
            self._snapshot_bytes = snapshot.nbytes
        self._last_snapshot_time = time.perf_counter()

    def _copy_present(self) -> Snapshot[ModelSnapshot | None] | None:
        state = self._model.snapshot()
        return Snapshot(self._present, state, state.nbytes) if state else None

    def _restore(self, snapshot: Snapshot[ModelSnapshot | None]) -> None:
        # The present is kept first, so that the user can come forward to it again.
        if self._has_uncopied_changes or not self.snapshots.has(self._present):
            self._snapshot_present()
        self._leave_present()
        if snapshot.state:
            self._model.restore(snapshot.state, snapshot.generation)
        else:
            self._model.rewind()
        self._model.warn_of_unrestored_variable()

    def _importance(self, moment: Moment) -> Importance:
        at = moment.generation
        is_edited = at in self._left_by_code or at in self._model.record.outside_edits
        return Importance.IRREPLACEABLE if is_edited else Importance.ORDINARY
