"""Describes a pattern that is known to repeat: its apgcode, name, speed and other measures.

Heat, volatility and mod are as the Life Lexicon defines them; `Identity` explains each.

An apgcode stands for two-state cells on the infinite grid, so a pattern that depends on its own
grid has none. A B0 rule turns the empty background alive, so its cells are stored inverted while
the background is alive. The apgcode describes that stored form, as it would on the infinite grid.

The *rule range* is the minimum and the maximum rule in which the pattern runs the same. A family of
rules sorts the 512 neighbourhoods into classes, each with one outcome. The minimum rule has only
the births and survivals that the pattern uses. The maximum adds every class that it never meets.
"""

import base64
from contextlib import suppress
from dataclasses import replace
from functools import cache, reduce

import numpy as np

from lifescope.engine.analysis import apgcodes, has_census, points
from lifescope.engine.analysis.ash import Ash
from lifescope.engine.analysis.cycles import Cycle
from lifescope.engine.analysis.identity import Identity, speed_of
from lifescope.engine.analysis.replay import Replay
from lifescope.engine.analysis.rule_table import neighbourhoods
from lifescope.engine.analysis.settling import PatternRun, prove_ash
from lifescope.engine.analysis.shapes import shape_of
from lifescope.engine.analysis.unfolding import Unfolding
from lifescope.engine.grid import algebra
from lifescope.engine.grid.bits import Integers, States
from lifescope.engine.grid.blocks import Blocks
from lifescope.engine.grid.cells import Cells
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.topology import PLANE, Topology
from lifescope.engine.rules import Rule, binary
from lifescope.engine.rules.binary import Binary
from lifescope.engine.rules.larger_than_life import is_triangular
from lifescope.engine.rules.neighbourhoods import (
    ALIVE,
    ALL,
    CENTRE,
    Neighbourhood,
    TruthTable,
    hensel_arrangements,
    hensel_letters,
)
from lifescope.engine.system.errors import LimitError

_MOST_BLOCKS = 20_000  # A pattern with more blocks than this, over all its phases, is not measured.
_MOST_CELLS = 2_000_000  # With more cells over all its phases, it is not split into objects.

_MAX_CODED_CELLS = 1 << 26  # The limit of the total area of a pattern's phases.
_PERIODS_TO_CLEAR_A_SEAM = 64

Range = tuple[str, str]
"""A pattern's minimum and maximum rule, in B/S or MAP notation.

They have the fewest and the most birth and survival conditions that leave its evolution unchanged.
"""


def with_measures(identity: Identity, replay: Replay) -> Identity:
    """Return a repeating pattern's `Identity`, with its speed, heat and other statistics added."""
    period, move, first = identity.period, identity.displacement, identity.settles_at
    assert period and move and first is not None
    rule, topology = replay.factory.rule, replay.factory.topology
    if topology.offset_rows is None:
        identity = replace(identity, speed=speed_of(move, period, rule.is_hexagonal))
    if rule.states > 2 or rule.has_b0 or period * replay.at(first).block_count > _MOST_BLOCKS:
        return identity
    phases: list[Cells] = [replay.at(first + phase) for phase in range(period + 1)]
    changes = [algebra.xor(phases[phase], phases[phase + 1]) for phase in range(period)]
    identity = replace(identity, heat=sum(change.population for change in changes) / period)
    if not any(move):
        identity = _with_volatility(identity, phases[:-1], changes)
    is_small = sum(cells.population for cells in phases) <= _MOST_CELLS
    if has_census(rule) and (identity.apgcode or topology.is_open) and is_small:
        with suppress(LimitError):
            identity = _with_objects(identity, PatternRun(replay), first, period)
    return identity


def _with_volatility(identity: Identity, phases: list[Cells], changes: list[Cells]) -> Identity:
    period = len(phases)
    rotor = strict = reduce(algebra.overlaid, changes)
    # A cell has the full period unless it repeats after period / p, for some prime factor p.
    for prime in _primes_of(period):
        if (part := period // prime) > 1:
            later = (algebra.xor(phases[n], phases[n + part]) for n in range(period - part))
            strict = algebra.combine(strict, reduce(algebra.overlaid, later), np.bitwise_and)
    ever = algebra.overlaid(rotor, phases[0]).population
    return replace(
        identity, volatility=rotor.population / ever, strict_volatility=strict.population / ever
    )


def _primes_of(number: int) -> list[int]:
    divisors = [one for one in range(2, number + 1) if number % one == 0]
    return [one for one in divisors if all(one % less for less in divisors if less < one)]


def _with_objects(identity: Identity, run: PatternRun, first: int, period: int) -> Identity:
    """Return a copy of `identity`, the report of what a pattern is, with more fields filled in.

    They are the pattern's common name, the count of each object in it, its `mod` (the generations
    until it recurs in any orientation), and the rules with the fewest and the most birth and
    survival conditions in which it runs the same.

    The pattern must repeat from generation `first`, and must evolve as on an infinite grid.
    """
    cycle = Cycle(run.rule_table, tuple(run.at(first + phase) for phase in range(period)))
    cycle = replace(cycle, move=int(run.at(first + period)[0] - cycle.phases[0][0]))
    ash = prove_ash(run, first, period)
    if ash and _is_cut_by_seam(identity, ash):
        return replace(identity, apgcode=None)
    if not cycle.runs_in(run.rule_table):
        # A ship is crossing a seam.
        if not ash or len(objects := list(ash)) > 1:
            return replace(identity, objects=dict(ash.count()) if ash else None)
        cycle = objects[0][0]
    rules, isotropic_rules = rule_ranges(cycle, run.replay.factory.rule)
    identity = replace(identity, mod=_mod(cycle), rules=rules, isotropic_rules=isotropic_rules)
    if not ash:
        return identity
    counts, names = ash.count(), ash.names()
    name = names.get(next(iter(counts))) if counts.total() == 1 else None
    return replace(identity, name=name, objects=dict(counts), object_names=names)


def _is_cut_by_seam(identity: Identity, ash: Ash) -> bool:
    """Return whether `identity.apgcode` is wrong because the object straddles a wrapping edge."""
    (code, count), *others = ash.count().items()
    is_one_object = count == 1 and not others
    return is_one_object and code.startswith("x") and identity.apgcode not in (code, None)


def _mod(cycle: Cycle) -> int:
    """Return how many generations a periodic object takes to recur in any orientation."""
    first = cycle.phases[0]
    for time in range(1, cycle.period):
        if cycle.period % time == 0 and len(cells := cycle.phases[time]) == len(first):
            images = (points.turned(first, symmetry) for symmetry in cycle.rule_table.symmetries)
            if any(points.move_between(image, cells) is not None for image in images):
                return time
    return cycle.period


def apgcode_of_pattern(replay: Replay, generation: int, period: int, moves: bool) -> str | None:
    """Return the apgcode of a whole repeating pattern, or None if it has none.

    `generation` is any generation in the cycle. `moves` says whether the pattern is a spaceship.
    """
    cells = replay.at(generation)
    factory = replay.factory
    rule = factory.rule
    topology = factory.topology
    alternates = rule.depends_on_parity
    if (
        cells.bounds is None
        or rule.states > 2
        or topology.offset_rows is not None
        or is_triangular(rule)
        or rule.fills_empty_space
        or (alternates and period % 2)
        or period * _area(cells.bounds, rule.is_hexagonal) > _MAX_CODED_CELLS
    ):
        return None
    if moves and not topology.is_open:
        # A ship that lies across a seam is in pieces, so choose the period when it is most compact.
        later = range(generation, generation + _PERIODS_TO_CLEAR_A_SEAM * period, period)
        generation = min(later, key=lambda one: _extent(replay.at(one)))
        cells = replay.at(generation)

    on_plane = Replay(replace(factory, topology=PLANE), cells, generation, replay.stop)
    again = on_plane.at(generation + period)
    # A glider returns to its place on a Klein bottle, but it is no oscillator on the plane.
    if not moves and again.bounds != cells.bounds:
        return None
    if shape_of(cells, PLANE, factory.budget).data != shape_of(again, PLANE, factory.budget).data:
        return None
    cycle = range(generation, generation + period)
    if not all(_folds_onto_grid(on_plane.at(one), replay.at(one), topology) for one in cycle):
        return None
    phases = [_as_array(on_plane.at(one)) for one in cycle]
    if alternates:
        # The stored cells are inverted in odd generations, so only even ones are spelled.
        phases = phases[generation % 2 :: 2]
    spelling = apgcodes.canonical_spelling(phases, apgcodes.symmetries_of(rule))
    return f"x{apgcodes.prefix(period, moves, cells.population)}_{spelling}"


def _area(bounds: Rect, is_hexagonal: bool) -> int:
    """Return the largest area that a pattern's bounds can have once it is rotated or reflected.

    Only on hexagons can that exceed the present area.
    """
    _, _, width, height = bounds
    return (width + height) * max(width, height) if is_hexagonal else width * height


def _folds_onto_grid(on_plane: Blocks, on_grid: Blocks, topology: Topology) -> bool:
    """Return whether the cells `on_plane`, wrapped onto a grid such as a torus, equal `on_grid`."""
    if algebra.same(on_plane, on_grid):
        return True
    try:
        unfolding = Unfolding(topology, on_grid.bounds)
        folded = unfolding.folded(unfolding.points(on_plane))
        return np.array_equal(np.sort(folded), unfolding.points(on_grid))
    except LimitError:
        return False


def _extent(cells: Blocks) -> int:
    return cells.bounds.width + cells.bounds.height if cells.bounds else 0


def _as_array(cells: Blocks) -> States:
    return cells.states(cells.bounds or Rect(0, 0, 1, 1))


def rule_ranges(cycle: Cycle, rule: Rule) -> tuple[Range, Range | None]:
    """Return two (minimum rule, maximum rule) pairs for a periodic object.

    Those rules have the fewest and the most birth and survival conditions under which the object
    evolves as it does in `rule`. The first pair is from the narrowest family that contains `rule`:
    outer-totalistic, isotropic or MAP. The second is from the isotropic rules, and is None unless
    `rule` is isotropic and has the Moore neighbourhood.
    """
    table = cycle.rule_table.outcomes
    is_met = ALL == 0
    for cells in cycle.phases:
        is_met[neighbourhoods(cells)[1]] = True

    def extremes(classes: Integers) -> tuple[TruthTable, TruthTable] | None:
        """Return the rules with fewest and most births and survivals that keep an object's cycle.

        Each rule is a truth table over the 512 3×3 neighbourhoods. `classes` sorts the
        neighbourhoods into groups, such as by neighbour count, and a rule must give one outcome for
        a whole group. Return None if the object's own rule gives two outcomes within a group.
        """
        if np.isin(classes[~table], classes[table]).any():
            return None
        is_used = np.isin(classes, classes[is_met])
        return table & is_used, table | ~is_used

    def spelled(classes: Integers, kind: Neighbourhood) -> Range | None:
        tables = extremes(classes)
        return tables and (_by_counts(tables[0], kind), _by_counts(tables[1], kind))

    kind = Neighbourhood.HEXAGONAL if rule.is_hexagonal else Neighbourhood.MOORE
    kind = rule.neighbourhood if isinstance(rule, Binary) else kind
    isotropic = spelled(_isotropic_classes(), kind) if kind is Neighbourhood.MOORE else None
    if narrowest := spelled(2 * kind.counts.astype(np.int64) + ALIVE, kind) or isotropic:
        return narrowest, isotropic
    return (_as_map(table & is_met), _as_map(table | ~is_met)), None


@cache
def _isotropic_classes() -> Integers:
    """Label each of the 512 3×3 neighbourhoods, so that rotations and reflections share a label."""
    classes = ALL & ~CENTRE
    for count in range(1, 8):
        for letter in hensel_letters(count):
            alike = list(hensel_arrangements(count, letter))
            classes[np.isin(ALL & ~CENTRE, alike)] = min(alike)
    return classes | (ALL & CENTRE)


def _by_counts(table: TruthTable, kind: Neighbourhood) -> str:
    birth, survival = binary.spell_conditions(table, kind)
    return f"B{birth}/S{survival}{kind.suffix}"


def _as_map(table: TruthTable) -> str:
    return "MAP" + base64.b64encode(np.packbits(table).tobytes()).decode().rstrip("=")
