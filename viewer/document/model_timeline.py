"""A model's past generations, each restored by stepping again from a snapshot of its state.

A repeated step gets the parameters that it had the first time. The user may also paint on the
model's array with the pointer. Stepping or painting in the past starts a different future, so the
later snapshots are dropped. Painting cannot be replayed, so the snapshots that hold it are the last
to be discarded to make room, and a stroke can be undone only until the model goes to another
generation. A `Recording`, which plays an array of ready-made frames, needs no snapshots.
"""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from lifescope.engine.algorithms.auto import Request
from lifescope.engine.algorithms.universe import Stop
from lifescope.engine.models.model import Model, ModelSnapshot
from lifescope.engine.system import notices
from lifescope.engine.system.errors import LifescopeError
from lifescope.engine.system.interrupt import Interrupted, Interrupter
from lifescope.viewer.document.series import MOST_ROWS, Plot, SeriesLog
from lifescope.viewer.document.snapshots import Importance, Moment, Snapshot, SnapshotStore
from lifescope.viewer.document.timeline import Past, Timeline

_SNAPSHOT_BYTES, _MOST_SNAPSHOTS = 256 << 20, 500
_SNAPSHOT_INTERVAL = 25  # The time between snapshots, as a multiple of the time that one takes.
_ENDLESS = 1 << 60  # A goal this many generations away means running at full speed.
# At full speed, step for this long between reports, each of which takes time and the GIL.
_FLAT_OUT_SECONDS = 0.07

Undo = Callable[[], "Undo"]
"""A function that undoes a brush stroke, and returns the function that redoes the stroke."""


class ModelTimeline(Timeline[ModelSnapshot | None, Undo]):
    """A model's history, for rewinding and undo, with a log of its `measures` functions' values."""

    def __init__(self, model: Model, on_change: Callable[[], None]) -> None:
        """Start keeping a model's past states, so that the user can go back to them.

        `on_change` is called whenever the model's state may have changed.
        """
        self.most_snapshot_bytes = model.budget.limit // 4
        self.interrupter = Interrupter()
        """The means for another thread to interrupt a step."""
        self._model, self._on_change = model, on_change
        self._log = SeriesLog(model.measure_names, dropped_when_full=MOST_ROWS // 2)
        self._measures: list[float] = []
        """The cached results of the model's `measures` functions, or [] if not yet computed."""
        self._edited: set[int] = set()
        """The generations in which the model was painted on, or changed by outside code."""
        self._has_uncopied_changes = model.generation > 0
        """Whether the model's state may have changes that no snapshot or replay would restore."""
        self._snapshot_bytes = model.first.nbytes if model.first else 0
        self._last_snapshot_time = -math.inf
        # The model holds its first snapshot in any case, so that costs the timeline no memory.
        first = Snapshot(Moment(0), model.first, nbytes=0)
        super().__init__(SnapshotStore(lambda: first, _SNAPSHOT_BYTES, _MOST_SNAPSHOTS))

    def past(self) -> Past:
        model = self._model
        return replace(
            super().past(),
            first=0 if model.first else model.generation,
            furthest=max(self._furthest, (model.length or 0) - 1),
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
            if model.measure_names:
                self._log.record(model.generation, self._present_measures())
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

    def reset(self, stop: Stop) -> None:
        """Rewind the model to generation 0, keeping any cells painted in that generation."""
        model = self._model
        if model.generation or model.length:
            self.seek(0, stop)
        elif model.first and not self._has_uncopied_changes:
            # A first step that failed may have been half done.
            self._restore(self.snapshots.latest(lambda moment: moment.generation == 0))

    def _step(self, step: Callable[[], None]) -> None:
        if self._has_uncopied_changes or self._is_snapshot_due():
            self._snapshot_present()
        self._leave_present()
        try:
            self.interrupter.call(step)
        except Interrupted:
            raise LifescopeError("the step was interrupted, and may be half done") from None
        except (SystemExit, KeyboardInterrupt) as error:
            # On the worker's thread, either of these would only end the thread.
            raise RuntimeError(f"step raised {error!r}") from error

    def _leads_to(self, moment: Moment, generation: int) -> bool:
        return moment.generation <= generation

    def _replay_to(self, generation: int, stop: Stop) -> None:
        """Repeat the model's earlier steps until it reaches `generation`.

        An edit cannot be repeated, only restored from a snapshot. So if an edited generation on the
        way has lost its snapshot, stop just before that generation.
        """
        model = self._model
        if lost := [edited for edited in self._edited if model.generation < edited <= generation]:
            generation = min(lost) - 1
            notices.tell(
                f"the changes made in generation {min(lost):,} did not fit in memory, so the run "
                "cannot be repeated past them; pass a larger memory= to Simulation"
            )
        while model.generation < generation and not stop():
            self._step(model.repeat_step)

    def _leave_present(self) -> None:
        """Clear cached values and the undo and redo stacks, before the model steps or rewinds."""
        self._on_change()
        self._measures = []
        self._has_uncopied_changes = False
        self._undo.clear()
        self._redo.clear()

    def _drop_future(self) -> None:
        now = self._model.generation
        if now < self._furthest:
            self._forget_after(now)
        self._furthest = now

    def _forget_after(self, generation: int) -> None:
        self.snapshots.drop_after(generation)
        self._edited = {edited for edited in self._edited if edited <= generation}

    # Changes other than steps.

    def note_paint(self, undo: Undo | None = None) -> None:
        """Record that the user has painted on the model's array.

        At the start of a brush stroke, `undo` is the function that undoes it. Later in the stroke,
        `undo` is None.
        """
        self._note_change()
        self._drop_future()
        self._edited.add(self._model.generation)
        if undo:
            self._push_undo(undo)

    @contextmanager
    def lent(self) -> Iterator[None]:
        model = self._model
        before, checksum = model.generation, model.checksum()
        try:
            yield
        finally:
            self._note_change()
            if model.generation != before:
                # The outside code has stepped on from here, or else has started again from 0.
                fork = before if model.generation > before else 0
                self._forget_after(fork)
                self._log.forget_from(fork + 1)
                self._furthest = model.generation
            elif model.checksum() != checksum:
                self._edited.add(before)

    def _note_change(self) -> None:
        self._on_change()
        self._measures = []
        self._has_uncopied_changes = True

    def _revert(self, source: list[Undo], target: list[Undo], stop: Stop) -> None:
        if source:
            target.append(source.pop()())
            self.note_paint()

    # Measures.

    def plots(self) -> tuple[Plot, ...]:
        """Return a plot of each of the model's `measures` functions, up to this generation."""
        if not self._model.measure_names:
            return ()
        return self._log.plots(self._model.generation, self._present_measures())

    def _present_measures(self) -> list[float]:
        """Return the current values of the model's `measures` functions.

        The functions may be slow, so their values are cached until the model changes.
        """
        self._measures = self._measures or self._model.measure()
        return self._measures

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
        self.snapshots.drop(self._present)
        room, size = self.most_snapshot_bytes, self._snapshot_bytes
        if self._model.first and size <= room and (snapshot := self._take_snapshot(room, size)):
            self._snapshot_bytes = snapshot.nbytes
        self._last_snapshot_time = time.perf_counter()

    def _copy_present(self) -> Snapshot[ModelSnapshot | None] | None:
        state = self._model.snapshot()
        return Snapshot(self._present, state, state.nbytes) if state else None

    def _restore(self, snapshot: Snapshot[ModelSnapshot | None]) -> None:
        assert snapshot.state, "a model that cannot be copied never goes back"
        # The present is kept first, so that the user can come forward to it again.
        if self._has_uncopied_changes or not self.snapshots.has(self._present):
            self._snapshot_present()
        self._leave_present()
        self._model.restore(snapshot.state, snapshot.generation)

    def _importance(self, moment: Moment) -> Importance:
        is_edited = moment.generation in self._edited
        return Importance.IRREPLACEABLE if is_edited else Importance.ORDINARY
