"""Finds what a pattern settles into, by stepping it until a generation comes round again.

Each generation is put in a form that is the same wherever it has moved to, and only a hash of that
is kept. The first hash to recur gives the cycle:

    generation   0   1   2   3   4   5
    hash         a   b   c   d   e   c      It settles at 2, with period 3.

One more period is then run, to compare the cells themselves and to see how far they move.

With a B0 rule on a finite board, the answer is about the true cells. Elsewhere those are endless,
and it is about the picture; see `rules/binary.py`.
"""

import hashlib
from dataclasses import dataclass, replace
from itertools import islice

from lifescope.engine.analysis.codes import code_of
from lifescope.engine.analysis.history import history
from lifescope.engine.analysis.shapes import Shape, displacement, shape_of
from lifescope.engine.cells import algebra
from lifescope.engine.cells.blocks import Blocks
from lifescope.engine.errors import LimitError
from lifescope.engine.pattern import Pattern
from lifescope.engine.space.topology import Surface
from lifescope.engine.support.memory import Budget
from lifescope.engine.universes.auto import UniverseFactory
from lifescope.engine.universes.protocol import Stop

MAX_GENERATIONS = 10_000
_BLOCKS_PER_GENERATION = 400  # Large patterns get as much work, and so fewer generations.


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


def identify(pattern: Pattern, budget: Budget, limit: int, stop: Stop = lambda: False) -> Identity:
    """Looks at `limit` generations after the pattern's own."""
    factory = UniverseFactory(pattern.rule, pattern.topology, budget)
    work = limit * _BLOCKS_PER_GENERATION
    if pattern.cells.block_count > work // 8:
        return Identity("unknown")
    can_die = not (pattern.rule.has_b0 and pattern.topology.rect)
    keeps_parity = _depends_on_parity(factory)
    first_seen: dict[bytes, int] = {}
    try:
        generations = history(factory, pattern.cells.blocks(budget), pattern.generation)
        for generation, cells in enumerate(islice(generations, limit + 1), pattern.generation):
            if can_die and not cells.block_count:
                return Identity("dies", settles_at=generation)
            work -= cells.block_count
            if work < 0 or stop():
                break
            parity = bytes([keeps_parity and generation % 2])
            digest = _digest(parity + _shape(factory, cells, generation).data)
            earlier = first_seen.setdefault(digest, generation)
            if earlier < generation and (found := _confirmed(factory, cells, generation, earlier)):
                return found
    except LimitError:
        pass
    return Identity("unknown")


def _depends_on_parity(factory: UniverseFactory) -> bool:
    """Whether equal cells may have different futures in odd and even generations."""
    rule = factory.rule
    topology = factory.topology
    if topology.rect is None:
        return rule.circuit.alternates
    # Outside Golly's `:P` the background blinks.
    return rule.alternates and topology.surface is Surface.PLANE and not topology.truly_dead


def _digest(data: bytes) -> bytes:
    return hashlib.blake2b(data, digest_size=16).digest()


def _shape(factory: UniverseFactory, picture: Blocks, generation: int) -> Shape:
    board = factory.topology.rect
    budget = factory.budget
    if not (board and factory.rule.has_b0):
        return shape_of(picture, factory.topology, budget)
    # True cells are described by the live ones or by the dead, whichever are fewer.
    area = board.width * board.height
    picture_shows_dead = factory.rule.is_inverted(generation)
    alive = area - picture.population if picture_shows_dead else picture.population
    by_the_dead = 2 * alive > area
    cells = picture
    if by_the_dead != picture_shows_dead:
        cells = algebra.inverted(picture, board).blocks(budget).unpacked(budget)
    shape = shape_of(cells, factory.topology, budget)
    return replace(shape, data=bytes([by_the_dead]) + shape.data)


def _confirmed(
    factory: UniverseFactory, cells: Blocks, generation: int, earlier: int
) -> Identity | None:
    """Runs one more period, and compares the cells themselves."""
    period = generation - earlier
    later = next(islice(history(factory, cells, generation), period, None))
    before = _shape(factory, cells, generation)
    after = _shape(factory, later, generation + period)
    if before.data != after.data:
        return None
    if factory.topology.rect and _depends_on_parity(factory):
        period = _true_period(factory, cells, generation, period)
    move = displacement(before, after, factory.topology)
    kind = "spaceship" if any(move) else "oscillator" if period > 1 else "still life"
    code = code_of(factory, cells, generation, period, moves=any(move))
    return Identity(kind, period, move, code, earlier)


def _true_period(factory: UniverseFactory, cells: Blocks, generation: int, period: int) -> int:
    """A blinking outside makes `period` even, but the cells may come round twice in that time."""
    phases = enumerate(islice(history(factory, cells, generation), period), generation)
    digests = [_digest(_shape(factory, phase, number).data) for number, phase in phases]
    half = period // 2
    return half if digests[:half] == digests[half:] else period
