"""Finds the objects in a cluster that touches an edge, a seam or a masked cell.

Such a cluster may not run as it would on the plane, so it is judged by its cells on the grid
in each of a run of generations. Most runs, once unfolded, show an ordinary cycle of the plane.
The others need their grid, as this line does, which goes right round a narrow torus:

    │....│
    │OOOO│     Such a cycle is split into objects with the grid's own neighbours.
    │....│     It may also be a ship, if it travels along a torus or a tube.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lifescope.engine.analysis import shapes
from lifescope.engine.analysis.cycles import Cycle
from lifescope.engine.analysis.ground import Ground
from lifescope.engine.analysis.law import Law
from lifescope.engine.analysis.points import Points
from lifescope.engine.analysis.separation import Placed, separate
from lifescope.engine.system.memory import Budget


def objects_at_rim(
    law: Law, ground: Ground, generations: Sequence[Points], budget: Budget
) -> list[Placed] | None:
    """Return the cluster's objects, or None if it does not repeat within those generations."""
    if cycle := _cycle_on_plane(law, ground, generations):
        return separate(cycle)
    if not (cycle := _cycle_on_grid(law, ground, generations, budget)):
        return None
    objects = []
    for part, place in separate(cycle, ground):
        if not (ground.is_joined and ground.is_at_rim(np.concatenate(part.phases) + place).any()):
            objects.append((part, place))
            continue
        # Alone, a part may have a shorter period than the cluster, or no need of the grid.
        own = [np.sort(ground.folded(part.at(time) + place)) for time in range(len(generations))]
        if alone := _cycle_on_plane(law, ground, own):
            objects += separate(alone)
        elif alone := _cycle_on_grid(law, ground, own, budget):
            objects.append((_in_one_piece(alone, ground, budget), 0))
        else:
            return None
    return objects


def _cycle_on_plane(law: Law, ground: Ground, generations: Sequence[Points]) -> Cycle | None:
    cycle = Cycle.closing(law, ground.unfolded(generations, generations[0][0]))
    if not (cycle and cycle.runs_in(law)):
        return None
    # A ship that has run freely for a period may yet meet an edge, or a twist that changes it.
    times = range(cycle.period, len(generations)) if cycle.move else ()
    is_free = all(
        np.array_equal(np.sort(ground.folded(cycle.at(t))), generations[t]) for t in times
    )
    return cycle if is_free else None


def _cycle_on_grid(
    law: Law, ground: Ground, generations: Sequence[Points], budget: Budget
) -> Cycle | None:
    """Return the first recurrence, with its phases as they lie on the grid."""
    first, topology = generations[0], ground.topology
    may_move = shapes.allows_moves(topology)
    for period, cells in enumerate(generations[1:], 1):
        if np.array_equal(cells, first):
            return Cycle(law, tuple(generations[:period]))
        if may_move and len(cells) == len(first):
            before, after = _shape(first, ground, budget), _shape(cells, ground, budget)
            if before.data == after.data:
                move = shapes.displacement(before, after, topology)
                if max(map(abs, move)) <= period and not shapes.is_half_lap(move, topology):
                    return Cycle(law, tuple(generations[:period]), ground.point(*move))
                # Waves have met round the torus, so this is an oscillator.
                may_move = False
    return None


def _in_one_piece(cycle: Cycle, ground: Ground, budget: Budget) -> Cycle:
    """Unfold a cycle that needs its grid, in the same way in whichever generation it was seen."""
    if not cycle.move:
        seed = min(cells[0] for cells in cycle.phases)
        return replace(cycle, phases=tuple(ground.unfolded(cycle.phases, seed)))
    # A ship has no fixed place, so each phase is unfolded from a cell that its shape picks out.
    phases = []
    for cells in cycle.phases:
        shape = _shape(cells, ground, budget)
        x, y = shape.anchors[0].tolist()
        anchor = ground.point(shape.corner[0] - ground.x + x, shape.corner[1] - ground.y + y)
        phases.append(ground.unfolded([np.sort(ground.folded(cells - anchor))], 0)[0] + anchor)
    return replace(cycle, phases=tuple(phases))


def _shape(cells: Points, ground: Ground, budget: Budget) -> shapes.Shape:
    return shapes.shape_of(ground.blocks(cells, budget), ground.topology, budget)
