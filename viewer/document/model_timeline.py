"""A simulation's past: snapshots of its state, and the steps between them taken again.

    generation   0 ──────── 32 ──── 48 ── 56 ─ 60 61 62
                 first      snapshots, thinned most far from the present

Going back restores the nearest snapshot that is no later, and steps on from it with the parameters
of that time. Stepping or painting from there drops the later snapshots. Paint cannot be replayed,
so the snapshots that hold it are the last to be thinned. A recording needs no snapshots, as every
frame is at hand.
"""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from lifescope.engine.algorithms.auto import Request
from lifescope.engine.algorithms.universe import Stop
from lifescope.engine.models.model import Model, ModelSnapshot
from lifescope.engine.system import notices
from lifescope.engine.system.errors import LifescopeError
from lifescope.engine.system.interrupt import Interrupted, Interrupter
from lifescope.viewer.document.series import Line, MeasureLog
from lifescope.viewer.document.world_timeline import Past

_BYTES = 256 << 20
_LEAST, _MOST = 8, 500  # A large state may go past `_BYTES` to keep the least number.
_ENDLESS = 1 << 60
_FLAT_OUT_SECONDS = 0.07  # Between pictures, each of which takes time and the GIL from the step.
_THRIFT = 25  # Time between snapshots, in multiples of one's cost.

Undo = Callable[[], "Undo"]
"""Takes back a stroke, and gives what would make it again."""


class ModelTimeline:
    def __init__(self, model: Model, on_change: Callable[[], None]) -> None:
        """`on_change` is called whenever the state may change."""
        self.room = model.budget.limit // 4
        """The most bytes that the snapshots may take."""
        self.interrupter = Interrupter()
        self._on_change = on_change
        self._log = MeasureLog(list(model.measure_names))
        self._measured: list[float] = []
        self._model = model
        self._snapshots: dict[int, ModelSnapshot] = {}
        self._edited: set[int] = set()
        """The generations in which the state was changed by more than stepping."""
        self._furthest = model.generation
        self._size = model.first.nbytes if model.first else 0
        self._seconds = 0.0
        self._last_time, self._last_generation = -math.inf, model.generation
        self._is_changed = model.generation > 0
        """Whether the state differs from any snapshot of its generation, by more than stepping."""
        self._undo: list[Undo] = []
        self._redo: list[Undo] = []

    @property
    def nbytes(self) -> int:
        return sum(snapshot.nbytes for snapshot in self._snapshots.values())

    def past(self) -> Past:
        model = self._model
        return Past(
            first=0 if model.first else model.generation,
            furthest=max(self._furthest, (model.length or 0) - 1),
            can_undo=bool(self._undo),
            can_redo=bool(self._redo),
        )

    # Moving in time.

    def begin(self) -> None:
        """Only strokes are undone, and each is one."""

    def advance(self, request: Request, seconds: float = math.inf) -> None:
        model = self._model
        is_flat_out = request.goal - model.generation > _ENDLESS
        deadline = time.perf_counter() + max(seconds, _FLAT_OUT_SECONDS * is_flat_out)
        if model.length:
            self.seek(model.generation + 1 if is_flat_out else request.goal, request.stop)
            return
        while model.generation < request.goal and not request.stop():
            self._drop_later()
            if model.measure_names:
                self._log.record(model.generation, self._present_measures())
            self._step(model.step)
            self._furthest = model.generation
            if time.perf_counter() >= deadline:
                return

    def _step(self, step: Callable[[], None]) -> None:
        if self._is_changed or self._is_snapshot_due():
            self._take_snapshot()
        self._leave_the_present()
        try:
            self.interrupter.call(step)
        except Interrupted:
            raise LifescopeError("the step was interrupted, and may be half done") from None
        except (SystemExit, KeyboardInterrupt) as error:
            # On this thread either would only end the thread.
            raise RuntimeError(f"step raised {error!r}") from error

    def seek(self, generation: int, stop: Stop) -> None:
        """Go to a generation of the past, or to the furthest one if it lies beyond that."""
        model = self._model
        if model.length:
            model.generation = max(0, generation)
            self._furthest = max(self._furthest, model.generation)
            if model.length > 1:
                self._on_change()
            return
        goal = max(0, min(generation, self._furthest))
        if goal == model.generation or not model.first:
            return
        start = max(at for at in (0, model.generation, *self._snapshots) if at <= goal)
        if start != model.generation:
            # It is held from here on, in case making room for the present should drop it.
            snapshot = self._snapshots.get(start, model.first)
            self._keep_the_present()
            model.restore(snapshot, start)
            self._last_generation = start
        if lost := [at for at in self._edited if start < at <= goal]:
            goal = min(lost) - 1
            notices.tell(
                f"the changes made in generation {goal + 1:,} did not fit in memory, so the run "
                "cannot be repeated past them; pass a larger memory= to Simulation"
            )
        while model.generation < goal and not stop():
            self._step(model.repeat_step)

    def reset(self, stop: Stop) -> None:
        """To the first state, with whatever was painted on that."""
        model = self._model
        if model.generation or model.length:
            self.seek(0, stop)
        elif model.first and not self._is_changed:
            # A first step that failed may have been half done.
            self._leave_the_present()
            model.restore(self._snapshots.get(0, model.first), 0)

    # Changes that are no steps.

    def painted(self, undo: Undo | None = None) -> None:
        self._note_change()
        self._drop_later()
        self._edited.add(self._model.generation)
        if undo:
            self._undo.append(undo)
            self._redo.clear()

    @contextmanager
    def lent(self) -> Iterator[None]:
        """For other code to use the model, which may change it, step it, or do nothing at all."""
        before, checksums = self._model.generation, self._model.checksum()
        try:
            yield
        finally:
            self._note_change()
            if self._model.generation != before:
                # It has taken another way, from here or else from the first state.
                fork = before if self._model.generation > before else 0
                self._forget_after(fork)
                self._log.forget_from(fork + 1)
                self._furthest = self._last_generation = self._model.generation
            elif self._model.checksum() != checksums:
                self._edited.add(before)

    def _note_change(self) -> None:
        self._on_change()
        self._measured = []
        self._is_changed = True

    def undo(self, stop: Stop) -> None:
        self._swap(self._undo, self._redo)

    def redo(self, stop: Stop) -> None:
        self._swap(self._redo, self._undo)

    def _swap(self, source: list[Undo], target: list[Undo]) -> None:
        if source:
            target.append(source.pop()())
            self.painted()

    def lines(self) -> tuple[Line, ...]:
        if not self._model.measure_names:
            return ()
        return self._log.lines(self._model.generation, self._present_measures())

    def _present_measures(self) -> list[float]:
        """They may be dear, so they are taken once."""
        self._measured = self._measured or self._model.measure()
        return self._measured

    def _leave_the_present(self) -> None:
        self._on_change()
        self._measured = []
        self._is_changed = False
        self._undo.clear()
        self._redo.clear()

    def _keep_the_present(self) -> None:
        """So that the user can come forward to it again."""
        generation = self._model.generation
        if self._is_changed or (generation and generation not in self._snapshots):
            self._take_snapshot()
        self._leave_the_present()

    def _drop_later(self) -> None:
        now = self._model.generation
        if now < self._furthest:
            self._forget_after(now)
            self._last_generation = now
        self._furthest = now

    def _forget_after(self, generation: int) -> None:
        self._snapshots = {at: one for at, one in self._snapshots.items() if at <= generation}
        self._edited = {at for at in self._edited if at <= generation}

    # Snapshots.

    def _is_snapshot_due(self) -> bool:
        now = self._model.generation
        if not now or now in self._snapshots:
            return False
        # Round generations are best, since simulations side by side then have the same ones.
        stride = 1 << max(0, (now - self._last_generation).bit_length() - 2)
        is_time = time.perf_counter() - self._last_time > _THRIFT * self._seconds
        return is_time and now % stride == 0

    def _take_snapshot(self) -> None:
        model, started = self._model, time.perf_counter()
        self._snapshots.pop(model.generation, None)
        if model.first and self._size <= self.room:
            self._make_room(self._size)
            if snapshot := model.snapshot():
                self._snapshots[model.generation] = snapshot
                has_grown, self._size = snapshot.nbytes > self._size, snapshot.nbytes
                if has_grown:
                    self._make_room()
        self._last_time, self._last_generation = time.perf_counter(), model.generation
        self._seconds = self._last_time - started

    def _make_room(self, wanted: int = 0) -> None:
        now = self._model.generation

        def worth(generation: int) -> tuple[bool, float]:
            roundness = generation & -generation or math.inf
            return generation in self._edited, roundness / (1 + abs(now - generation))

        excess = self.nbytes + wanted - min(self.room, max(_BYTES, _LEAST * self._size))
        while self._snapshots and (excess > 0 or len(self._snapshots) >= _MOST):
            excess -= self._snapshots.pop(min(self._snapshots, key=worth)).nbytes
