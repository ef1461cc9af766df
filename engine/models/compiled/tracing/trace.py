"""Keeps track of the arrays in one traced call of a step function, and computes them on demand.

Nothing that a trace does writes to an array of the model's state. It can therefore be abandoned at
any point, and the step run again in numpy.
"""

import math
import time
import weakref
from collections.abc import Callable, Collection, Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.models import parts
from lifescope.engine.models.compiled import user_code
from lifescope.engine.models.compiled.planning.graph import (
    COMPILED_DTYPES,
    CannotTrace,
    Graph,
    Node,
    flatten,
)
from lifescope.engine.models.compiled.planning.index_map import IndexMap, whole
from lifescope.engine.models.compiled.planning.plan import Plan, plan_for
from lifescope.engine.models.compiled.planning.protocol import BackEnd
from lifescope.engine.models.compiled.tracing.guards import Guards
from lifescope.engine.models.compiled.tracing.operations import Operand
from lifescope.engine.models.compiled.tracing.storage import SMALL_CELLS, Storage
from lifescope.engine.models.compiled.tracing.tables import TableMaker

# Planning is slow, so a step with too many plans, or too large a graph for its grid, is not traced.
_MOST_PLANS, _FREE_NODES, _CELLS_PER_NODE = 24, 4000, 32
# A step that loops over cells or rows is recognised by how many small operations it does.
_FREE_SMALL_OPERATIONS, _SMALL_OPERATIONS_PER_LARGE = 48, 2


def can_trace(array: Any) -> bool:
    """Return whether a value is a plain numpy array, with cells of a dtype that can be compiled."""
    is_plain = type(array) is np.ndarray and array.dtype in COMPILED_DTYPES
    return is_plain and array.size > 0 and array.ndim > 0


class Trace:
    """The compiler's record of the array operations in one call of a user's step function."""

    def __init__(
        self,
        back_end: BackEnd,
        array_type: Callable[[Storage, IndexMap], Any],
        fixed_ids: Collection[int],
        tables: TableMaker,
    ) -> None:
        """Start recording the array operations in one call of a step function, to compile them.

        `fixed_ids` has the ids of arrays outside the model's state, which the function must not
        write to. A view is listed by the id of its base array.
        """
        self.back_end, self._array_type, self._fixed_ids = back_end, array_type, fixed_ids
        self.tables = tables
        self._storages: list[weakref.ref[Storage]] = []
        self._state_owners: set[int] = set()
        self._small_operations = 0.0
        self.plans: list[Plan] = []
        """The compiled loops that have run so far in one call of a step function.

        There is one `Plan` for each batch of array operations that were computed together.
        """
        self.last_inputs: list[NDArray[Any] | None] = []
        """The arrays that went into the most recent run of a step function's compiled operations.

        The operations form a graph, and the list has an item for each node: an array for an input
        node, and None for a node that the run had to compute.
        """
        self.guards = Guards()
        self.has_large_temporaries = False
        self.seconds_in_plans = 0.0
        self.on_numpy: Callable[[str, float], None] = lambda name, seconds: None
        """A callback for when the compiler leaves an operation on a large array to numpy.

        It is given the operation's name, and the seconds that numpy took.
        """
        self.failure: BaseException | None = None
        """The error that stopped the compiling of a step function, in case user code catches it."""

    def fail(self, error: BaseException) -> NoReturn:
        """Abandon compiling a step function, by raising `error`.

        The error is also stored, so that compiling fails even if the user's code catches it.
        """
        self.failure = self.failure or error
        try:
            raise error
        finally:
            del error  # A cycle through the traceback would keep the step's arrays alive.

    # Making traced arrays.

    def wrap(self, array: Any, is_in_state: bool = False, is_fixed: bool = False) -> Any:
        """Wrap a numpy `array` in a stand-in that records operations on it for the compiler.

        If `array` is not an array that the compiler can handle, it is returned as it is.
        """
        if not can_trace(array):
            return array
        owner = id(parts.memory_owner(array))
        if is_in_state:
            self._state_owners.add(owner)
        elif owner in self._state_owners:
            # The array shares the state's memory, so a repeated plan would confuse the two.
            self.guards.are_complete = False
        is_fixed |= not is_in_state and owner in self._fixed_ids
        storage = Storage.of(self, array, is_in_state, is_fixed)
        self.has_large_temporaries |= storage.original is None and storage.size >= SMALL_CELLS
        self._storages.append(weakref.ref(storage))
        return self._array_type(storage, whole(array.shape))

    def new_array(self, result: Operand) -> Any:
        """Return a traced array for the result of an operation just added to the traced graph."""
        self.back_end.check(result.node.operation)
        storage = Storage(self, result.node)
        self._storages.append(weakref.ref(storage))
        if storage.size >= SMALL_CELLS:
            self.count_large_operation()
        return self._array_type(storage, result.cells)

    def count_small_operation(self, is_on_large_array: bool) -> None:
        """Note that a step function has done an operation that touches only a few cells.

        After too many such operations, as in a loop over cells, give up compiling the function.
        """
        self._small_operations += 1 if is_on_large_array else 1 / 64
        if self._small_operations > _FREE_SMALL_OPERATIONS:
            self.fail(
                CannotTrace(f"{user_code.running_line()} works on a few cells or rows at a time")
            )

    def count_large_operation(self) -> None:
        """Note that a step function has done an operation on a large array.

        The compiler gives up on a function that does too many small operations, which touch only a
        few cells each. Every large operation allows it a few more small ones.
        """
        self._small_operations -= _SMALL_OPERATIONS_PER_LARGE

    # Computing pending arrays.

    def compute(self, nodes: Sequence[Node]) -> None:
        """Compute together all of the graph nodes `nodes` that do not yet have their values."""
        if pending := [node for node in nodes if node.array is None]:
            started = time.perf_counter()
            graph, in_order = flatten(pending)
            self.last_inputs = [node.array for node in in_order]
            try:
                self._check_planning_is_quick(graph)
                plan = plan_for(graph)
                results = self.back_end.run(plan, self.last_inputs)
            except CannotTrace as error:
                self.fail(error)
            for node, result in zip(pending, results, strict=True):
                node.set_result(result)
            self.plans.append(plan)
            self.seconds_in_plans += time.perf_counter() - started

    def _check_planning_is_quick(self, graph: Graph) -> None:
        cells = max(math.prod(graph.operations[node].shape) for node in graph.outputs)
        if len(graph.operations) > _FREE_NODES + cells // _CELLS_PER_NODE:
            raise CannotTrace("it does too many operations for the size of its arrays")
        if len(set(self.plans)) > _MOST_PLANS:
            raise CannotTrace("its arrays keep changing their sizes")

    def compute_pending(self) -> None:
        """Compute every traced array that the step function still holds.

        This is done whenever numpy makes or reads a large array. Otherwise the graph of uncomputed
        operations would keep all such arrays alive until the function returned.
        """
        self._storages = [reference for reference in self._storages if reference()]
        storages = filter(None, (reference() for reference in self._storages))
        self.compute([storage.node for storage in storages if storage.node])
        self.last_inputs = []

    def close(self) -> None:
        """Release all the traced arrays' memory, in case the user's code keeps one of them."""
        for reference in self._storages:
            if storage := reference():
                storage.node = storage.exposed = storage.original = None
        self.failure, self.last_inputs = None, []
