"""The way to the graphics card. Its process is started only once one of these is called."""

from typing import NamedTuple

from lifescope.engine.algorithms.gpu import GuardedBoard, stepping_process
from lifescope.engine.algorithms.larger_than_life.summation import outline_size
from lifescope.engine.algorithms.universe import Universe
from lifescope.engine.grid import bits
from lifescope.engine.grid.cells import Cells
from lifescope.engine.grid.topology import Topology
from lifescope.engine.rules import Rule
from lifescope.engine.rules.larger_than_life import LargerThanLife
from lifescope.engine.system.errors import Advice, GpuError
from lifescope.engine.system.memory import Budget

_LONGEST_OUTLINE = 8192


class Adapter(NamedTuple):
    name: str
    is_hardware: bool


def adapter() -> Adapter:
    """The one that boards step on."""
    return Adapter(*stepping_process().call("describe_adapter"))


def unsupported_feature(rule: Rule) -> str:
    """What there is about the rule that the card cannot do, if anything."""
    if not isinstance(rule, LargerThanLife):
        return ""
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
    width, height = topology.width, topology.height
    planes = rule.planes + (topology.mask is not None)
    size = 2 * 8 * planes * height * bits.words_for(width)
    budget.check(size, f"a {width}×{height} board on the GPU", Advice.USE_AUTO)
    return GuardedBoard(cells.blocks(budget, Advice.USE_PLANE), rule, topology, generation)


def gpu_passes_self_check(rule: Rule, topology: Topology) -> bool:
    try:
        is_hardware = adapter().is_hardware
    except GpuError:
        return False
    if is_hardware:
        stepping_process().call("self_check", rule, topology)
    return is_hardware
