"""HashLife beside Golly's, and "auto" beside our best engine."""

import statistics
from collections.abc import Iterator
from pathlib import Path

import lifescope as ls
from benchmarks.files import peak_megabytes
from benchmarks.peers import GOLLY_PATTERNS, bgolly, our_seconds
from benchmarks.stepping import plane_work
from benchmarks.table import Row, check_agree, duration, median_of, timed
from lifescope.engine.universes.auto import Request
from lifescope.engine.world import automaton_of

_WORK = {
    "metapixel-galaxy": 20,
    "gotts-dots": 40,
    "metacatacryst": 32,
    "twinprimes": 18,
    "Turing-Machine-3-state": 22,
}
_MEGABYTES, _FEW_MEGABYTES = 2000, 100
_GRACE = 0.2


def rows() -> Iterator[Row]:
    speedups, best = [], {}
    for name, power in _WORK.items():
        best[name], theirs = _race(name, power, _MEGABYTES)
        speedups.append(theirs / best[name])
        yield Row(
            f"{name}, 2^{power} generations",
            duration(best[name]),
            f"Golly {duration(theirs)}",
            speedups[-1],
            least=0.7,
        )
    yield Row("Geometric mean", "", "", statistics.geometric_mean(speedups), least=1.5)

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
    peak = peak_megabytes("run", _path("metacatacryst"), "-g", "2^32", "--memory", "100MB")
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

    ls.load("glider", engine="numba").step()
    for name, power in _WORK.items():
        yield _auto(f"{name}, 2^{power}", ls.load(_path(name)), 2**power, best[name])
    for (auto, generations), *named in zip(
        *map(plane_work, ("auto", "numba", "hashlife")), strict=True
    ):
        fastest = min(our_seconds(world, generations) for world, _ in named)
        yield _auto(
            f"{'1024² soup' if auto.soup else automaton_of(auto).name}, {generations:,}",
            auto,
            generations,
            fastest,
        )


def _path(name: str) -> Path:
    return next(GOLLY_PATTERNS.rglob(f"{name}.*"))


def _race(name: str, power: int, megabytes: int) -> tuple[float, float]:
    path, count = _path(name), 2**power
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


def _auto(name: str, world: ls.World, generations: int, best: float) -> Row:
    seconds = our_seconds(world, generations)
    ratio = max(0, seconds - _GRACE) / best
    return Row(
        f"auto, {name}",
        duration(seconds),
        f"our best {duration(best)}",
        ratio,
        "×, after 0.2 s",
        most=2,
    )


def _table_bytes(world: ls.World) -> int:
    jumper = automaton_of(world)._universe.stepper
    return jumper.memo.nbytes if jumper else 0


def _longest_slice() -> float:
    world, longest = ls.load(_path("gotts-dots"), engine="hashlife"), 0.0
    request = Request(2**40, lambda: False)
    while world.generation < request.goal:
        size = _table_bytes(world)
        seconds = timed(lambda: automaton_of(world).step_towards(request, seconds=0))
        longest = max(longest, seconds * (size == _table_bytes(world)))
    return longest
