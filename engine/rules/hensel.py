"""Hensel's letters, which name the arrangements of a number of neighbours up to symmetry."""

from functools import cache

from lifescope.engine.rules.table import NE, NW, SE, SW, E, N, Neighbourhood, S, W

_CLOCKWISE = (N, NE, E, SE, S, SW, W, NW)

# One arrangement of each kind. Five to seven neighbours are the complements of three to one.
_EXAMPLES = {
    1: {"c": NW, "e": N},
    2: {"a": NW | N, "c": NW | NE, "e": N | W, "i": W | E, "k": NE | W, "n": NE | SW},
    3: {
        "a": NW | N | W,
        "c": NW | NE | SW,
        "e": N | W | E,
        "i": NW | N | NE,
        "j": N | NE | W,
        "k": N | E | SW,
        "n": NW | NE | W,
        "q": N | NE | SW,
        "r": NW | W | E,
        "y": NW | E | SW,
    },
    4: {
        "a": NW | N | NE | W,
        "c": NW | NE | SW | SE,
        "e": N | W | E | S,
        "i": NW | NE | W | E,
        "j": N | W | E | SW,
        "k": NW | N | E | SW,
        "n": NW | N | NE | SW,
        "q": N | NE | E | SW,
        "r": NW | N | W | E,
        "t": NW | W | E | SW,
        "w": N | NE | W | SW,
        "y": NW | NE | E | SW,
        "z": NE | W | E | SW,
    },
}


def letters(count: int) -> str:
    return "".join(_EXAMPLES.get(min(count, 8 - count), ()))


@cache
def arrangements(count: int, letter: str) -> frozenset[int]:
    """Every rotation and reflection, as neighbourhood numbers with a dead centre."""
    example = _EXAMPLES[min(count, 8 - count)][letter]
    if count > 4:
        example ^= Neighbourhood.MOORE.mask
    places = [place for place, bit in enumerate(_CLOCKWISE) if example & bit]
    return frozenset(
        sum(_CLOCKWISE[(turn + mirror * place) % 8] for place in places)
        for turn in (0, 2, 4, 6)
        for mirror in (1, -1)
    )
