"""The interface of a *back end*, which runs a model's traced array operations on a CPU or GPU.

Its default methods suit arrays in main memory.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from numpy.typing import NDArray

from lifescope.engine.models.compiled.planning.graph import Operation
from lifescope.engine.models.compiled.planning.index_map import IndexMap
from lifescope.engine.models.compiled.planning.plan import Plan


class BackEnd(Protocol):
    """The part of the compiler that runs a model's traced array operations on a CPU or on a GPU."""

    device: str = "cpu"

    def check(self, operation: Operation) -> None:
        """Raise `Unsupported` if this back end (the CPU's or the GPU's) cannot run an operation."""
        return

    def run(self, plan: Plan, inputs: Sequence[Any]) -> list[NDArray[Any]]:
        """Run the compiled passes in `plan`, and return the output arrays of its graph.

        `inputs` has an item for each node of the graph: an input's array, or else None.
        """

    def read(self, array: NDArray[Any], cells: IndexMap) -> NDArray[Any]:
        """Return the values of the view `cells` of an array, which may be on the GPU.

        Callers must not change them.
        """
        return cells.view_of(array)

    def reduce(self, name: str, values: Sequence[Any], options: Mapping[str, Any]) -> Any:
        """Reduce a whole array to one number, if the function called `name` is `max` or the like.

        `values` and `options` are the arguments of the user's call, starting with the array. Return
        None if this back end (the CPU's or the GPU's) does not handle that call.
        """
        return None
