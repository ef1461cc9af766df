"""Finds what a pattern settles into, by stepping it until a generation comes round again."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from lifescope.engine.cells import bits
from lifescope.engine.cells.algebra import Turn
from lifescope.engine.cells.bits import States
from lifescope.engine.cells.blocks import Blocks
from lifescope.engine.cells.quadtree import Cells
from lifescope.engine.errors import LimitError
from lifescope.engine.formats import apgcode
from lifescope.engine.pattern import Pattern
from lifescope.engine.rules import Rule
from lifescope.engine.rules.table import SQUARES
from lifescope.engine.space.geometry import Rect
from lifescope.engine.space.topology import Surface, Topology
from lifescope.engine.support.memory import Budget
from lifescope.engine.universes import auto
from lifescope.engine.universes.protocol import Stop

MAX_GENERATIONS = 10_000
_BLOCKS_PER_GENERATION = 400  # Large patterns get as much work, and so fewer generations.
_MAX_CODED_CELLS = 1 << 26  # The area of an object's phases together.
_MAX_ROLLED_BLOCKS = 16

_TURNS: list[Turn] = [
    lambda cells, quarters=quarters, mirror=mirror: np.rot90(cells, quarters)[:, ::mirror]  # type: ignore[misc]
    for quarters in range(4)
    for mirror in (1, -1)
]


@dataclass(frozen=True)
class Identity:
    kind: str
    """One of: still life, oscillator, spaceship, dies, unknown."""
    period: int | None = None
    displacement: tuple[int, int] | None = None
    """In a period."""
    apgcode: str | None = None
    settles_at: int | None = None
    """The first generation of the cycle, or the first with no cells."""

    def __str__(self) -> str:
        if self.kind == "unknown":
            return "unknown · no generation came round again within the bound"
        if self.kind == "dies":
            return f"dies at generation {self.settles_at:,}"
        parts = [
            self.kind,
            self.kind != "still life" and f"period {self.period:,}",
            self.kind == "spaceship" and f"moves {self.displacement}",
            self.apgcode,
            f"from generation {self.settles_at:,}",
        ]
        return " · ".join(part for part in parts if part)


@dataclass(frozen=True)
class _Shape:
    """Cells in a form that is the same wherever they are, and where they are."""

    data: bytes
    x: int
    y: int


def identify(pattern: Pattern, budget: Budget, limit: int, stop: Stop = lambda: False) -> Identity:
    factory = auto.UniverseFactory(pattern.rule, pattern.topology, budget)
    cells, start = pattern.cells, pattern.generation
    work = limit * _BLOCKS_PER_GENERATION
    if cells.block_count > work // 8:
        return Identity("unknown")
    seen: dict[bytes, int] = {}
    try:
        first = cells.blocks(factory.budget)
        for generation, now in enumerate(islice(_history(factory, first, start), limit + 1), start):
            if not now.block_count:
                return Identity("dies", settles_at=generation)
            if (work := work - now.block_count) < 0 or stop():
                break
            shape, circuit = (
                _shape_of(now, factory.topology),
                factory.rule.circuit_on(factory.topology),
            )
            parity = bytes(
                [circuit.alternates and generation % 2, circuit.staggers and shape.y % 2]
            )
            earlier = seen.setdefault(_digest(parity + shape.data), generation)
            if earlier < generation and (found := _confirmed(factory, now, generation, earlier)):
                return found
    except LimitError:
        pass
    return Identity("unknown")


def _digest(data: bytes) -> bytes:
    return hashlib.blake2b(data, digest_size=16).digest()


def _history(factory: auto.UniverseFactory, cells: Cells, generation: int) -> Iterator[Blocks]:
    # Every generation is looked at, so HashLife has nothing to offer.
    chooser = auto.AutoChooser(factory, factory.make("numpy", cells, generation))
    while True:
        yield chooser.lead.universe.snapshot().blocks(factory.budget).unpacked(factory.budget)
        generation += 1
        while chooser.lead.universe.generation < generation:
            chooser.advance(auto.Request(generation, lambda: False))


def _shape_of(cells: Blocks, topology: Topology) -> _Shape:
    """Moving a pattern changes nothing along an endless side, or round a plain torus."""
    assert cells.bounds
    x, y, _, _ = topology.span(cells.bounds)
    grid = topology.rect
    if (
        topology.surface is Surface.TORUS
        and not topology.is_twisted
        and cells.block_count <= _MAX_ROLLED_BLOCKS
    ):
        return _rolled(cells, topology)
    cells = cells if grid else cells.aligned(x, y)
    order = np.lexsort(cells.keys.T)
    keys = cells.keys[order] + ((cells.x - x) // 64, (cells.y - y) // 64)
    return _Shape(keys.tobytes() + cells.words[:, order].tobytes(), x, y)


def _rolled(cells: Blocks, topology: Topology) -> _Shape:
    """Of a few cells on a torus, seen from the end of the widest gap along each side."""
    states = bits.unpack(cells.words[..., None])
    block, row, column = np.nonzero(states)
    places, corner = [], []
    for axis, (offset, side) in enumerate(((column, topology.width), (row, topology.height))):
        along = 64 * cells.keys[block, axis] + offset
        taken = np.unique(along)
        first = taken[np.diff(taken, prepend=taken[-1] - side).argmax() if side else 0]
        places.append((along - first) % side if side else along - first)
        corner.append((cells.x, cells.y)[axis] + int(first))
    table = np.column_stack([*places, states[block, row, column]])
    return _Shape(table[np.lexsort(places)].tobytes(), *corner)


def _confirmed(
    factory: auto.UniverseFactory, cells: Blocks, generation: int, earlier: int
) -> Identity | None:
    """Runs one more period, and compares the cells themselves."""
    period, topology = generation - earlier, factory.topology
    later = next(islice(_history(factory, cells, generation), period, None))
    if not later.block_count:
        return None
    before, after = _shape_of(cells, topology), _shape_of(later, topology)
    if before.data != after.data:
        return None
    dx, dy = (
        _shortest(after.x - before.x, topology.width),
        _shortest(after.y - before.y, topology.height),
    )
    kind = "spaceship" if dx or dy else "oscillator" if period > 1 else "still life"
    prefix = {"spaceship": f"xq{period}", "oscillator": f"xp{period}"}.get(
        kind, f"xs{cells.population}"
    )
    code = _least_code(factory, cells, generation, period, bool(dx or dy))
    return Identity(kind, period, (dx, dy), code and f"{prefix}_{code}", earlier)


def _shortest(distance: int, side: int) -> int:
    return (distance + side // 2) % side - side // 2 if side else distance


def _least_code(
    factory: auto.UniverseFactory, cells: Blocks, generation: int, period: int, moves: bool
) -> str | None:
    """Over all phases and orientations. A code stands for two-state cells on the plane, so an
    object that depends on its grid has none."""
    assert cells.bounds
    if (
        factory.rule.states > 2
        or factory.topology.offset_rows is not None
        or period * cells.bounds.width * cells.bounds.height > _MAX_CODED_CELLS
    ):
        return None
    if not factory.topology.is_open:
        # Across the seam of a torus it is in pieces; a later period may bring it clear.
        count = 64 if moves else 1
        cells = min(
            islice(_history(factory, cells, generation), 0, count * period, period), key=_extent
        )
    plane = replace(factory, topology=Topology())
    phases = [_cropped(phase) for phase in islice(_history(plane, cells, generation), period + 1)]
    if not np.array_equal(phases[0], phases.pop()):
        return None
    # The stored picture of an alternating rule means something else in odd generations.
    phases = phases[generation % 2 :: 2] if factory.rule.circuit.alternates else phases
    turns = [turn for turn in _TURNS if _keeps_rule(turn, factory.rule)]
    codes = (apgcode.encode(turn(phase)) for phase in phases for turn in turns)
    return min(codes, key=lambda code: (len(code), code))


def _extent(cells: Blocks) -> int:
    return sum(cells.bounds[2:]) if cells.bounds else 0


def _cropped(cells: Blocks) -> States:
    bounds = cells.bounds or Rect(0, 0, 1, 1)
    return bits.unpack(cells.dense(bounds), bounds.width)


def _keeps_rule(turn: Turn, rule: Rule) -> bool:
    return all(
        np.array_equal(rule.circuit.apply(SQUARES, odd), rule.circuit.apply(turn(SQUARES), odd))
        for odd in (False, True)
    )
