"""A generation in a form that is the same wherever it has moved to.

Moving changes nothing along an endless side, or round a torus with no mask. On any other grid it
matters where the cells are, so their place is part of the form. So is which way up their
triangles are, if the rule has those.
"""

import itertools
from dataclasses import dataclass, field

import numpy as np

from lifescope.engine.analysis.torus import Torus
from lifescope.engine.grid import algebra
from lifescope.engine.grid.bits import Integers
from lifescope.engine.grid.blocks import SIDE, Blocks
from lifescope.engine.grid.orientations import TRANSPOSE
from lifescope.engine.grid.topology import Surface, Topology
from lifescope.engine.system.memory import Budget


@dataclass(frozen=True)
class Shape:
    data: bytes
    corner: tuple[int, int] = (0, 0)
    anchors: Integers = field(default_factory=lambda: np.zeros((1, 2), np.int64))
    """From `corner`, the x and y of each place from which the cells look as `data` says."""


def shape_of(
    cells: Blocks, topology: Topology, budget: Budget, has_triangles: bool = False
) -> Shape:
    if cells.bounds is None:
        return Shape(b"")
    frame = topology.span(cells.bounds)
    corner = frame.x, frame.y
    # Along an odd side, two triangles that are the same way up meet at the seam.
    has_seam = has_triangles and (topology.width % 2 or topology.height % 2)
    if topology.surface is not Surface.TORUS or topology.mask or has_seam:
        cells = cells.aligned(*corner)
        order = np.lexsort(cells.keys.T)
        keys = cells.keys[order] + ((cells.x - frame.x) // SIDE, (cells.y - frame.y) // SIDE)
        way_up = bytes([sum(corner) % 2 * has_triangles])
        return Shape(way_up + keys.tobytes() + cells.words[:, order].tobytes(), corner)

    if topology.shift_y:
        # Rows must close on themselves, so a shift along y is turned into one along x.
        cells, frame = algebra.turned(cells, frame, TRANSPOSE)
        torus = Torus(frame.width, frame.height, topology.shift_y, False)
    else:
        # A tube passes for a torus so long that the cells' two ends cannot be mistaken.
        width = topology.width or 2 * frame.width + 1
        height = topology.height or 2 * frame.height + 1
        torus = Torus(
            width, height, topology.shift_x, topology.offset_rows is not None, has_triangles
        )
    data, anchors = torus.anchored(cells.rebased(frame.x, frame.y), budget)
    return Shape(data, corner, anchors[:, ::-1] if topology.shift_y else anchors)


def displacement(before: Shape, after: Shape, topology: Topology) -> tuple[int, int]:
    """The shortest move that takes one to the other. They have the same data."""
    corner_move = [
        later - earlier for earlier, later in zip(before.corner, after.corner, strict=True)
    ]
    moves = after.anchors - before.anchors[0] + corner_move
    if topology.shift_y:
        dy, dx = _shortest(moves[:, ::-1], topology.height, topology.width, topology.shift_y)
        return dx, dy
    return _shortest(moves, topology.width, topology.height, topology.shift_x)


def allows_moves(topology: Topology) -> bool:
    """Return whether there is any direction in which cells can move and keep their future."""
    return not topology.rect or (topology.surface is Surface.TORUS and not topology.mask)


def is_half_lap(move: tuple[int, int], topology: Topology) -> bool:
    """Return whether the move leads to where waves that spread both ways round a torus meet."""
    sides = topology.width, topology.height
    return any(move) and all(
        2 * abs(one) in (0, side) for one, side in zip(move, sides, strict=True)
    )


def _shortest(moves: Integers, width: int, height: int, shift: int) -> tuple[int, int]:
    """Of these moves, and all that differ from one by whole laps of the torus."""
    dx, dy = moves.T
    best = (np.inf, 0, 0)
    for laps in itertools.count():
        for signed_laps in laps, -laps:
            # Going a lap further down comes to the same as going `shift` further right.
            lapped_x = dx - signed_laps * shift
            lapped_y = dy + signed_laps * height
            if width:
                lapped_x = ((lapped_x + width // 2) % width) - width // 2
            lengths = np.hypot(lapped_x, lapped_y)
            least = np.lexsort((lapped_y, lapped_x, lengths))[0]
            best = min(best, (lengths[least], int(lapped_x[least]), int(lapped_y[least])))
        if not height or laps * height >= best[0]:
            break
    return best[1:]
