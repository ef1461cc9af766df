"""Times Life on boards and on the plane."""

import statistics
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from unittest.mock import patch

import lifescope as ls
from benchmarks.peers import GOLLY_PATTERNS, Gather, Race, our_seconds
from benchmarks.table import REPEATS, Row, check_agree, duration, gcups, median_of, timed
from lifescope.engine.algorithms.tiles import numba_stepper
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
        "numba, 4096² torus, 200 generations", ours, f"QuickLife {theirs}", race.speedup, least=40
    )
    yield from _tiles()
    yield from _threads()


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
    speedups, alone = [], []
    for world, generations in plane_work("numba"):
        race = Race.run(world, generations)
        speedups.append(race.speedup)
        alone.append(race.golly / _on_one_thread(world, generations))
        pattern = "1024² soup" if world.soup else automaton_of(world).name
        name = f"Tiles, {pattern}, {generations:,} generations"
        yield Row(
            name, duration(race.ours), f"QuickLife {duration(race.golly)}", race.speedup, least=1
        )
    yield Row("Tiles, geometric mean", "", "", statistics.geometric_mean(speedups), least=2.2)
    yield Row("The same on one thread", "", "", statistics.geometric_mean(alone))


def _threads() -> Iterator[Row]:
    breeder = ls.load(GOLLY_PATTERNS / "Life/Breeders/breeder.lif", engine="numba")
    soup = ls.soup(4096, seed=1, edges="open", engine="numba")
    for name, world, generations in (("breeder.lif", breeder, 10_000), ("4096² soup", soup, 2000)):
        ours, alone = our_seconds(world, generations), _on_one_thread(world, generations)
        work, beside = (
            f"Tiles, {name}, {generations:,} generations",
            f"one thread {duration(alone)}",
        )
        yield Row(work, duration(ours), beside, alone / ours, least=1.5)
        with _a_core_busy():
            ours, alone = our_seconds(world, generations), _on_one_thread(world, generations)
        work, beside = "The same with a core busy", f"one thread {duration(alone)}"
        yield Row(work, duration(ours), beside, ours / alone, "× the time", most=1.2)


def _on_one_thread(world: ls.World, generations: int) -> float:
    with patch.object(numba_stepper, "cores", lambda: 1):
        return our_seconds(world, generations)


@contextmanager
def _a_core_busy() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as process:
        try:
            yield
        finally:
            process.kill()
