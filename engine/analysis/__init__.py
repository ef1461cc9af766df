"""Finds out what a pattern is, and what objects it settles into.

There are two entry points. `identify` says what a whole pattern is, such as an oscillator or a gun.
`take_census` counts the separate objects that a pattern leaves. Both work on a snapshot, in
universes of their own, so any thread may call them. Read identify.py first, and then census.py.

Identifying a whole pattern:

    identify.py     steps a pattern until it repeats, or is proved to spread for ever
    identity.py     `Identity`, the public result
    recurrence.py   chooses which generations to compare, and compares them
    measures.py     the apgcode, heat, volatility, mod and range of rules of a repeating pattern

Counting objects, which `identify` also uses for ash, guns and puffers:

    census.py       steps a pattern until one of the proofs succeeds, and counts its objects
    populations.py  guesses from the populations which proof to try, and classifies growth
    settling.py     proves that the cells have settled, and finds when they did
    growth.py       proves that the cells are a gun or a puffer
    ash.py          a set of periodic objects, and whether any two of them can collide
    separation.py   splits periodic cells into independent objects

Used by both:

    replay.py       the cells of any generation, on request
    shapes.py       tests whether cells are the same but moved, on any grid
    cycles.py       `Cycle`, the phases of one periodic object
    apgcodes.py     the canonical apgcode of an object
    names.py        the common names of Life's objects
    unfolding.py    converts between a grid with edges or seams and the plane
    rule_table.py   a rule as a lookup table, which steps small lists of cells
    points.py       cells as a sorted array of integers
"""

from lifescope.engine.analysis.census import Census, take_census
from lifescope.engine.analysis.names import name_of
from lifescope.engine.analysis.replay import Stopped
from lifescope.engine.analysis.rule_table import has_census
from lifescope.engine.analysis.separation import objects_of

__all__ = ["Census", "Stopped", "has_census", "name_of", "objects_of", "take_census"]
