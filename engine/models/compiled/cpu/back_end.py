"""Runs a model's compiled step function on the CPU's vector units and cores.

The step is compiled into *passes*, each of which sweeps over the grid once. A pass has a loop for
each box of cells that is computed in one way, such as the interior or an edge.

Each such loop becomes one or more *calls* of a kernel (`kernels.py`). A call is a row of 64-bit
words that gives the kernel's address, the iteration counts of its three nested loops, and the start
and strides of each read or write of an array. Threads take one *band* (a range of the outer loop)
at a time, and do that band's share of every call. So the edges of a band are computed while its
middle is still in the cache.
"""

import ctypes
import math
import sys
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.models.compiled.cpu import kernels
from lifescope.engine.models.compiled.cpu.kernels import INNER, MIDDLE, OFFSET, OUTER, SLOT, Layout
from lifescope.engine.models.compiled.planning.graph import DType, NodeKind, OutOfRange
from lifescope.engine.models.compiled.planning.index_map import Shape, c_strides
from lifescope.engine.models.compiled.planning.loops import Instruction, Loop
from lifescope.engine.models.compiled.planning.plan import Pass, Plan
from lifescope.engine.models.compiled.planning.protocol import BackEnd
from lifescope.engine.system import threads

_BAND_CELLS = 1 << 16
_MOST_SPARE_ARRAYS = 12
_PREFETCH_BYTES = 4096
_LONG_AXIS = 16  # A shorter axis, such as one of colours, is not the inner loop if another can be.
_FOLDED_ROW = 4096  # A pass with one long axis is cut into rows this long, for threads to share.
# Work is estimated for each cell: a slow ufunc, a draw or a gather counts as `_SLOW_WORK`, and any
# other instruction as the size of its result in bytes.
_SLOW_WORK = 64
_WORK_PER_THREAD = 1 << 22  # Waking a thread pays only for this much work.

_Strides = tuple[tuple[int, ...] | None, ...]
"""The strides of each input array in a graph of array operations, with None for other nodes."""


class CpuBackEnd(BackEnd):
    """Runs one model's compiled array operations on the CPU, reusing arrays across generations."""

    def __init__(self, most_threads: int) -> None:
        self.threads = most_threads
        self._pool = _ArrayPool()

    def run(self, plan: Plan, inputs: Sequence[Any]) -> list[NDArray[Any]]:
        arrays = list(inputs)
        strides = tuple([None if array is None else array.strides for array in arrays])
        for one, calls in zip(plan.passes, _compiled(plan, strides), strict=True):
            for node in one.outputs:
                arrays[node] = self._pool.take(one.shape, plan.graph.operations[node].dtype)
            self._run_pass(calls, [arrays[node] for node in calls.nodes])
            for node in one.last_reads:
                arrays[node] = None
        return [arrays[node] for node in plan.graph.outputs]

    def _run_pass(self, calls: "_Calls", arrays: list[NDArray[Any]]) -> None:
        words = [0] * kernels.FIRST_ADDRESS + [array.ctypes.data for array in arrays]
        shared = (ctypes.c_int64 * len(words))(*words)
        count = max(1, min(self.threads, calls.work // _WORK_PER_THREAD))
        bands = calls.bands if count == 1 else max(calls.bands, 4 * count)
        runner = kernels.band_runner()

        # The default argument keeps the arrays alive, even if the caller's thread is interrupted.
        def take_bands(_thread: int, _kept: object = arrays) -> None:
            runner.run(calls.table, shared, bands)

        threads.run_on_threads(take_bands, count)
        if shared[kernels.NEEDS_NUMPY]:
            raise OutOfRange("an index is out of range, or a float does not fit its integer type")

    def copy(self, target: NDArray[Any], source: NDArray[Any]) -> None:
        """Do `np.copyto(target, source)` for arrays of one shape, on several threads if large."""
        count = max(1, min(self.threads, len(source), source.nbytes // _WORK_PER_THREAD))

        def copy_share(thread: int) -> None:
            rows = slice(len(source) * thread // count, len(source) * (thread + 1) // count)
            target[rows] = source[rows]

        threads.run_on_threads(copy_share, count)

    def end_generation(self, keeps_arrays: bool) -> None:
        """End a model's generation. If `keeps_arrays`, keep its kernels' output arrays for reuse.

        Otherwise drop all the arrays kept for reuse, so that numpy can have their memory.
        """
        if keeps_arrays:
            self._pool.forget_unused()
        else:
            self._pool = _ArrayPool()


class _ArrayPool:
    """A pool of output arrays for kernels, each reused once nothing else refers to it.

    The system maps a new array's memory page by page, which usually takes longer than it takes to
    compute the array's cells.
    """

    def __init__(self) -> None:
        self._this_generation: list[NDArray[Any]] = []
        self._last_generation: list[NDArray[Any]] = []
        self._before_last: list[NDArray[Any]] = []

    def take(self, shape: Shape, dtype: DType) -> NDArray[Any]:
        for arrays in self._this_generation, self._before_last, self._last_generation:
            for at in range(len(arrays)):
                # One reference is the list's, and the other is the argument of `getrefcount`.
                is_free = sys.getrefcount(arrays[at]) == 2 and arrays[at].flags.writeable
                if is_free and (arrays[at].shape, arrays[at].dtype) == (shape, dtype):
                    self._this_generation.append(arrays.pop(at))
                    return self._this_generation[-1]
        self._drop_spare_arrays()
        self._this_generation.append(np.empty(shape, dtype))
        return self._this_generation[-1]

    def _drop_spare_arrays(self) -> None:
        """Drop the unused arrays in a pool of kernels' outputs, except for the newest few.

        Otherwise a step function that makes arrays of many shapes would keep filling the pool.
        """
        spare = 0
        for arrays in self._this_generation, self._last_generation, self._before_last:
            for at in reversed(range(len(arrays))):
                spare += (is_free := sys.getrefcount(arrays[at]) == 2)
                if is_free and spare > _MOST_SPARE_ARRAYS:
                    del arrays[at]

    def forget_unused(self) -> None:
        """End a generation, and drop the pooled arrays that neither it nor the one before used."""
        self._before_last, self._last_generation = self._last_generation, self._this_generation
        self._this_generation = []


class _Calls(NamedTuple):
    """The kernel calls that carry out one pass over a model's grid."""

    table: NDArray[np.int64]
    """A row of words for each kernel call: the kernel's address, its loop counts and its strides.

    `kernels.py` gives the full layout.
    """
    nodes: list[int]
    """The indices of the graph nodes whose arrays the kernels use.

    The kernels are passed the arrays' addresses in this order.
    """
    kernels: list[object]
    """The compiled kernels, which must be kept alive while `table` holds their addresses."""
    bands: int
    work: int
    """The estimated work in one pass over the grid, which decides how many threads share it."""


@lru_cache(maxsize=64)
def _compiled(plan: Plan, input_strides: _Strides) -> list[_Calls]:
    return [_compiled_pass(plan, one, input_strides) for one in plan.passes]


def _compiled_pass(plan: Plan, one: Pass, input_strides: _Strides) -> _Calls:
    operations, cells = plan.graph.operations, math.prod(one.shape)
    # A single number that only some loops read is padding. A kernel reads it as it would an array,
    # so that it can also serve the loops that have an array there.
    in_all = set.intersection(*({access.node for access in loop.accesses} for loop in one.loops))
    numbers = {node for node in in_all if not operations[node].shape}
    slots: dict[int, int] = {}
    rows: list[list[int]] = []
    used_kernels: list[object] = []
    work = 0
    for loop in one.loops:
        instructions = loop.formula.instructions
        kinds = {instruction.access: instruction.function for instruction in instructions}
        accesses, layouts = [], []
        for place, (node, used) in enumerate(loop.accesses):
            shape, dtype = operations[node].shape, operations[node].dtype
            if kinds.get(place) is NodeKind.DRAW:
                slot, strides = kernels.ZERO, c_strides(shape, 1)
            else:
                slot = slots.setdefault(node, kernels.FIRST_ADDRESS + len(slots))
                strides = input_strides[node] or c_strides(shape, dtype.itemsize)
            offset, own_strides = used.offset_and_strides(strides)
            accesses.append([slot, offset, *own_strides])
            if kinds.get(place) is NodeKind.GATHER:
                layouts.append(Layout(None, source_shape=shape, source_strides=strides))
            else:
                layouts.append(Layout(0, is_number=True) if node in numbers else Layout(None))
        box = loop.accesses[-1].cells
        for nest in _Nest.of(one.shape, box.shape, np.array(accesses)).folded():
            for kernel, part in _kernels_for(loop, layouts, nest, is_main=box.size * 16 >= cells):
                used_kernels.append(kernel)
                rows.append([kernel.address, *part.counts, *part.words()])
        work += box.size * sum(map(_work_of, instructions))
    table = np.zeros((len(rows), max(map(len, rows))), np.int64)
    for row, words in zip(table, rows, strict=True):
        row[: len(words)] = words
    return _Calls(table, list(slots), used_kernels, max(1, cells // _BAND_CELLS), work)


def _work_of(instruction: Instruction) -> int:
    is_slow = instruction.is_slow or instruction.function in (NodeKind.DRAW, NodeKind.GATHER)
    return _SLOW_WORK if is_slow else instruction.dtype.itemsize


class _Nest(NamedTuple):
    """A description of the three nested loops (outer, middle and inner) that a CPU kernel runs.

    It gives each loop's number of iterations, and each array's stride in each loop.
    """

    counts: tuple[int, int, int]
    accesses: NDArray[np.int64]
    """A table with a row for each array read or write in a kernel of three nested loops.

    The columns are the array's *slot* (its index in a table of addresses), the offset of the first
    element used, and the strides in the outer, middle and inner loops.
    """

    @classmethod
    def of(cls, shape: Shape, box: Shape, accesses: NDArray[np.int64]) -> "_Nest":
        """Assign the axes of a box of cells to a kernel's outer, middle and inner loops.

        The order depends on `shape`, that of the whole array in which the box lies.
        """
        missing = 3 - len(shape)
        shape, box = (1,) * missing + shape, (1,) * missing + box
        accesses = np.insert(accesses, [OUTER] * missing, 0, axis=1)
        short = sorted(
            (axis for axis in range(3) if shape[axis] < _LONG_AXIS), key=shape.__getitem__
        )
        long = [axis for axis in range(3) if axis not in short]
        outer, middle, inner = (long[0], *short, long[1]) if len(long) == 2 else short + long
        accesses = accesses[:, [SLOT, OFFSET, OUTER + outer, OUTER + middle, OUTER + inner]]
        if np.array_equal(accesses[:, INNER], accesses[:, MIDDLE] * box[middle]):
            # Every access moves at one even stride through both axes, so they make one inner loop.
            accesses[:, INNER] = accesses[:, MIDDLE]
            return cls((box[outer], 1, box[middle] * box[inner]), accesses)
        return cls((box[outer], box[middle], box[inner]), accesses)

    def folded(self) -> list["_Nest"]:
        """Return a kernel's nested loops, with a very long inner loop cut into rows for threads.

        The list has a second set of loops if some cells are left over after the last whole row.
        """
        outer, middle, inner = self.counts
        rows, rest = divmod(inner, _FOLDED_ROW)
        if outer > 1 or rows < 4:
            return [self]
        folded = self.accesses.copy()
        folded[:, OUTER] = folded[:, INNER] * _FOLDED_ROW
        ends = [self.columns(inner - rest, rest)] if rest else []
        return [_Nest((rows, middle, _FOLDED_ROW), folded), *ends]

    def lookaheads(self) -> NDArray[np.int64]:
        """Return how many bytes ahead a kernel should prefetch at each array access, or 0.

        Only one access (a read or a write) to each array prefetches, beyond the furthest access to
        that array. Left to the processor's own prefetching, rows whose length is near a power of
        two run up to three times slower.
        """
        distances = np.zeros(len(self.accesses), np.int64)
        slots, offsets = self.accesses[:, SLOT], self.accesses[:, OFFSET]
        strides = self.accesses[:, INNER]
        is_moving = (strides > 0) & (strides <= 8) & (slots != kernels.ZERO)
        for slot in set(slots[is_moving].tolist()):
            places = np.flatnonzero(is_moving & (slots == slot))
            distances[places[0]] = offsets[places].max() - offsets[places[0]] + _PREFETCH_BYTES
        return distances

    def words(self) -> list[int]:
        return list(np.column_stack([self.accesses, self.lookaheads()]).flat)

    def columns(self, first: int, count: int) -> "_Nest":
        """Return a copy of this description of nested loops, with a shorter inner loop.

        The new inner loop starts at iteration `first` of the old one, and runs `count` times.
        """
        accesses = self.accesses.copy()
        accesses[:, OFFSET] += first * accesses[:, INNER]
        return _Nest((*self.counts[:2], count), accesses)


def _kernels_for(
    loop: Loop, layouts: list[Layout], nest: _Nest, is_main: bool
) -> Iterator[tuple[Any, _Nest]]:
    """Yield the (kernel, loop ranges) pairs that together compute a box of a model's cells.

    `nest` describes the outer, middle and inner loops over the box. One pair covers the whole SIMD
    vectors in the inner loop, and a second covers any cells left over.

    `is_main` says that the box is much of the grid. Boxes of a few cells at the edges share a slow
    kernel that takes any strides, so that fewer kernels are compiled.
    """
    outer, middle, inner = nest.counts
    if is_main or (outer * middle >= 4 and inner >= 64):
        strides = nest.accesses[:, INNER].tolist()
        layouts = [
            one._replace(stride=stride) for one, stride in zip(layouts, strides, strict=True)
        ]
        for place in np.flatnonzero(nest.lookaheads()):
            layouts[place] = layouts[place]._replace(is_prefetched=True)
    lanes = kernels.lanes_for(loop.formula, layouts, inner)
    kernel = kernels.kernel_for(loop.formula, tuple(layouts), lanes)
    yield kernel, nest.columns(0, inner - inner % lanes)
    if inner % lanes:
        # The last vector overlaps the one before. That is safe, since no pass reads its outputs.
        yield kernel, nest.columns(inner - lanes, lanes)
