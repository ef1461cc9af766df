"""Runs on the GPU a function that only reads a model's state, to make a number or an image."""

from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any

from numpy.typing import NDArray

from lifescope.engine.models import parts
from lifescope.engine.models.calls import Function
from lifescope.engine.models.compiled.gpu.arrays import arrays_in
from lifescope.engine.models.compiled.gpu.back_end import GpuBackEnd
from lifescope.engine.models.compiled.gpu.commands import NeedsCpu
from lifescope.engine.models.compiled.planning.graph import CannotTrace
from lifescope.engine.models.compiled.planning.index_map import IndexMap
from lifescope.engine.models.compiled.tracing.storage import StorageView
from lifescope.engine.models.compiled.tracing.tables import TableMaker
from lifescope.engine.models.compiled.tracing.trace import Trace
from lifescope.engine.models.compiled.tracing.traced_array import TracedArray
from lifescope.engine.models.compiled.tracing.traced_function import traced_copy
from lifescope.engine.models.compiled.tracing.traced_state import TracedState
from lifescope.engine.system.errors import GpuError

OnArray = Callable[[NDArray[Any], IndexMap, bool], Any]
"""A callback that turns a result on the GPU into an object whose cells Python can read.

If a user's function of a model's state returns `a[1:]`, the callback is given the whole array `a`,
an `IndexMap` that describes the slice `[1:]`, and whether `a` is part of the state.
"""


def call_read_only(back_end: GpuBackEnd, function: Function, state: Any, on_array: OnArray) -> Any:
    """Return `function(state)` for a model's state on the GPU, computed there if possible.

    If the result is a traced array, wrap it with `on_array` first. If any of the function cannot
    run on the GPU, the state is copied to the host, and numpy runs all of it.
    """
    # The queued steps finish first, so that any later `NeedsCpu` must come from `function`.
    back_end.queue.finish()
    try:
        with suppress(CannotTrace):
            return _call_traced(back_end, function, state, on_array)
    except NeedsCpu:
        back_end.queue.clear_failure()
    back_end.arrays.fetch(arrays_in(state))
    return function(state)


def _call_traced(back_end: GpuBackEnd, function: Function, state: Any, on_array: OnArray) -> Any:
    with closing(Trace(back_end, TracedArray, (), TableMaker(may_guess=False))) as trace:
        trace.on_numpy = lambda name, _: trace.fail(CannotTrace(name))
        traced = TracedState(state, trace)
        with traced_copy(function, trace, traced.stand_ins) as copy:
            guards = trace.guards
            if not guards.are_complete or any(map(back_end.arrays.is_stale, guards.arrays)):
                raise CannotTrace("it may reach the state's stale arrays through another object")
            try:
                result = copy(traced.value)
            except GpuError:
                raise
            except Exception as error:  # If the error is the user's, numpy will raise it again.
                raise CannotTrace from error
        if isinstance(result, StorageView):
            storage = result.storage
            is_in_state = storage.original is not None and not storage.is_fixed
            result = on_array(storage.array(), result.cells, is_in_state)
        elif any(isinstance(part, StorageView) for part in parts.parts_of([result])):
            raise CannotTrace("it returns traced arrays inside another object")
        if trace.failure:
            raise trace.failure
        back_end.queue.finish()
        return result
