"""Times the census, and `identify` on patterns that are not simple cycles."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import lifescope as ls
from benchmarks.table import Row, duration, median_of, timed
from lifescope.engine.analysis import separation

_SETTLED = 60_000  # By this generation the large soups have settled.


def rows() -> Iterator[Row]:
    for name, generations, most in (
        ("acorn", 5206, 1),
        ("gosper-glider-gun", 1024, math.inf),
        ("soup:k_lifescope586302", 10_000, math.inf),
    ):
        world = ls.load(name, engine="numba")
        yield _row(f"`identify`, {name}", world.identify, world, generations, most)
    for edges in "open", "wrap", "dead":
        world = ls.soup(2048, seed=1, edges=edges, engine="numba")
        if edges == "open":
            yield _row("Census of a fresh 2048² soup, open", world.census, world, 20_000, repeats=1)
        world.step(_SETTLED)
        yield _row(f"Census of a settled 2048² soup, {edges}", world.census, world, 256, most=1)


def _row(
    work: str,
    ask: Callable[[], object],
    world: ls.World,
    generations: int,
    most: float = math.inf,
    repeats: int = 3,
) -> Row:
    """Time `ask`, beside the time of just stepping the world by `generations`."""

    def from_scratch() -> float:
        separation.clear_caches()
        return timed(ask)

    other = timed(partial(world.copy().step, generations))
    mine = median_of(from_scratch, repeats)
    return Row(
        work, duration(mine), f"{generations:,} steps {duration(other)}", mine, " s", most=most
    )
