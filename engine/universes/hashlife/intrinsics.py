"""Instructions that numba has no words for."""

# mypy: allow-untyped-decorators
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_INT = ir.IntType(32)


@intrinsic
def prefetch(_typing: Any, address: Any) -> Any:
    """Starts bringing an address into the cache, and does not wait. Any address is safe."""

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> None:
        pointer = builder.inttoptr(values[0], cgutils.voidptr_t)
        signature = ir.FunctionType(ir.VoidType(), [pointer.type, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
        for_reading, into_every_cache, as_data = _INT(0), _INT(3), _INT(1)
        builder.call(function, [pointer, for_reading, into_every_cache, as_data])

    return types.void(types.int64), generate


@intrinsic
def either(_typing: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    """Chooses without a branch, for a condition that the processor could not foresee."""

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        chosen = builder.select(*values)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return types.int64(types.boolean, types.int64, types.int64), generate
