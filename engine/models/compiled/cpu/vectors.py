"""Loads, stores and casts vectors of numpy's dtypes, in the LLVM code of a model's kernel.

A kernel with one lane uses plain numbers in place of vectors. A bool is one bit in a register, and
a byte in memory. Values annotated as `Any` are llvmlite's.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir

from lifescope.engine.codegen.llvm import WORD, KernelBuilder
from lifescope.engine.models.compiled.planning.graph import DType

_CACHE_LINE = 64
_BIT, _LANE = ir.IntType(1), ir.IntType(32)


class Vectors:
    """Generates a kernel's LLVM code for SIMD vectors, each of which holds `lanes` cells."""

    def __init__(
        self, function: KernelBuilder, lanes: int, ask_for_numpy: Callable[[], None]
    ) -> None:
        self.function, self.builder, self.lanes = function, function.builder, lanes
        self._ask_for_numpy = ask_for_numpy

    def type_of(self, dtype: DType) -> Any:
        return self._vector_of(_BIT if dtype.kind == "b" else _stored_type(dtype))

    def _vector_of(self, element: Any) -> Any:
        return element if self.lanes == 1 else ir.VectorType(element, self.lanes)

    def constant(self, value: float, dtype: DType) -> Any:
        return ir.Constant(self.type_of(dtype), float(value) if dtype.kind == "f" else int(value))

    # Lanes.

    def split(self, vector: Any) -> list[Any]:
        if self.lanes == 1:
            return [vector]
        return [self.builder.extract_element(vector, _LANE(lane)) for lane in range(self.lanes)]

    def first(self, vector: Any) -> Any:
        return vector if self.lanes == 1 else self.builder.extract_element(vector, _LANE(0))

    def join(self, numbers: Sequence[Any]) -> Any:
        if self.lanes == 1:
            return numbers[0]
        vector = ir.Constant(self._vector_of(numbers[0].type), ir.Undefined)
        for lane, number in enumerate(numbers):
            vector = self.builder.insert_element(vector, number, _LANE(lane))
        return vector

    def _shuffled(self, vector: Any, lanes: Sequence[int]) -> Any:
        return self.builder.shuffle_vector(vector, vector, self._vector_of(_LANE)(list(lanes)))

    def any(self, bools: Any) -> Any:
        """Generate the code for one bit, which is set if any lane of a SIMD vector is true."""
        bits = self.builder.bitcast(bools, ir.IntType(self.lanes))
        return self.builder.icmp_unsigned("!=", bits, bits.type(0))

    def need_numpy_if(self, bools: Any) -> None:
        """Emit code that requests a fallback to numpy if any element of the vector `bools` is true.

        A true element marks a cell that the compiled kernel cannot compute as numpy would, as when
        an index is out of range. numpy then redoes the model's whole step.
        """
        with self.builder.if_then(self.any(bools), likely=False):
            self._ask_for_numpy()

    # Memory.

    def load(self, address: Any, dtype: DType, stride: int) -> Any:
        """Generate the code that loads a SIMD vector whose lanes are `stride` bytes apart."""
        element = _stored_type(dtype)
        if self.lanes == 1 or stride == dtype.itemsize:
            vector = self._load(address, self._vector_of(element))
        elif stride == -dtype.itemsize:
            lowest = self._step(address, stride * (self.lanes - 1))
            vector = self._load(lowest, self._vector_of(element))
            vector = self._shuffled(vector, range(self.lanes)[::-1])
        elif stride == 0:
            vector = self._shuffled(self.join([self._load(address, element)]), [0] * self.lanes)
        else:
            return self.load_each(self._lane_addresses(address, stride), dtype)
        return self._from_stored(vector, dtype)

    def load_each(self, addresses: Sequence[Any], dtype: DType) -> Any:
        """Generate a gather: code that loads each SIMD lane from its own memory address."""
        numbers = [self._load(address, _stored_type(dtype)) for address in addresses]
        return self._from_stored(self.join(numbers), dtype)

    def store(self, address: Any, vector: Any, dtype: DType, stride: int) -> None:
        if dtype.kind == "b":
            vector = self.builder.zext(vector, self._vector_of(_stored_type(dtype)))
        pairs = [(address, vector)]
        if stride != dtype.itemsize:
            pairs = list(
                zip(self._lane_addresses(address, stride), self.split(vector), strict=True)
            )
        for at, value in pairs:
            self.builder.store(value, self.builder.inttoptr(at, value.type.as_pointer()), align=1)

    def prefetch(self, address: Any, stride: int) -> None:
        """Generate a prefetch of one SIMD vector's worth of memory into the second-level cache."""
        pointer = ir.IntType(8).as_pointer()
        kind = ir.FunctionType(ir.VoidType(), [pointer, _LANE, _LANE, _LANE])
        function = self.function.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        for_reading, second_level, is_data = _LANE(0), _LANE(2), _LANE(1)
        for line in range(0, stride * self.lanes, _CACHE_LINE):
            at = self.builder.inttoptr(self._step(address, line), pointer)
            self.builder.call(function, [at, for_reading, second_level, is_data])

    def on_stack(self, words: Sequence[Any]) -> Any:
        """Generate the code that puts 64-bit words in an array on the stack. Return its address."""
        address = self.function.stack_words(len(words))
        for index, word in enumerate(words):
            at = self.function.offset(address, index)
            self.builder.store(word, self.builder.inttoptr(at, WORD.as_pointer()))
        return address

    def _load(self, address: Any, kind: Any) -> Any:
        return self.builder.load(self.builder.inttoptr(address, kind.as_pointer()), align=1)

    def _step(self, address: Any, distance: int) -> Any:
        return self.builder.add(address, WORD(distance))

    def _lane_addresses(self, address: Any, stride: int) -> list[Any]:
        return [self._step(address, lane * stride) for lane in range(self.lanes)]

    def _from_stored(self, vector: Any, dtype: DType) -> Any:
        return self.cast(vector, np.dtype(np.uint8), dtype) if dtype.kind == "b" else vector

    # Arithmetic.

    def compare(self, operator: str, left: Any, right: Any, dtype: DType) -> Any:
        if dtype.kind == "f":
            # NaN is unequal to everything, and every other comparison with it is false.
            comparison = (
                self.builder.fcmp_unordered if operator == "!=" else self.builder.fcmp_ordered
            )
        else:
            comparison = (
                self.builder.icmp_signed if dtype.kind == "i" else self.builder.icmp_unsigned
            )
        return comparison(operator, left, right)

    def intrinsic(self, name: str, dtype: DType, *arguments: Any) -> Any:
        """Call one of LLVM's built-in functions, whose arguments and result all have one dtype."""
        kind, module = self.type_of(dtype), self.function.module
        element = kind if self.lanes == 1 else kind.element
        name = f"llvm.{name}.{f'v{self.lanes}' * (self.lanes > 1)}{element.intrinsic_name}"
        if name not in module.globals:
            ir.Function(module, ir.FunctionType(kind, [kind] * len(arguments)), name)
        return self.builder.call(module.globals[name], arguments)

    def cast(self, vector: Any, source: DType, target: DType) -> Any:
        builder, kind = self.builder, self.type_of(target)
        is_signed = source.kind == "i"
        if target.kind == "b":
            return self.compare("!=", vector, self.constant(0, source), source)
        if source.kind == "f" and target.kind == "f":
            return (builder.fpext if target.itemsize > source.itemsize else builder.fptrunc)(
                vector, kind
            )
        if source.kind == "f":
            return self._float_to_integer(vector, source, target)
        if target.kind == "f":
            return (builder.sitofp if is_signed else builder.uitofp)(vector, kind)
        if target.itemsize < source.itemsize:
            return builder.trunc(vector, kind)
        return (builder.sext if is_signed else builder.zext)(vector, kind)

    def _float_to_integer(self, vector: Any, source: DType, target: DType) -> Any:
        """Generate a cast of floats to integers, which falls back to numpy if any does not fit.

        numpy's result for such a float depends on the processor.
        """
        builder, limits = self.builder, np.iinfo(target)
        low, high = (self.constant(limit, source) for limit in (limits.min - 1, limits.max + 1))
        fits = builder.and_(
            builder.fcmp_ordered(">", vector, low), builder.fcmp_ordered("<", vector, high)
        )
        self.need_numpy_if(builder.not_(fits))
        vector = builder.select(fits, vector, self.constant(0, source))
        return (builder.fptosi if limits.min else builder.fptoui)(vector, self.type_of(target))


def _stored_type(dtype: DType) -> Any:
    if dtype.kind == "f":
        return ir.FloatType() if dtype.itemsize == 4 else ir.DoubleType()
    return ir.IntType(8 * dtype.itemsize)
