"""Splits a periodic pattern into objects: the smallest parts that would each run the same alone.

Live cells that touch, in one generation or from one to the next, form an *island*. Every live
neighbour of a live or newborn cell is in that cell's island. So one island can affect another in
only one way: by crowding a dead cell between them, which would otherwise be born.

    OO.OO     Neither block alone gives a birth     OO..     Alone, each half would give one at
    OO.OO     between them, so they are two.        OxxO     an x, so they are one object: the
                                                    ..OO     aircraft carrier.

A dead cell beside two or more islands is a *gap*. A set of islands runs the same alone exactly if
it causes no birth in any gap. So we search for a partition of the islands into two, three or four
such parts, and then try to split each part again. What cannot be split is one object.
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
from lifescope.engine.grid import bits
from lifescope.engine.grid.bits import Integers, States
from lifescope.engine.grid.topology import PLANE
from lifescope.engine.rules import Rule
from lifescope.engine.rules.neighbourhoods import TruthTable

LONGEST_PERIOD = 1024
"""The most generations for which a pattern is stepped in isolation to find its period."""
_MOST_PARTS = 4
_MOST_TRIES = 100_000  # Islands that take more tries to partition count as one object.
_PLANE = Unfolding(PLANE, None)
_LARGEST_CACHED = 400  # The most cells in a shape whose objects are cached.

Gap = frozenset[tuple[int, int]]
"""A frozenset describing a dead cell that lies between islands (groups of touching live cells).

The frozenset has a pair for each neighbouring island: the island's label, and the bits that the
island sets in the 9-bit number of the dead cell's 3×3 neighbourhood.
"""
PlacedCycle = tuple[Cycle, int]
"""A pair of a periodic object, as a `Cycle` of phases, and its position.

The `Cycle` has its first live cell at the origin. The position is where that cell really is, packed
into one integer as `y * ROW + x`.
"""


def objects_of(cells: States, rule: Rule) -> Counter[str] | None:
    """Count the objects in an array of cells, by apgcode.

    Return None unless the cells as a whole repeat within `LONGEST_PERIOD` generations.
    """
    rule_table, listed = rule_table_of(rule), points.from_states(cells)
    if not len(listed):
        return Counter()
    objects = objects_alone(rule_table, (listed - listed[0]).tobytes(), LONGEST_PERIOD)
    return None if objects is None else Counter(cycle.code for cycle, _ in objects)


def objects_alone(rule_table: RuleTable, shape: bytes, longest: int) -> list[PlacedCycle] | None:
    """Split a pattern on an otherwise empty infinite grid into periodic objects.

    `shape` is the pattern as a cache key: the bytes of its `Points` array, translated to put the
    first live cell at (0, 0). Return None unless the pattern repeats within `longest` generations.
    """
    is_small = len(shape) <= 8 * _LARGEST_CACHED
    return (_objects_alone if is_small else _objects_alone.__wrapped__)(rule_table, shape, longest)


@lru_cache(maxsize=2048)
def _objects_alone(rule_table: RuleTable, shape: bytes, longest: int) -> list[PlacedCycle] | None:
    cycle = Cycle.of(rule_table, np.frombuffer(shape, np.int64), longest)
    return separate(cycle) if cycle else None


def clear_caches() -> None:
    """Empty the caches of objects and of their apgcodes, so that a benchmark starts cold."""
    _objects_alone.cache_clear()
    _shared_cycle.cache_clear()
    clear_spelling_cache()


def separate(cycle: Cycle, unfolding: Unfolding = _PLANE) -> list[PlacedCycle]:
    """Split a periodic pattern into objects: the smallest parts that evolve independently.

    `unfolding` gives the grid's size and how its edges wrap; by default the grid is infinite. Every
    cell must be on that grid.
    """
    islands = _islands(cycle, unfolding)
    if not any(labels.any() for labels in islands):
        return [_placed(cycle.rule_table, [*cycle.phases, cycle.at(cycle.period)])]
    everything = np.concatenate(islands)
    part_of = np.zeros(len(everything), np.int64)
    gaps = set(_gaps(cycle, islands, unfolding))
    for number, part in enumerate(
        _indivisible_parts(bits.distinct(everything).tolist(), gaps, cycle.rule_table.outcomes)
    ):
        part_of[part] = number
    phases = [
        points.grouped(cycle.at(phase), part_of[islands[phase % cycle.period]])
        for phase in range(cycle.period + 1)
    ]
    return [_placed(cycle.rule_table, [phase[part] for phase in phases]) for part in phases[0]]


def _placed(rule_table: RuleTable, generations: list[Points]) -> PlacedCycle:
    """Return a periodic object's `Cycle` and position, from its cells in each generation.

    `generations` covers a whole period and one generation more.
    """
    first = int(generations[0][0])
    shapes = tuple((cells - first).tobytes() for cells in generations)
    is_small = sum(map(len, generations)) <= _LARGEST_CACHED
    return (_shared_cycle if is_small else _shared_cycle.__wrapped__)(rule_table, shapes), first


@lru_cache(maxsize=2048)
def _shared_cycle(rule_table: RuleTable, shapes: tuple[bytes, ...]) -> Cycle:
    """Return the `Cycle` of an object, with its least period, from its cells in each generation.

    That period may be shorter than that of the pattern from which the object was split. Equal
    objects share the cached result, so that their apgcode is computed once.
    """
    generations = [np.frombuffer(shape, np.int64) for shape in shapes]
    whole, move = len(generations) - 1, int(generations[-1][0])
    # Check every generation: beside an edge, equal cells in another place may have another future.
    for period in range(1, whole):
        if whole % period == 0:
            cycle = Cycle(rule_table, tuple(generations[:period]), int(generations[period][0]))
            if all(np.array_equal(cycle.at(n), generations[n]) for n in range(period, whole + 1)):
                return cycle
    return Cycle(rule_table, tuple(generations[:-1]), move)


def _islands(cycle: Cycle, unfolding: Unfolding) -> list[Integers]:
    """Label the live cells of a periodic pattern by *island*, a group of cells that touch.

    Return an array of labels for each generation of the period. An island carries on through time,
    since a cell is also joined to those that touch it in the next generation.
    """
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
    """Yield each dead cell, in any phase, that lies beside more than one island.

    An island is a group of touching live cells.
    """
    rule_table = cycle.rule_table
    for cells, labels in zip(cycle.phases, islands, strict=True):
        around = bits.distinct(unfolding.folded(cells[:, None] + NEIGHBOURS))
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
    """Yield the smallest sets of islands that evolve in isolation as in the whole pattern.

    An island is a group of touching live cells.
    """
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
    """Divide islands into sets that each evolve in isolation as they do in the whole pattern.

    An island is a group of touching live cells. Return a map from each island to the index of its
    set, or None if no division into two or more sets is found.
    """
    # If a gap has just two islands and either alone would cause a birth there, they must be in the
    # same part. Such islands form a group, and whole groups are assigned to parts.
    index = {island: number for number, island in enumerate(islands)}
    bound = [
        [index[island] for island, _ in gap]
        for gap in gaps
        if len(gap) == 2 and any(table[number] for _, number in gap)
    ]
    labels = points.components(len(islands), np.array(bound, np.int64).reshape(-1, 2).T)
    group_of = dict(zip(islands, np.unique(labels, return_inverse=True)[1].tolist(), strict=True))
    count = max(group_of.values()) + 1
    # A gap can be checked as soon as the last of its groups has been assigned.
    due = defaultdict(list)
    for gap in gaps:
        sides = [(group_of[island], number) for island, number in gap]
        due[max(sides)[0]].append(sides)

    def fits(parts: list[int]) -> bool:
        """Check the latest choice in a backtracking search that splits a pattern into parts.

        `parts[i]` is the part to which the i-th group of live cells is assigned. Return False if a
        part, in isolation, would cause a birth that the whole pattern does not. A dead cell is
        checked only once, when all the groups beside it have been assigned.
        """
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
    """Yield [0], [0, 1] and so on up to `count` items, as one list that grows in place."""
    parts: list[int] = []
    for part in range(count):
        parts.append(part)
        yield parts


def _backtrack(count: int, most: int, fits: Callable[[list[int]], bool]) -> list[int] | None:
    """Return a list of `count` numbers below `most`, not all 0, found by backtracking.

    `fits(prefix)` must be true for every prefix of the list. Return None if none is found.
    """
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
