"""The memory of a traced array, which all the views of that array share.

A `Storage` stands for that memory, and is in one of two conditions:

    in the graph    Its values are a `Node`. Assignment replaces the node, and changes no memory.
    exposed         Its values are in a real array, which code outside the trace may write to, as
                    after `np.asarray(a)`. So each operation that reads it must take a copy.

An exposed storage goes back into the graph once nothing else refers to its array.
"""

import math
import sys
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.models.compiled import user_code
from lifescope.engine.models.compiled.planning.graph import CannotTrace, DType, Node, Unsupported
from lifescope.engine.models.compiled.planning.index_map import IndexMap, Shape, whole
from lifescope.engine.models.compiled.tracing import operations
from lifescope.engine.models.compiled.tracing.operations import Operand, Value

if TYPE_CHECKING:
    from lifescope.engine.models.compiled.tracing.trace import Trace

SMALL_CELLS = 4096
"""The array size, in cells, below which an operation is left to numpy and not compiled.

On so few cells, numpy finishes sooner than the compiler can record the operation.
"""


class Storage:
    """The values of a traced array, the compiler's stand-in for a numpy array in a user's step.

    All the views of that array share this one object.
    """

    exposed: NDArray[Any] | None = None
    original: NDArray[Any] | None = None
    """The user's real array that this traced array stands for, or None.

    It is set for an array in the model's state, and for a read-only one outside it (`is_fixed`).
    """
    is_fixed = False
    """Whether this traced array is outside the model's state, and so may only be read."""
    is_contiguous = is_in_c_order = True

    def __init__(self, trace: "Trace", node: Node) -> None:
        self.trace, self.dtype = trace, node.operation.dtype
        self.size = math.prod(node.operation.shape)
        self.node: Node | None = node

    @classmethod
    def of(
        cls, trace: "Trace", array: NDArray[Any], is_in_state: bool, is_fixed: bool
    ) -> "Storage":
        """Wrap a real numpy array in a `Storage`, so that the compiler can record operations on it.

        An array that is neither in the model's state nor fixed (read-only, from outside the state)
        may yet be written to by other code. So it starts as *exposed*: each operation that reads it
        takes a copy.
        """
        storage = cls(trace, Node.of(array))
        if is_in_state or is_fixed:
            storage.original, storage.is_fixed = array, is_fixed
        else:
            storage.node, storage.exposed = None, array
        if not array.flags.c_contiguous:
            sides = zip(array.shape, array.strides, strict=True)
            strides = [abs(stride) for length, stride in sides if length > 1 and stride]
            storage.is_contiguous = False
            storage.is_in_c_order = strides == sorted(strides, reverse=True)
        return storage

    @property
    def is_pending(self) -> bool:
        """Whether this traced array's values have yet to be computed."""
        return self.node is not None and self.node.array is None

    @property
    def is_changed(self) -> bool:
        """Whether a step function may have written to the compiler's stand-in for a user's array.

        If so, the new values must later be copied into the user's array. This is always False for
        an array that the step function made.
        """
        return self.original is not None and not (self.node and self.node.array is self.original)

    @property
    def _is_read_only(self) -> bool:
        return self.is_fixed or (self.original is not None and not self.original.flags.writeable)

    def operand(self, cells: IndexMap) -> Operand:
        """Return some cells of this array as an input for an operation that is to be compiled.

        The result keeps the cells' present values, even if the array is later written to.
        """
        if node := self.node or self._back_into_graph():
            return Operand(node, cells, self.is_in_c_order)
        if cells.size >= SMALL_CELLS:
            self.trace.compute_pending()
        copy = cells.view_of(self.values()).copy()
        is_in_c_order = self.is_in_c_order and not cells.is_transposed
        return Operand(Node.of(copy), whole(copy.shape), is_in_c_order)

    def assign(self, cells: IndexMap, value: Value) -> None:
        """Record `array[cells] = value` for the compiler, without writing to any memory yet.

        Raise `Unsupported` if it cannot be compiled, or numpy's own error if it is invalid.
        """
        node = self.node or self._back_into_graph()
        if self._is_read_only or self.size < SMALL_CELLS:
            raise Unsupported
        if not (node and self.is_contiguous):
            raise Unsupported("in an array that numpy shares, or that is not contiguous")
        # `a[1:] += 1` ends by assigning the view to itself.
        if not (type(value) is Operand and value.node is node and value.cells == cells):
            self.node = operations.assigned(node, cells, value).node
            if cells.size * 32 < self.size:
                self.trace.count_small_operation(is_on_large_array=True)

    def _back_into_graph(self) -> Node | None:
        """Let the compiler record operations on this array again, if no other code can write to it.

        Recording stops when a step function obtains the array's real memory, as with
        `np.asarray(a)`. Return the array's node in the graph of recorded operations, or None if
        recording cannot resume.
        """
        if self.is_contiguous and self.exposed is not None and self._has_only_reference():
            self.node, self.exposed = Node.of(self.exposed), None
        return self.node

    def _has_only_reference(self) -> bool:
        assert self.exposed is not None
        # Each count includes the reference that is passed to `getrefcount`.
        if sys.getrefcount(self.exposed) > 2 or not self.exposed.flags.writeable:
            return False
        if self.exposed.base is None:
            return True
        is_view = type(self.exposed.base) is np.ndarray and self.exposed.base.flags.owndata
        return is_view and sys.getrefcount(self.exposed.base) == 2

    def values(self) -> NDArray[Any]:
        """Return a traced array's values for reading only, computing them first if necessary."""
        array = self.array()
        return self.trace.back_end.read(array, whole(array.shape))

    def array(self) -> NDArray[Any]:
        """Return the real array behind a traced one, computing it first if necessary.

        Its values may be only on the GPU.
        """
        if self.original is not None and not self.is_fixed:
            self.trace.guards.are_complete = False  # The graph may now depend on the state's cells.
        if self.node:
            self.trace.compute([self.node])
        array = self.node.array if self.node else self.exposed
        if array is None:
            cause = f"{user_code.running_line()}: an array was kept from inside an earlier step"
            raise user_code.impurity(cause, "return it in the state, or use measures=")
        return array

    def expose(self) -> NDArray[Any]:
        """Return a real numpy array that from now on holds this traced array's values.

        Writing to it changes the traced array. It is read-only if the step function may not write
        to the user's original array.
        """
        if self._is_read_only:
            return read_only(self.values())
        if self.node and not self.is_contiguous:
            line = user_code.running_line()
            self.trace.fail(CannotTrace(f"{line} needs a state that is contiguous in C order"))
        # Pending nodes may still read this node, so the exposed array must not be the node's own.
        if self.node and self.node.array is None:
            self.node = Node(self.node.operation, self.node.operands)
            self.trace.compute_pending()
            self.node, self.exposed = None, self.values()
        elif self.node:
            self.node, self.exposed = None, self.values().copy()
        return self.values()


class StorageView:
    """A view of some cells of a traced array, whose values a `Storage` holds.

    The compiler uses only this base class. `TracedArray` adds numpy's interface to it.
    """

    __slots__ = "cells", "storage"

    def __init__(self, storage: Storage, cells: IndexMap) -> None:
        self.storage, self.cells = storage, cells

    @property
    def shape(self) -> Shape:
        return self.cells.shape

    @property
    def dtype(self) -> DType:
        return self.storage.dtype

    @property
    def ndim(self) -> int:
        return len(self.cells.shape)

    @property
    def size(self) -> int:
        return self.cells.size

    def operand(self) -> Operand:
        return self.storage.operand(self.cells)

    def computed(self) -> NDArray[Any]:
        """Compute and return this traced array's present values, which must not be written to."""
        return self.storage.trace.back_end.read(self.storage.array(), self.cells)

    def expose(self) -> NDArray[Any]:
        """Return a real numpy view of this traced array's cells. Writing to it changes them."""
        return self.cells.view_of(self.storage.expose())


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    view = array.view()
    view.flags.writeable = False
    return view
