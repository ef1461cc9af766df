"""Decides which arrays in a traced graph are stored in memory, and groups them into passes.

A *pass* goes once over the cells and writes some arrays of one shape. Every node that is not stored
is computed again for each cell that reads it, in registers. That is the whole gain over numpy, and
it is a loss only for a costly node that is read several times:

    v = costly(u)                  pass 1 writes v
    w = roll(v, 1) + roll(v, -1)   pass 2 reads v twice, and writes w

The nodes are taken in the order in which the step made them, and a new *stage* starts whenever a
node reads a *barrier* of the present stage: a node, like `v`, that must be stored before it is
read. A stage has one pass for each shape that it stores. An array that a later stage reads would
also be alive in numpy at that line, so a plan needs about as much memory as numpy at most.

The resulting list of passes, the *plan*, says nothing about the processor that will run it.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lifescope.engine.models.compiled.planning.graph import Graph, NodeKind, Operation
from lifescope.engine.models.compiled.planning.index_map import Shape, whole
from lifescope.engine.models.compiled.planning.loops import Loop, loops_for

# Costs are for one cell, in additions. `PIECES` needs no arithmetic, but it makes more loops.
_COSTS = {
    NodeKind.INPUT: 0,
    NodeKind.PIECES: 0.4,
    NodeKind.WHERE: 1,
    NodeKind.GATHER: 4,
    NodeKind.DRAW: 8,
}
_SLOW_UFUNC_COST = 20
_MOST_REPEATED_COST = 16  # A node is stored if computing it repeatedly would waste more than this.
_MOST_CARRIED_COST = 2.5  # A later stage recomputes a node up to this cost, and loads others.
_MOST_IN_STAGE = 200  # This limit on the operations in a stage keeps the time to compile short.

_Path = tuple[object, ...]
"""Says how compiled code, while it writes one array to memory, reads an intermediate array.

It holds the shape of the written array, and then each shift or slice in the chain of operations
between the two. In `w = np.roll(v, 1) + v`, there is a shifted path to `v` and a plain one.
"""
_Paths = dict[_Path, float]
"""The ways in which compiled code reads one array, each with the total number of cells it reads.

A way (`_Path`) is a sequence of shifts and slices. So `a[1:] + a[:-1]` reads `a` in two ways, but
`a * a` reads it in only one.
"""


class Pass(NamedTuple):
    """One traversal of a model's grid by compiled code, which writes some arrays of one shape."""

    shape: Shape
    outputs: tuple[int, ...]
    """The arrays that compiled code writes to memory in one pass over a model's grid.

    Each is given by its index in `Graph.operations`, the step function's array operations.
    """
    loops: tuple[Loop, ...]
    """The loops that make up one pass over the grid. Together they visit each cell exactly once."""
    last_reads: tuple[int, ...]
    """The temporary arrays that can be freed once a compiled pass over a model's grid has run.

    Each is given by its index in `Graph.operations`, the step function's array operations.
    """


@dataclass(frozen=True, eq=False)
class Plan:
    """The passes over the grid that compute a graph of array operations, from inputs to outputs."""

    graph: Graph
    passes: tuple[Pass, ...]
    structure_hash: int
    """A hash of the traced graph's functions, dtypes and edges, but not its shapes or indices."""


@lru_cache(maxsize=64)
def plan_for(graph: Graph) -> Plan:
    """Return the passes over the grid that compute a graph of array operations.

    Raise `CannotTrace` if a pass would need too many loops.
    """
    barriers, weights = _barriers(graph)
    stages = _stages(graph, barriers, weights)
    groups: dict[tuple[int, Shape], list[int]] = defaultdict(list)
    stored = _stored(graph, barriers, stages)
    for node in sorted(stored):
        groups[stages[node], graph.operations[node].shape].append(node)

    passes: list[Pass] = []
    needed_later = set(graph.outputs)
    for (stage, shape), outputs in reversed(groups.items()):
        loops = loops_for(graph, outputs, {node for node in stored if stages[node] < stage})
        used = {access.node for loop in loops for access in loop.accesses} & stored
        passes.insert(0, Pass(shape, tuple(outputs), loops, tuple(used - needed_later)))
        needed_later |= used
    functions = tuple((operation.function, operation.dtype) for operation in graph.operations)
    return Plan(graph, tuple(passes), hash((functions, graph.operands)))


def _cost(operation: Operation, operand_costs: list[float]) -> float:
    """Estimate the cost, in additions, of one cell of an array operation and of its operands."""
    function = operation.function
    if function is NodeKind.PIECES:
        return _COSTS[function] + max(operand_costs)
    if isinstance(function, np.ufunc):
        return (_SLOW_UFUNC_COST if operation.is_slow else 1) + sum(operand_costs)
    return _COSTS[function] + sum(operand_costs)


def _barriers(graph: Graph) -> tuple[set[int], list[int]]:
    """Choose which of a step function's intermediate arrays must be stored before they are read.

    Return their indices in `graph`, and a weight for each operation: how many copies of its code
    will be compiled. If `v` is not stored, then `v[1:] + v[:-1]` needs two copies of `v`'s code.
    """
    costs: list[float] = []
    for operation, operands in zip(graph.operations, graph.operands, strict=True):
        costs.append(min(_cost(operation, [costs[operand] for operand in operands]), 1e6))

    readings: list[_Paths] = [{} for _ in costs]
    barriers, weights = set(), [0] * len(costs)
    for node in reversed(range(len(costs))):
        operation, paths = graph.operations[node], readings[node]
        if operation.function is NodeKind.INPUT:
            barriers.discard(node)
            continue
        size = math.prod(operation.shape)
        if node in graph.outputs:
            paths[operation.shape,] = size
        if (sum(paths.values()) / size - 1) * costs[node] > _MOST_REPEATED_COST:
            barriers.add(node)
        if node in barriers:
            paths = {(operation.shape,): size}
        weights[node] = max(len(paths), 1)
        if operation.function is NodeKind.GATHER:
            barriers.add(graph.operands[node][0])
        is_padded = len(operation.regions) > 1 and not operation.reads[-1].cells.axes
        if is_padded and len(paths) > 2:
            # A kernel loads the padding's value. If the array inside the padding is stored, that
            # is loaded too, so the loops at the edges have the same formula and share one kernel.
            barriers.update(graph.operands[node])
        for operand, path, cells in _paths_to_operands(graph, node, paths):
            readings[operand][path] = cells
    return barriers, weights


def _paths_to_operands(
    graph: Graph, node: int, paths: _Paths
) -> Iterator[tuple[int, _Path, float]]:
    """Given the ways in which an operation's result is read, yield how its arguments are read.

    A way, or *path*, is a sequence of shifts and slices. Each item is `(argument, path, count)`,
    where `path` is one of `paths` followed by the operation's own shift or slice, and `count` is
    how many of the argument's cells are read in that way.
    """
    operation = graph.operations[node]
    regions = operation.regions or [whole(operation.shape)] * len(operation.reads)
    for operand, read, region in zip(graph.operands[node], operation.reads, regions, strict=True):
        all_of_operand = whole(graph.operations[operand].shape)
        edge = () if read.cells == region == all_of_operand else (read.cells, region)
        for path, cells in paths.items():
            share = cells * region.size / math.prod(operation.shape)
            # A path that reads few cells is dropped, since each `roll` would double the paths.
            if share * 16 >= all_of_operand.size:
                yield operand, path + edge, share


def _stages(graph: Graph, barriers: set[int], weights: list[int]) -> list[int]:
    """Return a stage number for each of a step function's array operations. Stage 0 runs first.

    A new stage starts at an operation that reads one of the present stage's `barriers` (arrays that
    must first be stored in memory), or once the stage has too much code. `weights` estimates the
    amount of code for each operation.
    """
    stages: list[int] = []
    stage = weight = 0
    for node, operands in enumerate(graph.operands):
        waits = any(operand in barriers and stages[operand] == stage for operand in operands)
        if waits or weight > _MOST_IN_STAGE:
            stage, weight = stage + 1, 0
        weight += weights[node]
        stages.append(stage)
    return stages


def _stored(graph: Graph, barriers: set[int], stages: list[int]) -> set[int]:
    """Return the indices of a step function's arrays to store in memory, instead of recomputing.

    They are the function's results, the arrays already chosen (`barriers`), and any costly array
    that is made in one stage of the computation and read in a later one. `stages` gives the stage
    of each array operation.
    """
    carried = {
        operand
        for node, operands in enumerate(graph.operands)
        for operand in operands
        if stages[operand] < stages[node]
    }
    stored = barriers | set(graph.outputs)
    costs: list[float] = []
    for node, operands in enumerate(graph.operands):
        costs.append(
            _cost(graph.operations[node], [0 if o in stored else costs[o] for o in operands])
        )
        if node in carried and costs[node] > _MOST_CARRIED_COST:
            stored.add(node)
    return stored
