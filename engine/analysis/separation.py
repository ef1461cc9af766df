"""Splits a cycle into the objects that would each run the same alone.

Live cells that touch, in one generation or from one to the next, form an *island*. Islands can
only affect each other by crowding a dead cell between them, which would otherwise be born:

    OO.OO     Neither block alone gives a birth     OO..     Alone, each half would give one at
    OO.OO     between them, so they are two.        OxxO     an x, so they are one object: the
                                                    ..OO     aircraft carrier.

Each such cell is a *gap*. The islands are shared out among two, three or four parts so that no
part gives a birth in any gap, and each part is then split again.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np

from lifescope.engine.analysis import points
from lifescope.engine.analysis.apgcodes import clear_spelling_cache
from lifescope.engine.analysis.cycles import Cycle
from lifescope.engine.analysis.points import Points
from lifescope.engine.analysis.rule_table import NEIGHBOURS, RuleTable, rule_table_of
from lifescope.engine.analysis.unfolding import Unfolding
from lifescope.engine.grid.bits import Integers, States
from lifescope.engine.grid.topology import PLANE
from lifescope.engine.rules import Rule
from lifescope.engine.rules.neighbourhoods import TruthTable

LONGEST_PERIOD = 1024
_MOST_PARTS = 4
_MOST_TRIES = 100_000  # A tangle that takes more stays whole.
_PLANE = Unfolding(PLANE, None)
_LARGEST_CACHED = 400  # Cells in a shape whose objects are remembered.

Gap = frozenset[tuple[int, int]]
"""The islands beside a dead cell, each with what it adds to the number of the neighbourhood."""
PlacedCycle = tuple[Cycle, int]
"""An object whose first cell is at 0, and where that cell really is."""


def objects_of(cells: States, rule: Rule) -> Counter[str] | None:
    """By apgcode. None unless the cells as a whole come round within `LONGEST_PERIOD`."""
    rule_table, listed = rule_table_of(rule), points.from_states(cells)
    if not len(listed):
        return Counter()
    objects = objects_alone(rule_table, (listed - listed[0]).tobytes(), LONGEST_PERIOD)
    return None if objects is None else Counter(cycle.code for cycle, _ in objects)


def objects_alone(rule_table: RuleTable, shape: bytes, longest: int) -> list[PlacedCycle] | None:
    """`shape` is the bytes of points whose first is 0. None if their period is over `longest`."""
    is_small = len(shape) <= 8 * _LARGEST_CACHED
    return (_objects_alone if is_small else _objects_alone.__wrapped__)(rule_table, shape, longest)


@lru_cache(maxsize=2048)
def _objects_alone(rule_table: RuleTable, shape: bytes, longest: int) -> list[PlacedCycle] | None:
    cycle = Cycle.of(rule_table, np.frombuffer(shape, np.int64), longest)
    return separate(cycle) if cycle else None


def clear_caches() -> None:
    """The objects that it remembers, so that a timing starts from nothing."""
    _objects_alone.cache_clear()
    _shared_cycle.cache_clear()
    clear_spelling_cache()


def separate(cycle: Cycle, unfolding: Unfolding = _PLANE) -> list[PlacedCycle]:
    """Return the objects of a cycle whose phases lie within the edges of `unfolding`."""
    islands = _islands(cycle, unfolding)
    if not any(labels.any() for labels in islands):
        return [_placed(cycle.rule_table, [*cycle.phases, cycle.at(cycle.period)])]
    everything = np.concatenate(islands)
    part_of = np.zeros(len(everything), np.int64)
    gaps = set(_gaps(cycle, islands, unfolding))
    for number, part in enumerate(
        _indivisible_parts(np.unique(everything).tolist(), gaps, cycle.rule_table.table)
    ):
        part_of[part] = number
    phases = [
        points.grouped(cycle.at(phase), part_of[islands[phase % cycle.period]])
        for phase in range(cycle.period + 1)
    ]
    return [_placed(cycle.rule_table, [phase[part] for phase in phases]) for part in phases[0]]


def _placed(rule_table: RuleTable, generations: list[Points]) -> PlacedCycle:
    """From a whole period and one generation more. A part's own period may be shorter."""
    first = int(generations[0][0])
    shapes = tuple((cells - first).tobytes() for cells in generations)
    is_small = sum(map(len, generations)) <= _LARGEST_CACHED
    return (_shared_cycle if is_small else _shared_cycle.__wrapped__)(rule_table, shapes), first


@lru_cache(maxsize=2048)
def _shared_cycle(rule_table: RuleTable, shapes: tuple[bytes, ...]) -> Cycle:
    """Like objects share one, so that their code is worked out once."""
    generations = [np.frombuffer(shape, np.int64) for shape in shapes]
    whole, move = len(generations) - 1, int(generations[-1][0])
    # Beside an edge, like cells in another place need not have a like future.
    for period in range(1, whole):
        if whole % period == 0:
            cycle = Cycle(rule_table, tuple(generations[:period]), int(generations[period][0]))
            if all(np.array_equal(cycle.at(n), generations[n]) for n in range(period, whole + 1)):
                return cycle
    return Cycle(rule_table, tuple(generations[:-1]), move)


def _islands(cycle: Cycle, unfolding: Unfolding) -> list[Integers]:
    """A label for each cell of each phase."""
    starts = np.cumsum([0, *map(len, cycle.phases)])
    pairs = [
        points.links(
            unfolding.folded(cycle.at(other)), cells, cycle.rule_table.touching, unfolding.folded
        )
        + np.array([[starts[other % cycle.period]], [starts[phase]]])
        for phase, cells in enumerate(cycle.phases)
        for other in (phase, phase + 1)
    ]
    return np.split(points.components(starts[-1], np.hstack(pairs)), starts[1:-1])


def _gaps(cycle: Cycle, islands: list[Integers], unfolding: Unfolding) -> Iterator[Gap]:
    rule_table = cycle.rule_table
    for cells, labels in zip(cycle.phases, islands, strict=True):
        around = np.unique(unfolding.folded(cells[:, None] + NEIGHBOURS))
        if not unfolding.topology.is_open:
            around = around[unfolding.can_live(around)]
        is_alive, index = points.find(
            unfolding.folded(around[:, None] + rule_table.touching), cells
        )
        beside = np.where(is_alive, labels[index], -1)
        is_shared = (is_alive & (beside != beside.max(axis=1, keepdims=True))).any(axis=1)
        for row in beside[is_shared].tolist():
            numbers: Counter[int] = Counter()
            for island, bit in zip(row, rule_table.bits.tolist(), strict=True):
                numbers[island] += bit
            del numbers[-1]
            yield frozenset(numbers.items())


def _indivisible_parts(
    islands: list[int], gaps: set[Gap], table: TruthTable
) -> Iterator[list[int]]:
    """Those that cannot be split further."""
    waiting = [(islands, gaps)]
    while waiting:
        islands, gaps = waiting.pop()
        if not any(table[number] for gap in gaps for _, number in gap):
            yield from ([island] for island in islands)
            continue
        part_of = _partition(islands, gaps, table)
        if part_of is None:
            yield islands
            continue
        for part in set(part_of.values()):
            own = (frozenset(side for side in gap if part_of[side[0]] == part) for gap in gaps)
            members = [island for island in islands if part_of[island] == part]
            waiting.append((members, {gap for gap in own if len(gap) > 1}))


def _partition(islands: list[int], gaps: set[Gap], table: TruthTable) -> dict[int, int] | None:
    """A part for each island, with at least two parts in all."""
    # Two islands that have a gap to themselves, and need each other there, move as one.
    index = {island: number for number, island in enumerate(islands)}
    bound = [
        [index[island] for island, _ in gap]
        for gap in gaps
        if len(gap) == 2 and any(table[number] for _, number in gap)
    ]
    labels = points.components(len(islands), np.array(bound, np.int64).reshape(-1, 2).T)
    group_of = dict(zip(islands, np.unique(labels, return_inverse=True)[1].tolist(), strict=True))
    count = max(group_of.values()) + 1
    # A gap can be judged once the last of its groups has a part.
    due = defaultdict(list)
    for gap in gaps:
        sides = [(group_of[island], number) for island, number in gap]
        due[max(sides)[0]].append(sides)

    def fits(parts: list[int]) -> bool:
        for sides in due[len(parts) - 1]:
            numbers: Counter[int] = Counter()
            for group, number in sides:
                numbers[parts[group]] += number
            if any(table[number] for number in numbers.values()):
                return False
        return True

    if all(fits(apart) for apart in _prefixes(count)):
        return group_of if count > 1 else None
    for most in range(2, _MOST_PARTS + 1):
        if parts := _backtrack(count, most, fits):
            return {island: parts[group] for island, group in group_of.items()}
    return None


def _prefixes(count: int) -> Iterator[list[int]]:
    """[0], [0, 1] and so on, as one list that grows."""
    parts: list[int] = []
    for part in range(count):
        parts.append(part)
        yield parts


def _backtrack(count: int, most: int, fits: Callable[[list[int]], bool]) -> list[int] | None:
    """`count` numbers below `most`, not all 0, of which every beginning fits."""
    parts = [0]
    for _ in range(_MOST_TRIES):
        if fits(parts):
            if len(parts) < count:
                parts.append(0)
                continue
            if any(parts):
                return parts
        while parts[-1] == most - 1:
            parts.pop()
        if len(parts) == 1:
            break
        parts[-1] += 1
    return None
