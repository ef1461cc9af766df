"""The traced array that a step function gets in place of numpy's, which records its operations."""

import operator
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import NDArray

from lifescope.engine.models.compiled.planning.graph import MOST_AXES, DType, Unsupported
from lifescope.engine.models.compiled.planning.index_map import IndexMap, indexed, transposed, whole
from lifescope.engine.models.compiled.tracing import array_functions, dispatch, operations
from lifescope.engine.models.compiled.tracing.dispatch import (
    REFUSALS,
    are_small,
    as_value,
    in_numpy,
    reason,
)
from lifescope.engine.models.compiled.tracing.operations import Operand, cast
from lifescope.engine.models.compiled.tracing.storage import SMALL_CELLS, Storage, StorageView
from lifescope.engine.models.compiled.tracing.trace import Trace

_NUMBERS = int, float, np.generic
_CALL_METHODS = {np.shape, np.ndim, np.size, np.flip, np.transpose, np.take, np.clip}
_CALL_METHODS |= {np.sum, np.mean, np.any, np.all}
"""numpy's functions that only use their argument's methods, and so work on a traced array."""
_WRITABLE_ATTRIBUTES = "base", "ctypes", "data", "flags", "flat"
"""The attributes of a numpy array through which a step function could write to its memory."""


class TracedArray(StorageView):
    """The compiler's stand-in for a numpy array, which records the operations done on it.

    It has numpy's interface. `_define_operator` adds its operators.
    """

    __slots__ = ()
    __hash__ = None  # type: ignore[assignment]

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """Claim numpy's class, so that `isinstance(array, np.ndarray)` is true in a user's step."""
        return np.ndarray

    @property
    def device(self) -> str:
        return self.storage.trace.back_end.device

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def _apply(self, ufunc: np.ufunc, values: Sequence[Any], out: Any, plain: Any = None) -> Any:
        return dispatch.apply(self.storage.trace, ufunc, values, out, plain)

    def _view(self, part: IndexMap) -> "TracedArray":
        if not part.size:
            raise Unsupported
        return TracedArray(self.storage, self.cells.select(part))

    # numpy's protocols.

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        trace = self.storage.trace
        if self.storage.size >= SMALL_CELLS:
            trace.on_numpy("code that needs a real array", 0)
            if self.size < SMALL_CELLS:
                trace.count_small_operation(is_on_large_array=True)
        return np.array(self.computed() if copy else self.expose(), dtype, copy=copy)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *values: Any, **options: Any) -> Any:
        if method == "__call__" and ufunc.nout == 1 and options.keys() <= {"out"}:
            return self._apply(ufunc, values, *options.get("out", [None]))
        name = f"{ufunc.__name__}.{method}".removesuffix(".__call__")
        # `at` ignores an array's read-only flag in some versions of numpy.
        function, may_write = getattr(ufunc, method), method == "at"
        return in_numpy(self.storage.trace, name, function, values, options, may_write)

    def __array_function__(self, function: Any, _: Any, values: Any, options: Any) -> Any:
        if function in _CALL_METHODS and values and values[0] is self:
            return function.__wrapped__(*values, **options)
        builder = array_functions.FUNCTIONS.get(function)
        return dispatch.call(self.storage.trace, builder, function, values, options)

    # Methods and attributes.

    def __getattr__(self, name: str) -> Any:
        """Return any method or attribute of a numpy array that this class does not define."""
        if name.startswith("_"):
            raise AttributeError(name)
        trace, method = self.storage.trace, getattr(np.ndarray, name)
        if not callable(method):
            return in_numpy(trace, name, getattr, (self, name), {}, name in _WRITABLE_ATTRIBUTES)
        builder = array_functions.METHODS.get(name)
        return lambda *values, **named: dispatch.call(
            trace, builder, method, (self, *values), named
        )

    def transpose(self, *axes: Any) -> "TracedArray":
        given = axes[0] if len(axes) == 1 else axes
        order = normalize_axis_tuple(given or range(self.ndim)[::-1], self.ndim)
        return self._view(transposed(self.shape, order))

    T = property(transpose)

    def take(self, indices: Any, axis: Any = None, out: Any = None, mode: str = "raise") -> Any:
        is_lookup = self.ndim == 1 and axis in (None, 0) and out is None and mode == "raise"
        if is_lookup and isinstance(indices, np.ndarray) and indices.dtype.kind in "iu":
            return self[indices]
        return in_numpy(self.storage.trace, "take", np.take, (self, indices, axis, out, mode), {})

    def __copy__(self, _memo: Any = None) -> Any:
        return np.copy(self)

    __deepcopy__ = __copy__

    def __pow__(self, exponent: Any) -> Any:
        return self._power(exponent, out=None)

    def __ipow__(self, exponent: Any) -> Any:
        return self._power(exponent, out=self)

    def _power(self, exponent: Any, out: Any) -> Any:
        ufunc, dtype = np.power, self.dtype
        if isinstance(exponent, _NUMBERS):
            ufunc, dtype = _shortcut_for_power(self.dtype, exponent)
        base = self if dtype == self.dtype else self.astype(dtype)
        return base._apply(ufunc, (base, exponent)[: ufunc.nin], out)

    # Indexing.

    def __getitem__(self, key: Any) -> Any:
        trace, name = self.storage.trace, "indexing"
        items = key if type(key) is tuple else (key,)
        try:
            if self._is_mask(key):
                return _Selection(as_value(trace, key), self.copy())
            if any(isinstance(item, np.ndarray | list) for item in items):
                return self._gather(items)
            part = indexed(self.shape, items)
            if part.shape:
                return self._view(part)
            if not any(item is Ellipsis for item in items):
                return in_numpy(trace, name, operator.getitem, (self._view(part), ()), {})
        except REFUSALS as error:
            name += reason(error)
        return in_numpy(trace, name, operator.getitem, (self, key), {})

    def _gather(self, items: tuple[Any, ...]) -> Any:
        """Record indexing by integer arrays, as in `a[rows, columns]`, for the compiler.

        If it cannot be compiled, raise one of the exceptions in `REFUSALS`, so that numpy does it.
        """
        trace = self.storage.trace
        if sum(item is not Ellipsis for item in items) > self.ndim:
            raise Unsupported
        while items[-1] is Ellipsis or (type(items[-1]) is slice and items[-1] == slice(None)):
            items = items[:-1]
        if are_small(items) and (len(items) == self.ndim or are_small([self])):
            raise Unsupported
        if not all(isinstance(item, np.ndarray | list | int | np.integer) for item in items):
            raise Unsupported("with both a slice and an array")
        arrays = [
            item if isinstance(item, np.ndarray) else np.array(item, ndmin=1) for item in items
        ]
        return trace.new_array(array_functions.take_cells(self.operand(), as_value(trace, arrays)))

    def __setitem__(self, key: Any, value: Any) -> None:
        trace = self.storage.trace
        try:
            if self._is_mask(key):
                self._assign_through_mask(as_value(trace, key), value)
            else:
                view = self._view(indexed(self.shape, key if type(key) is tuple else (key,)))
                self.storage.assign(view.cells, as_value(trace, value))
        except REFUSALS as error:
            name = "assignment" + reason(error)
            in_numpy(trace, name, operator.setitem, (self, key, value), {})

    def _is_mask(self, key: Any) -> bool:
        """Return whether an index is a boolean mask of this array's shape and worth compiling."""
        is_array = type(key) is np.ndarray or type(key) is TracedArray
        is_mask = is_array and key.dtype == bool and key.shape == self.shape
        return is_mask and self.ndim <= MOST_AXES and self.size >= SMALL_CELLS

    def _assign_through_mask(self, mask: Operand, value: Any) -> None:
        if unmasked := _Selection.unmasked_by(mask, value):
            chosen = cast(unmasked, self.dtype)
        elif isinstance(value, _NUMBERS):
            chosen = operations.number(value, self.dtype)
        else:
            raise Unsupported("through a mask, of values that the same mask did not select")
        self.storage.assign(self.cells, array_functions.where(mask, chosen, self.operand()))


class _Selection(TracedArray):
    """The result of `array[mask]`, whose length is unknown until the mask is computed.

    Arithmetic on a selection is done on all the cells, so `a[mask] *= -1` compiles to a `where`.
    Any other use reads the attribute `storage` or `cells`, which makes numpy select the values.
    """

    __slots__ = "_mask", "_unmasked"

    def __init__(self, mask: Operand, unmasked: TracedArray) -> None:
        self._mask = mask
        self._unmasked: TracedArray | None = unmasked
        """The `array` in an `array[mask]` that the compiler has put off evaluating.

        It becomes None once the step function needs the selected values, and numpy evaluates them.
        """

    @staticmethod
    def unmasked_by(mask: Operand, value: Any) -> Operand | None:
        """If `value` is `array[mask]` and is not yet computed, return `array`; otherwise None."""
        if type(value) is not _Selection or value._unmasked is None:
            return None
        own = value._mask
        is_same = own.cells == mask.cells and operations.are_equal(own.node, mask.node)
        return value._unmasked.operand() if is_same else None

    @property
    def dtype(self) -> DType:
        return (self.storage if self._unmasked is None else self._unmasked).dtype

    def _apply(self, ufunc: np.ufunc, values: Sequence[Any], out: Any, plain: Any = None) -> Any:
        mask, unmasked = self._mask, self._unmasked
        arguments = [v if isinstance(v, _NUMBERS) else self.unmasked_by(mask, v) for v in values]
        if unmasked is not None and (out is None or out is self):
            with suppress(*REFUSALS):
                dispatch.check_float_errors()
                result = operations.elementwise(ufunc, *arguments)  # type: ignore[arg-type]
                unmasked.storage.trace.back_end.check(result.node.operation)
                if out is None:
                    return _Selection(mask, unmasked.storage.trace.new_array(result))
                if np.can_cast(result.dtype, self.dtype, "same_kind"):
                    unmasked.storage.assign(unmasked.cells, result)
                    return self
        return super()._apply(ufunc, values, out, plain)

    def __getattr__(self, name: str) -> Any:
        if self._unmasked is None or name not in StorageView.__slots__:
            return super().__getattr__(name)
        trace: Trace = self._unmasked.storage.trace
        mask = trace.new_array(cast(self._mask, self._mask.dtype))
        found = in_numpy(trace, "selecting by a mask", operator.getitem, (self._unmasked, mask), {})
        if type(found) is not TracedArray:  # An empty array is not otherwise traced.
            found = TracedArray(Storage.of(trace, found, False, False), whole(found.shape))
        self.storage, self.cells, self._unmasked = found.storage, found.cells, None
        return getattr(self, name)


class _UfuncProbe(np.ndarray):
    """An array whose operators compute nothing, but return the ufunc that numpy would call."""

    def __array_ufunc__(self, ufunc: np.ufunc, *_: Any, **__: Any) -> tuple[np.ufunc, DType]:
        return ufunc, self.dtype


@lru_cache(maxsize=64, typed=True)
def _shortcut_for_power(dtype: DType, exponent: float) -> Any:
    """Return the ufunc for `array ** exponent`, such as `square`, and its argument's dtype."""
    return np.zeros(2, dtype).view(_UfuncProbe) ** exponent


def _define_operator(name: str, ufunc: np.ufunc) -> None:
    """Give `TracedArray` an operator, with its reflected and in-place forms if Python has them."""
    plain, in_place = (getattr(operator, f"__{one}__", None) for one in (name, f"i{name}"))
    methods: dict[str, Any] = {name: lambda a, *b: a._apply(ufunc, (a, *b), None, plain)}
    if in_place:
        methods[f"r{name}"] = lambda a, b: a._apply(ufunc, (b, a), None, plain)
        methods[f"i{name}"] = lambda a, b: a._apply(ufunc, (a, b), a, in_place)
    for one, method in methods.items():
        if f"__{one}__" not in vars(TracedArray):
            setattr(TracedArray, f"__{one}__", method)


def _define_conversion(name: str) -> None:
    """Give `TracedArray` a special method, such as `__bool__`, that needs the array's values."""
    function = getattr(np.ndarray, f"__{name}__")

    def method(array: TracedArray, *more: Any) -> Any:
        return in_numpy(array.storage.trace, name, function, (array, *more), {})

    setattr(TracedArray, f"__{name}__", method)


_OPERATORS: dict[str, np.ufunc] = {
    **{"add": np.add, "sub": np.subtract, "mul": np.multiply, "truediv": np.divide},
    **{"floordiv": np.floor_divide, "mod": np.remainder, "pow": np.power, "matmul": np.matmul},
    **{"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor, "invert": np.invert},
    **{"lshift": np.left_shift, "rshift": np.right_shift},
    **{"lt": np.less, "le": np.less_equal, "gt": np.greater, "ge": np.greater_equal},
    **{"eq": np.equal, "ne": np.not_equal, "neg": np.negative, "pos": np.positive, "abs": np.abs},
}
for _name, _ufunc in _OPERATORS.items():
    _define_operator(_name, _ufunc)
for _name in "bool", "int", "float", "contains", "divmod", "repr", "str", "format":
    _define_conversion(_name)
