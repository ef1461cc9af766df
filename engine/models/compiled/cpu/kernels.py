"""Compiles the arithmetic for one cell, a `Formula`, to a SIMD kernel of three nested loops.

    kernel(call, shared, first, last)       runs the outer loop from `first` up to `last`

An *access* is one read or write of an array. `call` is the address of a row of 64-bit words:

    the kernel's address | 3 loop counts | for each access: slot, offset, 3 strides, lookahead

`shared` is the address of the words that all the threads share. An access starts at
`shared[slot] + offset`. So a kernel knows nothing of a grid's size, and is compiled only once.
"""

import ctypes
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numpy.typing import NDArray

from lifescope.engine.codegen import LANES
from lifescope.engine.codegen.llvm import WORD, Kernel, KernelBuilder
from lifescope.engine.models.compiled.cpu import arithmetic, pcg64
from lifescope.engine.models.compiled.cpu.vectors import Vectors
from lifescope.engine.models.compiled.planning.graph import DType, NodeKind
from lifescope.engine.models.compiled.planning.index_map import Shape
from lifescope.engine.models.compiled.planning.loops import Formula, InstructionKind

NEXT_BAND, NEEDS_NUMPY, ZERO, FIRST_ADDRESS = range(4)
"""The indices, or *slots*, of the 64-bit words shared by the threads that compute a model's grid.

`NEXT_BAND` counts the bands of rows that threads have taken. A kernel sets `NEEDS_NUMPY` if it
cannot give numpy's answer. The arrays' addresses start at `FIRST_ADDRESS`.

`ZERO` holds 0, a dummy address for arrays of random numbers. Those are generated as they are
needed, and an element's "address" is then just its index in the array.
"""
SLOT, OFFSET, OUTER, MIDDLE, INNER, LOOKAHEAD = range(6)
"""The field indices in a six-word record that describes one array read or write by a kernel.

`SLOT` picks the array from a table of addresses, and `OFFSET` locates the first element used.
`OUTER`, `MIDDLE` and `INNER` are the strides in the kernel's three nested loops. `LOOKAHEAD` is how
many bytes ahead to prefetch.
"""
_FIRST_COUNT, _FIRST_ACCESS, _ACCESS_WORDS = 1, 4, 6
_VECTOR_BYTES = 8 * LANES
_SLOW_LANES = 32  # A call to numpy, or a jump in the random stream, serves this many cells.


class Layout(NamedTuple):
    """What is fixed at compile time about one of a kernel's reads or writes of an array."""

    stride: int | None
    """An array's stride in a kernel's inner loop, in bytes, or None if each call passes it."""
    is_number: bool = False
    """Whether an array that a kernel reads is a scalar, and so needs no offset or strides."""
    is_prefetched: bool = False
    """Whether the kernel prefetches ahead of this read or write of an array.

    The distance in bytes is passed with each call, in the word `LOOKAHEAD`.
    """
    source_shape: Shape = ()
    source_strides: tuple[int, ...] = ()
    """For a gather (fancy indexing), the shape and strides of the array that is indexed."""


def lanes_for(formula: Formula, layouts: Sequence[Layout], inner_count: int) -> int:
    """Return how many cells a kernel should compute in one SIMD vector."""
    instructions = formula.instructions
    if layouts[-1].stride is None:
        return 1
    draws = [layouts[one.access].stride for one in instructions if one.function is NodeKind.DRAW]
    if set(draws) - {1}:
        return 1
    if draws or any(one.is_slow for one in instructions):
        lanes = _SLOW_LANES
    else:
        loads = [one for one in instructions if one.function is InstructionKind.LOAD]
        sizes = [(layouts[one.access].stride, one.dtype.itemsize) for one in loads]
        if any(stride and abs(stride) != size for stride, size in sizes):
            return 1  # Filling vectors one cell at a time is slower than doing without them.
        itemsizes = [one.dtype.itemsize for one in instructions if one.dtype != bool] or [1]
        lanes = min(_VECTOR_BYTES // min(itemsizes), 4 * _VECTOR_BYTES // max(itemsizes))
    return lanes if lanes <= inner_count else 1


@lru_cache(maxsize=256)
def kernel_for(formula: Formula, layouts: tuple[Layout, ...], lanes: int) -> Kernel:
    return Kernel(_KernelWriter(formula, layouts, lanes).write())


class _KernelWriter:
    """Generates the LLVM code of one kernel."""

    def __init__(self, formula: Formula, layouts: tuple[Layout, ...], lanes: int) -> None:
        self._formula, self._layouts, self._lanes = formula, layouts, lanes
        self._function = KernelBuilder(4)
        self._builder = self._function.builder
        self._call, self._shared = self._function.arguments[:2]
        self._vectors = Vectors(self._function, lanes, self._ask_for_numpy)

    def write(self) -> KernelBuilder:
        function, (first, last) = self._function, self._function.arguments[2:]
        middle_count, inner_count = (self._word(_FIRST_COUNT + level) for level in (1, 2))

        def write_row(outer: Any, middle: Any) -> None:
            starts = [
                self._row_start(access, outer, middle) for access in range(len(self._layouts))
            ]
            # A load that does not move along the row is done once, before the inner loop.
            before = {
                place: self._vectors.load(starts[one.access], one.dtype, 0)
                for place, one in enumerate(self._formula.instructions)
                if one.function is InstructionKind.LOAD and self._layouts[one.access].stride == 0
            }
            ahead = [
                (
                    self._builder.add(starts[access], self._access_word(access, LOOKAHEAD)),
                    one.stride,
                )
                for access, one in enumerate(self._layouts)
                if one.is_prefetched
            ]

            def write_cells(inner: Any) -> None:
                for start, stride in ahead:
                    self._vectors.prefetch(self._moved(start, inner, WORD(stride)), stride or 0)
                self._write_cells(starts, inner, before)

            _range_loop(function, WORD(0), inner_count, write_cells, self._lanes)

        def write_plane(outer: Any) -> None:
            _range_loop(function, WORD(0), middle_count, lambda middle: write_row(outer, middle))

        _range_loop(function, first, last, write_plane)
        return function

    def _word(self, index: int) -> Any:
        return _load_word(self._function, self._call, WORD(index))

    def _access_word(self, access: int, which: int) -> Any:
        return self._word(_FIRST_ACCESS + _ACCESS_WORDS * access + which)

    def _moved(self, address: Any, steps: Any, stride: Any) -> Any:
        return self._builder.add(address, self._builder.mul(steps, stride))

    def _row_start(self, access: int, outer: Any, middle: Any) -> Any:
        array = _load_word(self._function, self._shared, self._access_word(access, SLOT))
        if self._layouts[access].is_number:
            return array
        start = self._builder.add(array, self._access_word(access, OFFSET))
        start = self._moved(start, outer, self._access_word(access, OUTER))
        return self._moved(start, middle, self._access_word(access, MIDDLE))

    def _ask_for_numpy(self) -> None:
        self._function.store_byte(self._shared, WORD(8 * NEEDS_NUMPY), WORD(1))

    def _write_cells(self, starts: list[Any], inner: Any, known: dict[int, Any]) -> None:
        """Generate the body of a kernel's inner loop.

        `known` has the values that were loaded before the loop, by the index of their instructions.
        """
        builder, vectors, instructions = self._builder, self._vectors, self._formula.instructions

        def place_of(access: int) -> tuple[Any, int]:
            stride = self._layouts[access].stride
            word = self._access_word(access, INNER) if stride is None else WORD(stride)
            return self._moved(starts[access], inner, word), stride or 0

        values: list[Any] = []
        for place, instruction in enumerate(instructions):
            function, dtype, _, access, are_numbers = instruction
            arguments = [values[one] for one in instruction.arguments]
            dtypes = tuple(instructions[one].dtype for one in instruction.arguments)
            if place in known:
                value = known[place]
            elif function is InstructionKind.LOAD:
                address, stride = place_of(access)
                value = vectors.load(address, dtype, stride)
            elif function is InstructionKind.CAST:
                value = vectors.cast(arguments[0], dtypes[0], dtype)
            elif function is NodeKind.WHERE:
                value = builder.select(*arguments)
            elif function is NodeKind.GATHER:
                value = self._gather(
                    starts[access], self._layouts[access], arguments, dtypes, dtype
                )
            elif function is NodeKind.DRAW:
                value = pcg64.uniform(vectors, arguments, place_of(access)[0], dtype)
            else:
                assert isinstance(function, np.ufunc)
                value = arithmetic.apply(vectors, function, arguments, dtypes, dtype, are_numbers)
            values.append(value)
        results = self._formula.results
        for access, place in enumerate(results, len(starts) - len(results)):
            address, stride = place_of(access)
            vectors.store(address, values[place], instructions[place].dtype, stride)

    def _gather(
        self, start: Any, source: Layout, indices: list[Any], dtypes: Sequence[DType], dtype: DType
    ) -> Any:
        builder, vectors = self._builder, self._vectors
        addresses = [start] * self._lanes
        axes = zip(indices, dtypes, source.source_shape, source.source_strides, strict=True)
        for index, index_dtype, length, stride in axes:
            checked = self._checked_index(index, index_dtype, length)
            for lane, one in enumerate(vectors.split(checked)):
                offset = builder.mul(builder.zext(one, WORD), WORD(stride))
                addresses[lane] = builder.add(addresses[lane], offset)
        return vectors.load_each(addresses, dtype)

    def _checked_index(self, index: Any, dtype: DType, length: int) -> Any:
        """Generate a bounds check of array indices, with negative ones counted from the end.

        An index that is out of range for an axis of this `length` becomes 0, and makes the kernel
        set the flag `NEEDS_NUMPY`, so that numpy computes the generation instead.
        """
        builder, vectors, limits = self._builder, self._vectors, np.iinfo(dtype)
        if limits.min == 0 and limits.max < length:
            return index
        if limits.max < length:
            index = vectors.cast(index, dtype, np.dtype(np.int64))
        end, zero = (ir.Constant(index.type, value) for value in (length, 0))
        usual_block = builder.block
        with builder.if_then(vectors.any(builder.icmp_unsigned(">=", index, end)), likely=False):
            is_negative = builder.icmp_signed("<", index, zero)
            wrapped = (
                builder.select(is_negative, builder.add(index, end), index) if limits.min else index
            )
            is_outside = builder.icmp_unsigned(">=", wrapped, end)
            vectors.need_numpy_if(is_outside)
            wrapped, rare_block = builder.select(is_outside, zero, wrapped), builder.block
        checked = builder.phi(index.type)
        checked.add_incoming(index, usual_block)
        checked.add_incoming(wrapped, rare_block)
        return checked


def _load_word(function: KernelBuilder, address: Any, index: Any) -> Any:
    return function.load_item(address, index, size=8)


def _range_loop(
    function: KernelBuilder, start: Any, stop: Any, body: Callable[[Any], None], step: int = 1
) -> None:
    """Generate a loop over `range(start, stop, step)`, which must not be empty."""

    def iteration(index: Any) -> tuple[Any, list[Any]]:
        body(index)
        following = function.builder.add(index, WORD(step))
        return function.builder.icmp_signed("<", following, stop), [following]

    function.loop([start], iteration)


class BandRunner:
    """A compiled loop in which threads claim bands of a grid's rows, and run kernels on them."""

    def __init__(self) -> None:
        self._kernel = Kernel(_band_loop())
        self._function = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * 5)(self._kernel.address)

    def run(self, table: NDArray[np.int64], shared: Any, bands: int) -> None:
        """Claim and compute bands of the grid's rows until none is left, without the GIL.

        `table` has a row of arguments for each kernel that is called on a band.
        """
        self._function(table.ctypes.data, *table.shape, ctypes.addressof(shared), bands)


@cache
def band_runner() -> BandRunner:
    return BandRunner()


def _band_loop() -> KernelBuilder:
    """Generate a kernel in which each thread claims bands of a grid's rows, and computes them.

    The threads claim bands from an atomic counter. `BandRunner` calls this kernel.
    """
    function = KernelBuilder(5)
    builder, (table, calls, words_per_call, shared, bands) = function.builder, function.arguments
    kernel_type = ir.FunctionType(ir.VoidType(), [WORD] * 4).as_pointer()

    def do_share(band: Any, number: Any) -> None:
        call = function.offset(table, builder.mul(number, words_per_call))
        rows = _load_word(function, call, WORD(_FIRST_COUNT))
        ends = band, builder.add(band, WORD(1))
        first, last = (builder.sdiv(builder.mul(rows, end), bands) for end in ends)
        with builder.if_then(builder.icmp_signed("<", first, last)):
            kernel = builder.inttoptr(_load_word(function, call, WORD(0)), kernel_type)
            builder.call(kernel, [call, shared, first, last])

    def take_band() -> tuple[Any, list[Any]]:
        counter = builder.inttoptr(function.offset(shared, NEXT_BAND), WORD.as_pointer())
        band = builder.atomic_rmw("add", counter, WORD(1), "monotonic")
        is_left = builder.icmp_signed("<", band, bands)
        with builder.if_then(is_left):
            _range_loop(function, WORD(0), calls, lambda number: do_share(band, number))
        return is_left, []

    function.loop([], take_band)
    return function
