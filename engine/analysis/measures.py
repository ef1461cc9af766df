"""What the Life Lexicon would say of a cycle: its name, speed, heat, volatility and mod."""

from contextlib import suppress
from dataclasses import replace
from functools import reduce

import numpy as np

from lifescope.engine.analysis import has_census, points
from lifescope.engine.analysis.ash import Ash
from lifescope.engine.analysis.cycles import Cycle
from lifescope.engine.analysis.history import History
from lifescope.engine.analysis.identity import Identity, speed_of
from lifescope.engine.analysis.rule_range import rule_ranges
from lifescope.engine.analysis.settling import Run, ash_at
from lifescope.engine.grid import algebra
from lifescope.engine.grid.cells import Cells
from lifescope.engine.system.errors import LimitError

_MOST_BLOCKS = 20_000  # In all phases together. More are not measured.
_MOST_CELLS = 2_000_000


def measured(identity: Identity, history: History) -> Identity:
    """With whatever applies to it."""
    period, move, first = identity.period, identity.displacement, identity.settles_at
    assert period and move and first is not None
    rule, topology = history.factory.rule, history.factory.topology
    if topology.offset_rows is None:
        identity = replace(identity, speed=speed_of(move, period, rule.is_hexagonal))
    if rule.states > 2 or rule.has_b0 or period * history.at(first).block_count > _MOST_BLOCKS:
        return identity
    phases: list[Cells] = [history.at(first + phase) for phase in range(period + 1)]
    changes = [algebra.xor(phases[phase], phases[phase + 1]) for phase in range(period)]
    identity = replace(identity, heat=sum(change.population for change in changes) / period)
    if not any(move):
        identity = _with_volatility(identity, phases[:-1], changes)
    is_small = sum(cells.population for cells in phases) <= _MOST_CELLS
    if has_census(rule) and (identity.apgcode or topology.is_open) and is_small:
        with suppress(LimitError):
            identity = _with_objects(identity, Run(history), first, period)
    return identity


def _with_volatility(identity: Identity, phases: list[Cells], changes: list[Cells]) -> Identity:
    period = len(phases)
    rotor = strict = reduce(algebra.overlaid, changes)
    # A cell has the full period unless it has one of its greatest divisors.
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


def _with_objects(identity: Identity, run: Run, first: int, period: int) -> Identity:
    """For cells that run as they would on the plane."""
    cycle = Cycle(run.law, tuple(run.at(first + phase) for phase in range(period)))
    cycle = replace(cycle, move=int(run.at(first + period)[0] - cycle.phases[0][0]))
    ash = ash_at(run, first, period)
    if ash and _is_cut_by_seam(identity, ash):
        return replace(identity, apgcode=None)
    if not cycle.runs_in(run.law):
        # A ship is crossing a seam.
        if not ash or len(objects := list(ash)) > 1:
            return replace(identity, objects=dict(ash.count()) if ash else None)
        cycle = objects[0][0]
    rules, isotropic_rules = rule_ranges(cycle, run.history.factory.rule)
    identity = replace(identity, mod=_mod(cycle), rules=rules, isotropic_rules=isotropic_rules)
    if not ash:
        return identity
    counts, names = ash.count(), ash.names()
    name = names.get(next(iter(counts))) if counts.total() == 1 else None
    return replace(identity, name=name, objects=dict(counts), object_names=names)


def _is_cut_by_seam(identity: Identity, ash: Ash) -> bool:
    """Return whether the code describes the pieces of one object, which happen to run alone."""
    (code, count), *others = ash.count().items()
    is_one_object = count == 1 and not others
    return is_one_object and code.startswith("x") and identity.apgcode not in (code, None)


def _mod(cycle: Cycle) -> int:
    first = cycle.phases[0]
    for time in range(1, cycle.period):
        if cycle.period % time == 0 and len(cells := cycle.phases[time]) == len(first):
            images = (points.turned(first, symmetry) for symmetry in cycle.law.symmetries)
            if any(points.move_between(image, cells) is not None for image in images):
                return time
    return cycle.period
