"""A row of results, and the functions that take and format its figures."""

import math
import os
import statistics
import subprocess
import sysconfig
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

REPEATS = 3
LIFESCOPE = Path(sysconfig.get_path("scripts"), "lifescope")
HEADINGS = "Work", "lifescope", "Beside", "Result", "Target"


@dataclass(frozen=True)
class Row:
    """One result, with the bounds `least` and `most` that it should lie between."""

    work: str
    ours: str
    beside: str
    result: float
    unit: str = "× as fast"
    least: float = 0
    most: float = math.inf
    loading: str | None = None

    @property
    def met(self) -> bool:
        return self.least <= self.result <= self.most

    def __str__(self) -> str:
        target = (
            f"≥ {self.least:g}"
            if self.least
            else f"≤ {self.most:g}"
            if self.most < math.inf
            else ""
        )
        places = (
            0
            if self.result >= 100 or isinstance(self.result, int)
            else 1
            if self.result >= 10
            else 2
        )
        result = f"{self.result:.{places}f}{self.unit}"
        cells = (
            self.work,
            self.ours,
            *([self.loading] if self.loading else []),
            self.beside,
            result,
            target + ("" if self.met else " **missed**"),
        )
        return f"| {' | '.join(cells)} |"


def median_of(measure: Callable[[], float], repeats: int = REPEATS) -> float:
    return statistics.median(measure() for _ in range(repeats))


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def process_seconds(*command: object, **variables: str) -> float:
    """Time a whole process, with Python's bytecode cached as it is in an ordinary installation."""
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""} | variables
    arguments = list(map(str, command))
    return timed(
        lambda: subprocess.run(arguments, env=environment, capture_output=True, check=True)
    )


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"


def gcups(cell_updates: float, seconds: float) -> str:
    rate = cell_updates / seconds / 1e9
    return f"{rate:,.0f} Gcups" if rate >= 100 else f"{rate:.3g} Gcups"


def check_agree(what: str, ours: int, theirs: int) -> None:
    if ours != theirs:
        raise SystemExit(f"{what}: our population is {ours:,}, but the peer's is {theirs:,}")
