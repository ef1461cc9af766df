"""Compares our HashLife with Golly's."""

import statistics
from collections.abc import Iterator
from pathlib import Path

import lifescope as ls
from benchmarks.files import peak_megabytes
from benchmarks.peers import GOLLY_PATTERNS, MEGABYTES, bgolly, our_seconds
from benchmarks.table import Row, check_agree, duration, median_of, timed
from lifescope.engine.algorithms.auto import Request
from lifescope.engine.world import automaton_of

JUMPS = {
    "metapixel-galaxy": 20,
    "gotts-dots": 40,
    "metacatacryst": 32,
    "twinprimes": 18,
    "Turing-Machine-3-state": 22,
}
_FEW_MEGABYTES = 100


def rows() -> Iterator[Row]:
    speedups = []
    for name, power in JUMPS.items():
        ours, theirs = _race(name, power, MEGABYTES)
        speedups.append(theirs / ours)
        yield Row(
            f"{name}, 2^{power} generations",
            duration(ours),
            f"Golly {duration(theirs)}",
            speedups[-1],
            least=1.5,
        )
    yield Row("Geometric mean", "", "", statistics.geometric_mean(speedups), least=3)

    ours, theirs = _race("metacatacryst", 32, _FEW_MEGABYTES)
    yield Row(
        "metacatacryst in 100 MB",
        duration(ours),
        f"Golly {duration(theirs)}",
        ours / theirs,
        "× the time",
        most=2,
    )
    glider = peak_megabytes("run", "glider", "-g", "2^32")
    peak = peak_megabytes("run", path_of("metacatacryst"), "-g", "2^32", "--memory", "100MB")
    yield Row(
        "Its peak memory",
        f"{peak:.0f} MB",
        f"a glider {glider:.0f} MB",
        peak - glider,
        " MB more",
        most=_FEW_MEGABYTES,
    )
    yield Row(
        "Longest slice of gotts-dots, table growth aside",
        "",
        "",
        1000 * _longest_slice(),
        " ms",
        most=100,
    )


def path_of(name: str) -> Path:
    return next(GOLLY_PATTERNS.rglob(f"{name}.*"))


def _race(name: str, power: int, megabytes: int) -> tuple[float, float]:
    path, count = path_of(name), 2**power
    options, outputs = ("-a", "HashLife", "-M", megabytes), []
    total = median_of(
        lambda: timed(lambda: outputs.append(bgolly(*options, "-m", count, "-i", count, path)))
    )
    loading = median_of(lambda: timed(lambda: bgolly(*options, "-m", 0, path)))
    world = ls.load(path, engine="hashlife", memory=f"{megabytes}MB")
    check_agree(
        name, world.copy().step(count).population, int(outputs[0].split()[-1].replace(",", ""))
    )
    return our_seconds(world, count), total - loading


def _table_bytes(world: ls.World) -> int:
    jumper = automaton_of(world)._universe.stepper
    return jumper.memo.nbytes if jumper else 0


def _longest_slice() -> float:
    world, longest = ls.load(path_of("gotts-dots"), engine="hashlife"), 0.0
    request = Request(2**40, lambda: False)
    while world.generation < request.goal:
        size = _table_bytes(world)
        seconds = timed(lambda: automaton_of(world).step_towards(request, seconds=0))
        longest = max(longest, seconds * (size == _table_bytes(world)))
    return longest
