"""Life on boards and on the plane."""

import statistics
from collections.abc import Iterator

import lifescope as ls
from benchmarks.peers import GOLLY_PATTERNS, Gather, Race, our_seconds
from benchmarks.table import REPEATS, Row, check_agree, duration, gcups, median_of, timed
from lifescope.engine.world import automaton_of

ON_THE_PLANE = {
    "Methuselahs/lidka-predecessor.rle": 30_000,
    "Breeders/breeder.lif": 10_000,
    "Guns/golly-ticker.rle": 20_000,
    "Signal-Circuitry/Turing-Machine-3-state.rle": 10_000,
    "Breeders/spacefiller.rle": 4_000,
}


def rows() -> Iterator[Row]:
    yield _numpy_board()
    race = Race.run(ls.soup(4096, seed=1, engine="numba"), 200)
    ours, theirs = (gcups(200 * 4096**2, seconds) for seconds in (race.ours, race.golly))
    yield Row(
        "numba, 4096² torus, 200 generations", ours, f"QuickLife {theirs}", race.speedup, least=12
    )
    yield from _tiles()


def _numpy_board() -> Row:
    world = ls.soup(2048, seed=1, edges="dead", engine="numpy")
    peer = Gather(world.to_array())
    theirs = median_of(lambda: timed(peer.step))
    check_agree("gather", world.copy().step(REPEATS).population, int(peer.cells.sum()))
    ours = our_seconds(world, 200) / 200
    beside = f"gather {gcups(2048**2, theirs)}"
    return Row("numpy, 2048² soup", gcups(2048**2, ours), beside, theirs / ours, least=200)


def plane_work(engine: str) -> list[tuple[ls.World, int]]:
    work = [
        (ls.load(GOLLY_PATTERNS / "Life" / name, engine=engine), n)
        for name, n in ON_THE_PLANE.items()
    ]
    return [*work, (ls.soup(1024, seed=1, edges="open", engine=engine), 10_000)]


def _tiles() -> Iterator[Row]:
    speedups = []
    for world, generations in plane_work("numba"):
        race = Race.run(world, generations)
        speedups.append(race.speedup)
        pattern = "1024² soup" if world.soup else automaton_of(world).name
        name = f"Tiles, {pattern}, {generations:,} generations"
        yield Row(
            name, duration(race.ours), f"QuickLife {duration(race.golly)}", race.speedup, least=0.5
        )
    yield Row("Tiles, geometric mean", "", "", statistics.geometric_mean(speedups), least=1.2)
