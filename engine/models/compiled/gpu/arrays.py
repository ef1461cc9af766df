"""Keeps track of the buffer on the GPU that holds each of a model's numpy arrays.

An array is *stale* while its values are only on the GPU, until `fetch` copies them to the host.
Each output of a shader is stale, as is a user's array that the step function has changed in place.
An output is made by `np.empty`, so it uses no physical memory on the host until it is fetched.
Deleting an array releases its buffer.

Every cell takes one 32-bit word on the GPU, so that no two shader invocations write to one word.
"""

import weakref
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.models import parts
from lifescope.engine.models.compiled.gpu import expressions
from lifescope.engine.models.compiled.gpu.commands import Buffer, CommandQueue, Shader
from lifescope.engine.models.compiled.gpu.pass_shader import GROUP_SIZE, Placement
from lifescope.engine.models.compiled.planning.graph import CannotTrace, DType
from lifescope.engine.models.compiled.planning.index_map import IndexMap, Shape, c_strides, whole
from lifescope.engine.models.shared_memory import offset_in
from lifescope.engine.system.errors import LimitError
from lifescope.engine.system.memory import describe_bytes
from lifescope.shaders import load_shader

_SOURCE = load_shader("model_cells")
_WORD_DTYPES = {"bool": "u4", "u32": "u4", "i32": "i4", "f32": "f4"}
_SUMMARY_GROUPS = 256
# To upload a view, the whole array that it views is uploaded if that is at most this many times as
# large. Otherwise only the view's own cells are.
_MOST_OWNER_RATIO = 4


@dataclass
class _Copy:
    """The copy on the GPU of one array, in C order."""

    array: weakref.ref[NDArray[Any]]
    buffer: Buffer
    checksum: int | None
    """The host array's checksum when it last equalled the GPU's copy.

    It is None while only the GPU has the array's values.
    """


class DeviceArrays:
    """The copies on the GPU of one model's arrays."""

    def __init__(self, queue: CommandQueue) -> None:
        self._queue = queue
        self._copies: dict[int, _Copy] = {}
        sizes = (
            queue.limits[name] for name in ("max-storage-buffer-binding-size", "max-buffer-size")
        )
        self._most_bytes = min(*sizes, 4 << 30)

    def _register(self, array: NDArray[Any], buffer: Buffer, checksum: int | None = None) -> _Copy:
        copies, key = self._copies, id(array)
        reference = weakref.ref(array, lambda _: copies.pop(key, None))
        copies[key] = _Copy(reference, buffer, checksum)
        return copies[key]

    def _check_size(self, array: NDArray[Any]) -> None:
        if 4 * array.size > self._most_bytes:
            shape, most = "×".join(map(str, array.shape)), describe_bytes(self._most_bytes)
            raise LimitError(
                f"a {shape} array takes {describe_bytes(4 * array.size)} on the GPU, and "
                f"{self._queue.name} allows {most} for one array",
                'use a smaller grid, or pass engine="cpu"',
            )

    def new(self, shape: Shape, dtype: DType) -> NDArray[Any]:
        """Return an array whose values will be only on the GPU, once a shader writes its buffer."""
        array = np.empty(shape, dtype)
        self._check_size(array)
        self._register(array, self._queue.buffer(4 * array.size))
        return array

    def _holder_of(self, array: NDArray[Any]) -> NDArray[Any]:
        """Return the array to upload to the GPU on behalf of a view: usually its base array."""
        owner: NDArray[Any] = parts.memory_owner(array)
        is_alike = (
            type(owner) is np.ndarray and owner.flags.c_contiguous and owner.dtype == array.dtype
        )
        is_wanted = id(owner) in self._copies or owner.size <= _MOST_OWNER_RATIO * array.size
        return owner if is_alike and is_wanted and id(array) not in self._copies else array

    def _stale_copy_of(self, array: NDArray[Any]) -> _Copy | None:
        """Return the GPU's copy of an array if only the GPU has its values, or else None.

        For a view, the copy may be that of another array in the same memory, such as its base.
        """
        if copy := self._copies.get(id(self._holder_of(array))):
            return copy if copy.checksum is None else None
        stale = [one for one in self._copies.copy().values() if one.checksum is None]
        return next((one for one in stale if parts.overlap(one.array(), array)), None)

    def is_stale(self, array: NDArray[Any]) -> bool:
        return self._stale_copy_of(array) is not None

    def locate(self, array: NDArray[Any]) -> tuple[Buffer, Placement]:
        """Return the GPU buffer that holds an array, and the array's offset and strides in it.

        The array is uploaded first if necessary.
        """
        holder = self._holder_of(array)
        copy = self._copies.get(id(holder)) or self._stale_copy_of(array)
        if not copy:
            self._check_size(holder)
            buffer = self._queue.buffer_of(words_of(holder))
            copy = self._register(holder, buffer, parts.checksum(holder))
        if (owner := copy.array()) is array or owner is None:
            return copy.buffer, Placement(0, c_strides(array.shape, 1))
        strides = tuple(stride // array.itemsize for stride in array.strides)
        return copy.buffer, Placement(offset_in(owner, array) // array.itemsize, strides)

    def assign(self, target: NDArray[Any], source: NDArray[Any]) -> None:
        """Copy `source` into the contiguous array `target`, by sharing a GPU buffer if possible."""
        holder, copy = self._holder_of(target), self._stale_copy_of(source)
        if not copy:
            self.write(target, whole(target.shape), source)
        elif holder.size == target.size:
            self._register(holder, copy.buffer)
        else:
            buffer, _ = self.locate(target)
            self._dispatch("scatter", copy.buffer, buffer, target, whole(target.shape))
            self._register(holder, buffer)

    # Synchronising the host's arrays and the GPU's copies.

    def fetch(self, arrays: Iterable[NDArray[Any]]) -> None:
        """Copy each of these arrays from the GPU to the host, if only the GPU has its values."""
        for array in arrays:
            if (copy := self._stale_copy_of(array)) and (owner := copy.array()) is not None:
                owner[...] = _values_in(self._queue.read(copy.buffer), owner.dtype, owner.shape)
                copy.checksum = parts.checksum(owner)

    def drop_changed(self, among: Iterable[NDArray[Any]] | None = None) -> bool:
        """Drop the GPU's copy of each array changed on the host, and return whether any was."""
        copies = self._copies.copy()
        keys = copies.keys() if among is None else {id(self._holder_of(one)) for one in among}
        changed = [
            key
            for key, copy in copies.items()
            if key in keys and copy.checksum is not None
            if copy.checksum != parts.checksum(copy.array())
        ]
        for key in changed:
            self._copies.pop(key, None)
        return bool(changed)

    def drop_stale(self) -> None:
        """Free the GPU buffers whose values were never copied to the host, losing those values."""
        for key, copy in self._copies.copy().items():
            if copy.checksum is None:
                self._copies.pop(key, None)

    # Reading, writing and summarising a view of an array.

    def read(self, array: NDArray[Any], cells: IndexMap) -> NDArray[Any]:
        """Return the values of a view of an array, copying only those cells from the GPU."""
        if not self.is_stale(array):
            return cells.view_of(array)
        buffer, _ = self.locate(array)
        if cells != whole(array.shape) or id(array) not in self._copies:
            buffer, source = self._queue.buffer(4 * cells.size), buffer
            self._dispatch("gather", source, buffer, array, cells)
        return _values_in(self._queue.read(buffer), array.dtype, cells.shape)

    def write(self, array: NDArray[Any], cells: IndexMap, values: NDArray[Any]) -> None:
        """Overwrite a view of an array, on the GPU if only the GPU has the array's values.

        Otherwise write on the host, and drop any copy on the GPU.
        """
        if self.is_stale(array):
            source, (target, _) = self._queue.buffer_of(words_of(values)), self.locate(array)
            self._dispatch("scatter", source, target, array, cells)
        else:
            self._copies.pop(id(self._holder_of(array)), None)
            cells.view_of(array)[...] = values

    def summarise(self, array: NDArray[Any], cells: IndexMap) -> NDArray[np.uint32]:
        """Return the sum and extremes of each GPU workgroup's share of a view of an array.

        `model_cells.wgsl` says how they are encoded.
        """
        summaries = self._queue.buffer(16 * _SUMMARY_GROUPS)
        self._dispatch("summarise", self.locate(array)[0], summaries, array, cells)
        return self._queue.read(summaries).reshape(-1, 4)

    def _dispatch(
        self, entry_point: str, source: Buffer, target: Buffer, array: NDArray[Any], cells: IndexMap
    ) -> None:
        """Queue a function of the shader `model_cells.wgsl`, to work on a view of `array`."""
        placement = self.locate(array)[1]
        offset, strides = cells.offset_and_strides(placement.strides)
        kind = ["u4", "i4", "f4"].index(word_dtype(array.dtype))
        job = (
            *(1, 1, 1, *cells.shape)[-3:],
            kind,
            *(0, 0, 0, *strides)[-3:],
            placement.offset + offset,
        )
        groups = _SUMMARY_GROUPS if entry_point == "summarise" else -(-cells.size // GROUP_SIZE)
        buffers, words = (source.number, target.number), [word % 2**32 for word in job]
        self._queue.dispatch(Shader(_SOURCE, 1, 1, entry_point), buffers, words, groups)


def arrays_in(state: Any) -> list[NDArray[Any]]:
    return [part for part in parts.parts_of([state]) if type(part) is np.ndarray]


def word_dtype(dtype: DType) -> str:
    """Return the 32-bit dtype in which the cells of a dtype are held on the GPU."""
    return _WORD_DTYPES[expressions.type_of(dtype)]


def words_of(array: NDArray[Any]) -> NDArray[Any]:
    """Return a copy of an array in 32-bit words. Raise `CannotTrace` if an integer does not fit."""
    is_wide = array.dtype.kind in "iu" and array.itemsize == 8
    if is_wide and not -(2**31) <= int(array.min()) <= int(array.max()) < 2**31:
        raise CannotTrace("it uses an integer that does not fit in 32 bits")
    with np.errstate(over="ignore"):
        return array.astype(word_dtype(array.dtype), order="C")


def _values_in(words: NDArray[np.uint32], dtype: DType, shape: Shape) -> NDArray[Any]:
    return words.view(word_dtype(dtype)).astype(dtype).reshape(shape)
