"""The model whose engine is "gpu". Its state stays on the GPU, and is read as little as possible.

The user's functions that make images (layers) and numbers (measures) from the state are traced, so
that only the cells on screen, or one number, are copied to the host. The whole state is fetched for
a snapshot, and whenever the user's code can read it. If the GPU fails, the model restores its last
snapshot (the *checkpoint*), repeats the later generations on the CPU, and uses the CPU from then
on. An array is *stale* while its values are only on the GPU.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.models import parts
from lifescope.engine.models.calls import Function, Inputs
from lifescope.engine.models.compiled.gpu import self_check, stepper
from lifescope.engine.models.compiled.gpu.arrays import DeviceArrays, arrays_in
from lifescope.engine.models.compiled.gpu.commands import NeedsCpu
from lifescope.engine.models.compiled.gpu.read_only_calls import call_read_only
from lifescope.engine.models.compiled.gpu.stepper import GpuStepper
from lifescope.engine.models.compiled.planning.index_map import IndexMap, indexed
from lifescope.engine.models.compiled.stepper import ComparisonLog, CompiledStepper
from lifescope.engine.models.compiled.tracing.traced_call import Arguments
from lifescope.engine.models.device_cells import DeviceCells, Key
from lifescope.engine.models.python_model import PythonModel
from lifescope.engine.models.run_record import Patch
from lifescope.engine.models.snapshot import SavedState, undone
from lifescope.engine.models.view import Index
from lifescope.engine.system import notices
from lifescope.engine.system.errors import GpuError, OptionError

Result = TypeVar("Result")

# The time between checkpoints is the longer of `_CHECKPOINT_SECONDS`, and `_CHECKPOINT_COST_RATIO`
# times the time that the last one took.
_CHECKPOINT_SECONDS, _CHECKPOINT_COST_RATIO = 2.0, 50


class GpuModel(PythonModel):
    """A `PythonModel` that steps on the GPU, and moves to the CPU if the GPU fails."""

    compiled: CompiledStepper
    """Steps the model on the CPU, if its grid is small or once the GPU has failed."""
    _watches_steps = False
    _gpu: GpuStepper | None = None
    _has_left_gpu = False
    _comparisons: ComparisonLog
    _checkpoint: tuple[SavedState, int] | None = None
    """The model's last snapshot and its generation, to recompute from if the GPU fails.

    It is None while the state is on the host, where the user's code may be changing it.
    """
    _next_checkpoint_time = 0.0
    _known_to_user: Sequence[Any] = ()
    """The arrays and containers of a model's state to which the user's code may hold references.

    They are listed when the GPU takes over the state, after the user has supplied or read it.
    """

    def _adopt(self, state: Any, view: object) -> None:
        stepper.check_dtypes(state)
        with self._replacing_state():
            super()._adopt(state, view)
        self.view.call = self.measures.call = self._call_read_only

    # Stepping.

    def _step_with(self, inputs: Inputs) -> None:
        self._with_cpu_fallback(partial(super()._step_with, inputs))

    def _call_step(self, state: Any, inputs: Inputs) -> Any:
        if self._has_left_gpu or self.compiled.is_small:
            return super()._call_step(state, inputs)
        gpu, arguments = self._gpu or self._start_gpu(), Arguments(state, self.generation, inputs)
        if not self._checkpoint or time.perf_counter() > self._next_checkpoint_time:
            self._take_checkpoint(partial(self.aliases.snapshot, state))
        call = gpu.compute(arguments)
        if unchecked := self._comparisons.unchecked_in(call, inputs, self.generation):
            self._check_new_graph(gpu, arguments)
            self._comparisons.add(unchecked)
        return gpu.write_back(call)

    def _start_gpu(self) -> GpuStepper:
        gpu = GpuStepper(self._step)
        self_check.check_driver(gpu.back_end.queue.name)
        self._gpu, self._comparisons = gpu, ComparisonLog()
        return gpu

    def _check_new_graph(self, gpu: GpuStepper, arguments: Arguments) -> None:
        """Try a model's generation on the CPU, and raise an error if its step function is impure.

        Also wait for the GPU, where a shader may report a number or an index out of range. Such a
        report raises `OptionError` the first time that this method runs for a model. Later it
        raises `NeedsCpu`, so that the model falls back to the CPU.
        """
        self._fetch()
        with undone(arguments.state):
            CompiledStepper(self._step, arguments.state)(*arguments)
        try:
            gpu.back_end.queue.finish()
        except NeedsCpu:
            if self._comparisons.count:
                raise
            self._gpu, line = None, gpu.line_of_64_bits(arguments.state)
            cause = f"{line}: step computes a number that does not fit its dtype or 32 bits"
            raise OptionError(cause, f"keep it in range, or {stepper.USE_CPU}") from None

    def _with_cpu_fallback(self, action: Callable[..., Result], *arguments: Any) -> Result:
        """Call `action`. If the GPU fails meanwhile, move the model to the CPU and try again."""
        try:
            return action(*arguments)
        except GpuError as error:
            if self._has_left_gpu:
                raise
            self._leave_gpu(error)
        return action(*arguments)

    def _leave_gpu(self, error: GpuError) -> None:
        """Move the model to the CPU for good, and recompute any values that only the GPU had."""
        goal, checkpoint = self.generation, self._checkpoint if self._stale_arrays() else None
        self._gpu, self._has_left_gpu = None, True
        start = checkpoint[1] if checkpoint else goal
        notices.tell(f"{error.cause}; carrying on with the CPU, from generation {start:,}")
        if not checkpoint:
            return
        record = self.record
        measured = set(record.measures.rows(start, goal)["generation"].tolist())
        self._restore(*checkpoint)
        self.repaint(record.paint.get(start, []))
        while self.generation < goal:
            self.repeat_step()
            if self.generation in measured:
                self.measure()

    # Fetching the state.

    def _stale_arrays(self) -> list[NDArray[Any]]:
        """Return the model's arrays whose values are only on the GPU.

        They include arrays that have left the model's state, but that the user may still hold.
        """
        if not self._gpu:
            return []
        known = [part for part in self._known_to_user if type(part) is np.ndarray]
        return list(filter(self._gpu.back_end.arrays.is_stale, [*arrays_in(self._state), *known]))

    def _finish(self) -> None:
        if self._gpu:
            self._gpu.back_end.queue.finish()

    def _fetch(self) -> None:
        if self._gpu:
            self._gpu.back_end.arrays.fetch(self._stale_arrays())

    def _fetch_for_user(self) -> None:
        self._with_cpu_fallback(self._fetch)
        self._checkpoint = None

    def _read_state(self) -> Any:
        was_stale = bool(self._stale_arrays())
        self._fetch_for_user()
        if was_stale:
            super().watch_state(only_if_cheap=True)
        return self._state

    def watch_state(self, only_if_cheap: bool = False) -> None:
        """Finish the GPU's queued generations, and watch for the user's changes to a model's state.

        Watching needs the state to be copied from the GPU to the host. If the user's code holds no
        part of the state that could change, the state stays on the GPU and is not watched.
        """
        self._with_cpu_fallback(self._finish)
        stale = self._stale_arrays()
        known = set(map(id, self._known_to_user))
        if stale and known.isdisjoint(map(id, [*stale, *_changeable_parts(self._state)])):
            self._state_watch.stop()
        else:
            self._fetch_for_user()
            super().watch_state(only_if_cheap)

    def record_outside_changes(self) -> None:
        super().record_outside_changes()
        if self._gpu:
            self._gpu.tracer.forget_plan()
            if self._gpu.back_end.arrays.drop_changed():
                # A replay from the checkpoint would use the changed array in earlier generations.
                self._fetch_for_user()

    # Layers, measures and paint.

    def _call_read_only(self, function: Function, _state: Any) -> Any:
        """Call a function that reads the model's state, and retry on the CPU if the GPU fails."""

        def call() -> Any:
            if not (self._gpu and self._stale_arrays()):
                return function(self._state)
            on_array = partial(self._device_cells, function, self._gpu.back_end.arrays)
            return call_read_only(self._gpu.back_end, function, self._state, on_array)

        return self._with_cpu_fallback(call)

    def _device_cells(
        self,
        function: Function,
        arrays: DeviceArrays,
        array: NDArray[Any],
        cells: IndexMap,
        is_in_state: bool,
    ) -> DeviceCells:
        """Return `DeviceCells`, which reads the view `cells` of a GPU array only when indexed.

        `function` made that view from the model's state. If the GPU fails and the model moves to
        the CPU, `function` is called on the state there instead.
        """

        def read(key: Key) -> NDArray[Any]:
            if not self._gpu:
                return np.asarray(function(self._state))[key]
            return arrays.read(array, cells.select(indexed(cells.shape, key)))

        def write(key: Key, values: NDArray[Any]) -> None:
            if self._gpu:
                arrays.write(array, cells.select(indexed(cells.shape, key)), values)
            else:
                function(self._state)[key] = values

        safe_read = partial(self._with_cpu_fallback, read)
        safe_write = partial(self._with_cpu_fallback, write)
        return DeviceCells(cells.shape, array.dtype, safe_read, safe_write if is_in_state else None)

    def paint(self, layer: int, cells: Index, values: Any) -> NDArray[Any]:
        old = super().paint(layer, cells, values)
        self._drop_changed_copies()
        return old

    def repaint(self, patches: list[Patch]) -> None:
        super().repaint(patches)
        if patches:
            self._drop_changed_copies()

    def _drop_changed_copies(self) -> None:
        """Drop the GPU's copy of any array in the model's state that was changed on the host."""
        if self._gpu:
            self._gpu.back_end.arrays.drop_changed(arrays_in(self._state))

    # Snapshots.

    def snapshot(self) -> SavedState | None:
        return self._with_cpu_fallback(self._take_checkpoint, super().snapshot)

    def _take_checkpoint(self, take: Callable[[], SavedState | None]) -> SavedState | None:
        """Copy the model's state from the GPU, and snapshot it with `take`.

        The snapshot becomes the *checkpoint*, from which the model is recomputed if the GPU fails.
        """
        started = time.perf_counter()
        self._fetch()
        if not self._checkpoint:
            self._drop_changed_copies()
            self._known_to_user = _changeable_parts(self._state)
        if snapshot := take():
            self._checkpoint = snapshot, self.generation
        now = time.perf_counter()
        wait = max(_CHECKPOINT_SECONDS, _CHECKPOINT_COST_RATIO * (now - started))
        self._next_checkpoint_time = now + wait
        return snapshot

    def bookmark(self) -> Callable[[], None] | None:
        self._with_cpu_fallback(self._fetch)
        return super().bookmark()

    def _restore(self, snapshot: SavedState, generation: int) -> None:
        with self._replacing_state():
            super()._restore(snapshot, generation)

    def _replace_state(self, state: Any) -> None:
        stepper.check_dtypes(state)
        with self._replacing_state():
            super()._replace_state(state)

    @contextmanager
    def _replacing_state(self) -> Iterator[None]:
        """Discard the GPU's outdated arrays when a `with` block replaces a model's state.

        Before the block, discard the results that are only on the GPU. After it, discard the GPU's
        copy of each array that the block changed.
        """
        self._checkpoint, self._known_to_user = None, ()
        if self._gpu:
            self._gpu.back_end.arrays.drop_stale()
            self._gpu.restart()
        yield
        if self._gpu:
            self._gpu.back_end.arrays.drop_changed()

    def explain(self) -> str:
        self._with_cpu_fallback(self._fetch)
        if self._has_left_gpu or self.compiled.is_small:
            return super().explain()
        from lifescope.engine.models.compiled.gpu.explanation import explain

        arguments = Arguments(self._state, self.generation, self._present_inputs())
        try:
            return explain(self._step, arguments, self.name)
        except GpuError as error:
            return f"{self.name} will soon move to the CPU, because in a trial {error.cause}."


def _changeable_parts(state: Any) -> list[Any]:
    return [part for part in parts.parts_of([state]) if not isinstance(part, tuple)]
