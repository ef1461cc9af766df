"""The GPU engine's entry points.

Every world imports this module. The rest of the package is imported only when an entry point needs
it. The GPU is driven from a separate process, which likewise starts only when it is needed.
"""

from typing import Any, NamedTuple

from lifescope.engine.algorithms.universe import Universe
from lifescope.engine.grid import bits
from lifescope.engine.grid.cells import Cells
from lifescope.engine.grid.topology import Topology
from lifescope.engine.rules import Rule
from lifescope.engine.rules.larger_than_life import LargerThanLife
from lifescope.engine.system.errors import Advice, GpuError
from lifescope.engine.system.memory import Budget

_LONGEST_OUTLINE = 8192
"""The GPU's limit on the size of a Larger than Life neighbourhood's outline.

That size is the number of cells that enter or leave the neighbourhood as it moves down one row.
"""


class Adapter(NamedTuple):
    """A device that wgpu can run shaders on: a real GPU, or a software driver."""

    name: str
    is_hardware: bool


def adapter() -> Adapter:
    """Return the graphics adapter that the GPU engine uses; raise `GpuError` if there is none."""
    return Adapter(*_call_child("describe_adapter"))


def unsupported_feature(rule: Rule) -> str:
    """Name the feature of the rule that the GPU cannot step, or return "" if there is none."""
    if not isinstance(rule, LargerThanLife):
        return ""
    from lifescope.engine.algorithms.larger_than_life.summation import outline_size

    if rule.neighbourhood.is_triangular:
        return "triangular neighbourhoods"
    if rule.neighbourhood.state_weights:
        return "rules that give states weights"
    if outline_size(rule) > _LONGEST_OUTLINE:
        return "so large and uneven a neighbourhood"
    return ""


def make_board(
    cells: Cells, rule: Rule, topology: Topology, generation: int, budget: Budget
) -> Universe:
    """Put cells in a new finite grid on the GPU.

    The grid's two GPU buffers count against `budget`, the world's memory limit.
    """
    from lifescope.engine.algorithms.gpu.guarded import GuardedBoard

    width, height = topology.width, topology.height
    planes = rule.planes + (topology.mask is not None)
    size = 2 * 8 * planes * height * bits.words_for(width)
    budget.check(size, f"a {width}×{height} board on the GPU", Advice.USE_AUTO)
    return GuardedBoard(cells.blocks(budget, Advice.USE_PLANE), rule, topology, generation)


def gpu_passes_self_check(rule: Rule, topology: Topology) -> bool:
    """Return whether there is a hardware GPU that steps this rule and kind of grid correctly.

    With only a software adapter, or none, the answer is False. A hardware GPU that fails the check
    raises `GpuError`, so that the user can be told.
    """
    try:
        is_hardware = adapter().is_hardware
    except GpuError:
        return False
    if is_hardware:
        _call_child("self_check", rule, topology)
    return is_hardware


def _call_child(function: str, *arguments: object) -> Any:
    from lifescope.engine.algorithms.gpu.process import stepping_process

    return stepping_process().call(function, *arguments)
