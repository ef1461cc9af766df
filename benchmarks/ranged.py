"""Times Larger than Life: soups on a 1024² torus with one thread, and `auto` on Golly's files."""

import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

import lifescope as ls
from benchmarks.peers import GOLLY_PATTERNS, bgolly, our_seconds
from benchmarks.table import Row, check_agree, duration, gcups, timed
from lifescope.engine.algorithms.larger_than_life import numba_stepper
from lifescope.engine.rules.larger_than_life import WeightedNeighbourhood

_SIDE = 1024
_RADII = 2, 5, 10, 50
_TARGETS = {
    ("Moore", "M"): (40, 10, 5, 10),
    ("von Neumann", "N"): (60,) * 4,
    ("Circular", "C"): (20,) * 4,
}
_GOLLY_SECONDS = 0.25  # A run is made longer until bgolly takes this long.
_ALGORITHM = "-a", "Larger than Life"


def rows() -> Iterator[Row]:
    yield from soups()
    runs = sorted(files(), key=lambda row: row.result)
    yield from runs[:3]
    mean = statistics.geometric_mean(row.result for row in runs)
    yield Row(f"Geometric mean of {len(runs)} files", "", "", mean, least=2)


def soups() -> Iterator[Row]:
    for (name, code), targets in _TARGETS.items():
        for radius, target in zip(_RADII, targets, strict=True):
            with patch.object(numba_stepper, "cores", lambda: 1):
                world = ls.soup(_SIDE, seed=1, rule=_lively(radius, code), engine="numba")
                generations, theirs = _golly_on_copy_of(world)
                ours = our_seconds(world, generations)
            speeds = (gcups(generations * _SIDE**2, seconds) for seconds in (ours, theirs))
            yield Row(f"{name}, range {radius}", *speeds, theirs / ours, least=target)


def files() -> Iterator[Row]:
    ls.soup(64, rule="Bosco", engine="numba")  # Load the compiled code before timing.
    for path in sorted((GOLLY_PATTERNS / "Larger-than-Life").iterdir()):
        world = ls.load(path)
        generations, theirs = _golly_on(path, world)
        ours = our_seconds(world, generations)
        work = f"{path.name}, {generations:,} generations"
        yield Row(work, duration(ours), duration(theirs), theirs / ours, least=0.7)


def _lively(radius: int, code: str) -> str:
    """Return a rule under which a soup keeps changing all over, so that none of it is skipped."""
    cells = int(WeightedNeighbourhood(radius, code).weights.sum())
    half = cells // 2
    return f"R{radius},C0,M1,S{half}..{cells * 2 // 3},B1..{half},N{code}"


def _golly_on_copy_of(world: ls.World) -> tuple[int, float]:
    with tempfile.TemporaryDirectory() as folder:
        world.save(path := Path(folder, "soup.rle"))
        return _golly_on(path, world)


def _golly_on(path: Path, world: ls.World) -> tuple[int, float]:
    """Return the generations that bgolly ran, and its seconds without loading."""
    loading = min(timed(lambda: bgolly(*_ALGORITHM, "-q", "-q", "-m", 0, path)) for _ in range(2))
    generations, seconds = 1, 0.0
    while seconds < _GOLLY_SECONDS:
        generations *= 4 if seconds < _GOLLY_SECONDS / 3 else 2
        started = time.perf_counter()
        bgolly(*_ALGORITHM, "-q", "-q", "-m", generations, path)
        seconds = time.perf_counter() - started - loading
    population = int(bgolly(*_ALGORITHM, "-m", generations, path).split()[-1].replace(",", ""))
    check_agree(path.name, world.copy().step(generations).population, population)
    return generations, seconds
