"""The graph of the array operations that a step has asked for, and that are not yet computed.

A `Node` stands for one array whose values never change. Assigning to part of an array makes a new
node. Views are not nodes: each edge of the graph has an `IndexMap` that says which cells it reads.

    a[1:] = a[:-1] + 0.5          PIECES ──► add ──[:-1]──► INPUT a
                                    │         └──────────► INPUT 0.5
                                    └────────────────────► INPUT a

Every number is an input, so a parameter's value or the generation does not change the graph's
*form*: its operations, shapes, dtypes and edges. `flatten` gives that form as a hashable `Graph`,
under which its plan and its machine code are cached.
"""

import itertools
from collections.abc import Sequence
from enum import Enum, auto
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.models.compiled.planning.index_map import IndexMap, Shape

DType = np.dtype[Any]

COMPILED_DTYPES = frozenset(map(np.dtype, "?bBhHiIqQfd"))
"""The dtypes that can be compiled: bool, all the integers, float32 and float64."""
MOST_AXES = 3


class Unsupported(Exception):
    """One operation cannot be compiled, so numpy must do it.

    Any message is shown to the user after the operation's name, as in "roll with no axis".
    """


class CannotTrace(BaseException):
    """The whole step must run in numpy. A user's `except Exception` does not catch this.

    The message is a clause that is shown to the user after "because", in which "it" is the step.
    """


class OutOfRange(CannotTrace):
    """A kernel met a value for which it cannot give numpy's answer, such as a bad index."""


class NodeKind(Enum):
    """The operations of a graph that are not ufuncs."""

    INPUT = auto()
    """An array that is in memory."""
    WHERE = auto()
    """`np.where` of three operands."""
    PIECES = auto()
    """An array in which each operand fills one region. Where regions overlap, the first wins.

    Assignment, `roll`, `pad`, `concatenate`, `astype` and `zeros` are all of this kind.
    """
    GATHER = auto()
    """The first operand indexed by the other operands, which are an integer array for each axis."""
    DRAW = auto()
    """Uniform random numbers. The four operands are the words of a PCG64 generator's state."""


class Read(NamedTuple):
    """The cells that an operation takes from one operand, and the dtype that it casts them to."""

    cells: IndexMap
    dtype: DType


class Operation(NamedTuple):
    """All that defines a node, apart from which nodes its operands are."""

    function: np.ufunc | NodeKind
    shape: Shape
    dtype: DType
    reads: tuple[Read, ...] = ()
    regions: tuple[IndexMap, ...] = ()
    """For `NodeKind.PIECES`, the view of the result that each operand fills."""
    is_slow: bool = False
    """Whether the function is a ufunc that takes more than a few instructions, such as `exp`."""


_serial_numbers = itertools.count()


class Node:
    """One array in the graph. It is *pending* until it has an `array`."""

    __slots__ = "array", "operands", "operation", "serial_number"

    def __init__(self, operation: Operation, operands: Sequence["Node"] = ()) -> None:
        self.operation, self.operands = operation, operands
        self.array: NDArray[Any] | None = None
        self.serial_number = next(_serial_numbers)

    @classmethod
    def of(cls, array: NDArray[Any]) -> "Node":
        """Return the input node for an array, which must not change while the node is in use."""
        node = cls(_input(array.shape, array.dtype))
        node.array = array
        return node

    def set_result(self, array: NDArray[Any]) -> None:
        """Turn a pending node into an input that holds its computed values."""
        self.operation, self.operands, self.array = _input(array.shape, array.dtype), (), array


@lru_cache(maxsize=256)
def _input(shape: Shape, dtype: DType) -> Operation:
    return Operation(NodeKind.INPUT, shape, dtype)


class Graph(NamedTuple):
    """The array operations of a user's step function, in order, without the arrays' contents."""

    operations: tuple[Operation, ...]
    operands: tuple[tuple[int, ...], ...]
    outputs: tuple[int, ...]


def flatten(outputs: Sequence[Node]) -> tuple[Graph, list[Node]]:
    """Return the `Graph` that computes `outputs`, and its nodes in the order of their numbers."""
    found, waiting = set(outputs), list(outputs)
    while waiting:
        for operand in waiting.pop().operands:
            if operand not in found:
                found.add(operand)
                waiting.append(operand)
    nodes = sorted(found, key=lambda node: node.serial_number)
    number_of = {node: number for number, node in enumerate(nodes)}.__getitem__
    operations = tuple([node.operation for node in nodes])
    operands = tuple([tuple(map(number_of, node.operands)) for node in nodes])
    return Graph(operations, operands, tuple(map(number_of, outputs))), nodes
