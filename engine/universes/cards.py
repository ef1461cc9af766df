"""The way to the graphics card. wgpu is loaded only once one of these is called."""

from lifescope.engine.cells import bits
from lifescope.engine.cells.quadtree import Cells
from lifescope.engine.errors import Advice, GpuError
from lifescope.engine.rules import Rule
from lifescope.engine.space.topology import Topology
from lifescope.engine.support.memory import Budget
from lifescope.engine.universes.protocol import Universe


def make_board(
    cells: Cells, rule: Rule, topology: Topology, generation: int, budget: Budget
) -> Universe:
    from lifescope.engine.universes import gpu

    width, height = topology.width, topology.height
    size = 2 * 8 * rule.planes * height * bits.words_for(width)
    budget.check(size, f"a {width}×{height} board on the GPU", Advice.USE_AUTO)
    blocks = cells.blocks(budget, Advice.USE_PLANE)
    card = gpu.open_card()
    gpu.check_driver(card, rule, topology)
    return gpu.GpuBoard(card, blocks, rule, topology, generation)


def has_sound_card(rule: Rule, topology: Topology) -> bool:
    from lifescope.engine.universes import gpu

    try:
        card = gpu.open_card()
    except GpuError:
        return False
    if card.is_hardware:
        gpu.check_driver(card, rule, topology)
    return card.is_hardware
