"""Either adds each operation on traced arrays to a graph to be compiled, or runs it in numpy.

An operation is added to the graph if it can be. If that raises one of `REFUSALS`, then `in_numpy`
computes its arguments and calls numpy, which gives the right result or the right error. So the rest
of the compiler needs to know only the cases that it compiles.
"""

import operator
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.models.compiled import user_code
from lifescope.engine.models.compiled.planning.graph import Unsupported
from lifescope.engine.models.compiled.tracing.array_functions import Builder
from lifescope.engine.models.compiled.tracing.operations import elementwise
from lifescope.engine.models.compiled.tracing.storage import SMALL_CELLS, StorageView, read_only
from lifescope.engine.models.compiled.tracing.trace import Trace, can_trace

REFUSALS = Unsupported, TypeError, ValueError, LookupError, OverflowError, AttributeError
"""The exceptions which mean that an operation cannot be compiled, so numpy must do it."""


def call(
    trace: Trace,
    builder: Builder | None,
    function: Any,
    values: Sequence[Any],
    options: Mapping[str, Any],
) -> Any:
    """Trace an operation for compiling with `builder`, or if that fails run `function` in numpy."""
    name = function.__name__
    is_large = not are_small((*values, *options.values()))
    if is_large and (number := trace.back_end.reduce(name, values, options)) is not None:
        return number
    if is_large and builder:
        try:
            named = {key: as_value(trace, value) for key, value in options.items()}
            return trace.new_array(builder(*[as_value(trace, one) for one in values], **named))
        except REFUSALS as error:
            name += reason(error)
    return in_numpy(trace, name, function, values, options)


def apply(trace: Trace, ufunc: np.ufunc, values: Sequence[Any], out: Any, plain: Any = None) -> Any:
    """Record a call of a ufunc with one result for compiling, or if that fails run it in numpy.

    If the user wrote an operator, as in `a + b`, then `plain` is the matching function, such as
    `operator.add`. It is what runs if the call cannot be compiled.
    """
    name = ufunc.__name__
    try:
        if out is not None and not isinstance(out, StorageView):
            raise Unsupported("into an array that is not traced")
        if not are_small(values if out is None else (*values, out)):
            check_float_errors()
            result = elementwise(ufunc, *[as_value(trace, value) for value in values])
            if result.node.operation.is_slow:
                result = trace.tables.lookup_for(result.node) or result
            if out is None:
                return trace.new_array(result)
            if not np.can_cast(result.dtype, out.dtype, "same_kind"):
                raise Unsupported
            trace.back_end.check(result.node.operation)
            out.storage.assign(out.cells, result)
            if out.size >= SMALL_CELLS:
                trace.count_large_operation()
            return out
    except REFUSALS as error:
        name += reason(error)
    options = {} if plain or out is None else {"out": out}
    return in_numpy(trace, name, plain or ufunc, values, options)


def as_value(trace: Trace, given: Any) -> Any:
    """Convert each array in an argument of a numpy call to an `Operand`, the compiler's form."""
    kind = type(given)
    if issubclass(kind, StorageView):
        return given.operand()
    if kind is np.ndarray:
        return trace.wrap(given).operand() if can_trace(given) else given[()]
    if kind is list or kind is tuple:
        return [as_value(trace, item) for item in given]
    return given


def are_small(values: Iterable[Any]) -> bool:
    """Return whether the arguments of a numpy call are too small for it to be worth compiling.

    Each array must have under `SMALL_CELLS` cells, and must not be the result of an operation that
    the compiler has recorded but not yet run. A slice of one of the compiler's stand-in arrays
    counts with the size of the whole array.
    """
    for value in values:
        kind = type(value)
        if issubclass(kind, StorageView):
            if value.storage.is_pending or value.storage.size >= SMALL_CELLS:
                return False
        elif kind is np.ndarray:
            if value.size >= SMALL_CELLS:
                return False
        elif (kind is list or kind is tuple) and not are_small(value):
            return False
    return True


def reason(error: Exception) -> str:
    """Return why a numpy operation was not compiled, as text to follow its name in a message."""
    return f" {error}" if type(error) is Unsupported and error.args else ""


def check_float_errors() -> None:
    """Raise `Unsupported` if the user has asked numpy to do more than warn of a float error."""
    if not {"ignore", "warn"}.issuperset(np.geterr().values()):
        raise Unsupported("under np.errstate or np.seterr")


def in_numpy(
    trace: Trace,
    name: str,
    function: Any,
    values: Sequence[Any],
    options: Mapping[str, Any],
    may_write: bool = False,
) -> Any:
    """Call a function on the computed values of its traced arguments, and trace its results.

    Most functions only read their arguments, so they are first given read-only views, which need no
    copying. If the function tries to write to one, or returns a view of one, it is called again on
    writable arrays from `Storage.expose`. With `may_write`, it gets writable arrays at once.
    """
    given: list[tuple[NDArray[Any], StorageView]] = []

    def real(array: StorageView) -> NDArray[Any]:
        if array.storage.is_pending:
            trace.compute_pending()
        is_exposed = may_write or array.storage.node is None
        given.append((array.expose() if is_exposed else read_only(array.computed()), array))
        return given[-1][0]

    real_values, real_options = _replaced((values, options), real)
    started = time.perf_counter()
    try:
        result = function(*real_values, **real_options)
    except ValueError as error:
        if "read-only" not in str(error):
            raise
        if not may_write:
            return in_numpy(trace, name, function, values, options, may_write=True)
        if any(array.storage.is_fixed for _, array in given):
            cause = f"{user_code.running_line()}: step writes to an array outside the state"
            trace.fail(user_code.impurity(cause, "put it in the state, or make it inside step"))
        raise
    seconds = time.perf_counter() - started
    is_several = type(result) is tuple or type(result) is list
    arrays = [one for one in (result if is_several else [result]) if isinstance(one, np.ndarray)]
    is_view = not all(array.flags.writeable for array in arrays)
    if is_view and not may_write and not all(array.storage.is_fixed for _, array in given):
        return in_numpy(trace, name, function, values, options, may_write=True)

    _report_numpy_call(
        trace, name, seconds, function, [array for _, array in given], arrays, may_write
    )
    arguments = {id(one): one for one in (*values, options.get("out"))}
    arguments |= {id(view): array for view, array in given}

    def traced(one: Any) -> Any:
        # `a += b` and `out=` return one of the arguments.
        return arguments[id(one)] if id(one) in arguments else trace.wrap(one)

    return type(result)(map(traced, result)) if is_several else traced(result)


def _report_numpy_call(
    trace: Trace,
    name: str,
    seconds: float,
    function: Any,
    arguments: list[StorageView],
    results: list[NDArray[Any]],
    were_exposed: bool,
) -> None:
    """Record in `trace` that a call ran in numpy, and whether it was on many cells or few."""
    sizes = [(one.storage if were_exposed else one).size for one in arguments]
    has_large_result, has_large_argument = (
        not are_small(results),
        max(sizes, default=0) >= SMALL_CELLS,
    )
    if has_large_result or has_large_argument:
        trace.on_numpy(name, seconds)
    if has_large_result:
        trace.compute_pending()
    elif not has_large_argument or function in (operator.getitem, operator.setitem):
        trace.count_small_operation(is_on_large_array=not are_small(arguments))


def _replaced(given: Any, replace: Callable[[StorageView], Any]) -> Any:
    """Return a call's arguments with `replace` applied to each of the compiler's stand-in arrays.

    A step function is given these in place of numpy's arrays, so that its operations are recorded.
    """
    if isinstance(given, StorageView):
        return replace(given)
    if type(given) is tuple or type(given) is list:
        items = [_replaced(item, replace) for item in given]
        # A function may change a list in place, as `rng.shuffle` does.
        return given if all(map(operator.is_, items, given)) else type(given)(items)
    if type(given) is dict:
        return {key: _replaced(item, replace) for key, item in given.items()}
    return given
