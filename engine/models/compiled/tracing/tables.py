"""Turns a slow function of small integers into a lookup in a table, which numpy fills.

In the Ising model's `np.exp(-cost / temperature)`, the cost has only five values. If the cost is an
array of bytes, a table of 256 entries covers it. If it is of a wider dtype, the compiler guesses
that its values would fit in a byte, and the kernel checks that guess for every cell.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.models.compiled.planning.graph import Node, NodeKind
from lifescope.engine.models.compiled.planning.index_map import whole
from lifescope.engine.models.compiled.tracing.operations import Operand, cast, elementwise, gather

_INT8, _UINT8 = np.dtype(np.int8), np.dtype(np.uint8)
_BYTES = np.arange(256, dtype=_UINT8)


class TableMaker:
    """Makes lookup tables that replace slow ufuncs, such as `exp`, in one model's kernels.

    A table has 256 entries. So for an array whose dtype is wider than a byte, the table relies on a
    guess that the values would fit in a byte. This object remembers whether such a guess has ever
    proved wrong.
    """

    def __init__(self, may_guess: bool = True) -> None:
        self._may_guess, self._has_guessed = may_guess, False

    def stop_guessing(self) -> bool:
        """Stop making lookup tables that assume a wide dtype's values would all fit in a byte.

        Return whether any table has assumed that.
        """
        has_guessed, self._may_guess, self._has_guessed = self._has_guessed, False, False
        return has_guessed

    def lookup_for(self, node: Node) -> Operand | None:
        """Return a table lookup to replace a slow ufunc in the traced graph, or None if impossible.

        `node` is the ufunc's result, which must depend on one array alone.
        """
        chain: list[Node] = []
        while (not chain or node.operation.dtype.itemsize > 1) and (below := _only_array_in(node)):
            chain.insert(0, node)
            node = below
        source = Operand.of(node)
        if not chain or (source.dtype.itemsize > 1 and not self._may_guess):
            return None
        if source.dtype.itemsize == 1:
            values = _BYTES[:2] if source.dtype == bool else _BYTES
            return gather(
                Node.of(_applied(chain, values.view(source.dtype))), [cast(source, _UINT8)]
            )

        small = _UINT8 if source.dtype.kind == "u" else _INT8
        table = _applied(chain, _BYTES.view(small).astype(source.dtype))
        if _applied(chain, -np.zeros(1, source.dtype)).tobytes() != table[:1].tobytes():
            return None  # The table has no entry for a negative zero.
        self._has_guessed = True
        as_small = cast(source, small)
        fits = elementwise(np.equal, cast(as_small, source.dtype), source)
        # A value that does not fit gets an index past the table's end, which the kernel reports.
        index = elementwise(NodeKind.WHERE, fits, cast(as_small, _UINT8), np.uint16(len(table)))
        return gather(Node.of(table), [index])


def _only_array_in(node: Node) -> Node | None:
    """If a graph node is a ufunc or cast of one whole array and scalars, return that array."""
    operation, all_cells = node.operation, whole(node.operation.shape)
    pairs = zip(node.operands, operation.reads, strict=True)
    arrays = [(operand.operation.shape, read.cells) for operand, read in pairs if read.cells.axes]
    is_cellwise = isinstance(operation.function, np.ufunc) or operation.regions == (all_cells,)
    if not is_cellwise or arrays != [(operation.shape, all_cells)]:
        return None
    return next(operand for operand in node.operands if operand.operation.shape)


def _applied(chain: list[Node], values: NDArray[Any]) -> NDArray[Any]:
    """Pass `values` through the ufunc or cast of each graph node in `chain`, using numpy."""
    with np.errstate(all="ignore"):
        for node in chain:
            function = node.operation.function
            if isinstance(function, np.ufunc):
                values = function(
                    *(values if one.operation.shape else one.array for one in node.operands)
                )
            else:
                values = values.astype(node.operation.dtype)
    return values
