"""Times `auto` on bounded grids that are mostly empty, settled, or repeating."""

from collections.abc import Iterator

import numpy as np

import lifescope as ls
from benchmarks.peers import Race, load_kernels, our_seconds
from benchmarks.table import Row, check_agree, duration, median_of, timed

_GRIDS = ":T16384,16384", ":P16384,16384", ":K4096*,4096", ":T0,100"
_GENERATIONS = 10_000
_SINGLE_STEPS = 10_000


def rows() -> Iterator[Row]:
    load_kernels()
    for pattern in ("acorn", "gosper-glider-gun", "two ships"):
        for grid in _GRIDS:
            world = (
                _two_ships(grid) if pattern == "two ships" else ls.load(pattern, rule=f"Life{grid}")
            )
            race = Race.run(world, _GENERATIONS, algorithm=None)
            beside = f"{race.algorithm} {duration(race.golly)}"
            yield Row(f"{pattern}, `{grid}`", duration(race.ours), beside, race.speedup, least=1)
    yield _settled()
    yield _for_ever("The pulsar's board", ls.load("pulsar", rule="Life:T17,17"))
    for seed in (1, 2, 3):
        yield _for_ever(f"256² soup {seed}", ls.soup(256, seed=seed))
    yield _single_steps()


def _two_ships(grid: str) -> ls.World:
    """Make a world of two spaceships that fly apart."""
    lightweight = "bo2bo20bo2bo$o28bo$o3bo20bo3bo$4o22b4o!"
    return ls.parse(lightweight, rule=f"Life{grid}")


def _settled() -> Row:
    ash = ls.soup(2048, seed=1).step(50_000).to_array()
    dense = our_seconds(ls.from_array(ash, edges="wrap", engine="numba"), 50_000)
    ours = our_seconds(ls.from_array(ash, edges="wrap"), 50_000)
    work = "A settled 2048² torus, 50,000 generations"
    return Row(
        work, duration(ours), f"our dense stepping {duration(dense)}", dense / ours, least=20
    )


def _for_ever(name: str, world: ls.World) -> Row:
    seconds = our_seconds(world, 2**100)
    return Row(f"{name}, 2^100 generations", "", "", 1000 * seconds, " ms", most=200)


def _single_steps() -> Row:
    world = ls.soup(64, seed=1, edges="dead")
    cells = np.pad(world.to_array(), 1)

    def with_slices() -> None:
        rows = cells[:-2] + cells[1:-1] + cells[2:]
        count = rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:]
        cells[1:-1, 1:-1] = (count == 3) | ((count == 4) & (cells[1:-1, 1:-1] == 1))

    def each(step: object) -> float:
        steps = range(_SINGLE_STEPS)
        return median_of(lambda: timed(lambda: [step() for _ in steps])) / _SINGLE_STEPS

    ours, theirs = each(world.step), each(with_slices)
    check_agree("single steps", world.population, int(cells.sum()))
    beside = f"numpy slices {1e6 * theirs:.1f} µs"
    return Row("`step(1)` on a 64² board", f"{1e6 * ours:.1f} µs", beside, theirs / ours, least=1)
