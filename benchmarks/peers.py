"""bgolly, and the gather method of GridKit's example."""

import subprocess
import tempfile
import warnings
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import lifescope as ls
from benchmarks.table import check_agree, median_of, timed
from lifescope.engine.world import automaton_of

GOLLY_PATTERNS = Path("/usr/share/golly/Patterns")
_PATIENCE_SECONDS = 5


def bgolly(*arguments: object, timeout: float | None = None) -> str:
    return subprocess.check_output(
        ["bgolly", *map(str, arguments)], text=True, stderr=subprocess.STDOUT, timeout=timeout
    )


def best_algorithm(world: ls.World, generations: int) -> str:
    """Of bgolly's two for a two-state rule. The second is given only as long as the first took."""
    seconds = {}
    with tempfile.TemporaryDirectory() as folder:
        world.save(path := Path(folder, "pattern.rle"))
        stepping = "-m", world.generation + generations, "-i", generations, path
        for name in ("HashLife", "QuickLife"):
            patience = min(seconds.values(), default=_PATIENCE_SECONDS)
            with suppress(subprocess.TimeoutExpired):
                seconds[name] = timed(partial(bgolly, "-a", name, *stepping, timeout=patience))
    return min(seconds, key=seconds.__getitem__)


def our_seconds(world: ls.World, generations: int) -> float:
    return median_of(lambda: automaton_of(world.copy().step(generations)).seconds)


@dataclass(frozen=True)
class Race:
    ours: float
    golly: float

    @classmethod
    def run(cls, world: ls.World, generations: int, algorithm: str = "QuickLife") -> "Race":
        """Stepping alone: the time that bgolly takes to start and load is subtracted."""
        with tempfile.TemporaryDirectory() as folder:
            world.save(path := Path(folder, "pattern.rle"))
            end = world.generation + generations
            # One long step, as bgolly counts the population after each.
            stepping, outputs = ("-a", algorithm, "-m", end, "-i", generations, path), []
            total = median_of(lambda: timed(lambda: outputs.append(bgolly(*stepping))))
            loading = median_of(lambda: timed(lambda: bgolly("-a", algorithm, "-m", 0, path)))
        population = int(outputs[0].split()[-1].replace(",", ""))
        check_agree(automaton_of(world).name, world.copy().step(generations).population, population)
        return cls(our_seconds(world, generations), total - loading)

    @property
    def speedup(self) -> float:
        return self.golly / self.ours


class Gather:
    """Sums each cell's neighbours through index arrays from gridkit, inside a dead outer ring."""

    def __init__(self, cells: NDArray[np.uint8]) -> None:
        with warnings.catch_warnings(action="ignore"):
            from gridkit import BoundedRectGrid

            grid = BoundedRectGrid(np.pad(cells, 1))
            inner = np.pad(np.ones(cells.shape, bool), 1).ravel()
            around = grid.neighbours(grid.indices, connect_corners=True).ravel()
            self._around = tuple(
                ids.reshape(-1, 8)[inner] for ids in grid.grid_id_to_numpy_id(around)
            )
        self._padded = grid.data.copy()
        self.cells = self._padded[1:-1, 1:-1]

    def step(self) -> None:
        count = self._padded[self._around].sum(axis=1).reshape(self.cells.shape)
        self.cells[:] = (count == 3) | (count == 2) & (self.cells == 1)
