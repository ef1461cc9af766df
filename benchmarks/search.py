"""Compares the soup search with bgolly, with itself in other rules, and with Catagolue's counts."""

import math
import statistics
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import suppress

import psutil

import lifescope as ls
from benchmarks.peers import GOLLY_PATTERNS, bgolly
from benchmarks.table import Row, duration, median_of, timed
from lifescope.engine.search.coordinator import Search
from lifescope.engine.system.processes import ProcessExecutor, default_count

_ROOT = "k_lifescope"
_SOUPS = 100_000
_PARTS, _SOUPS_A_PART = 40, 5_000
# Percentages of 1.77e14 objects, in B3/S23 and C1.
_CATAGOLUE = {
    "xs4_33": 30.888,
    "xp2_7": 28.685,
    "xs6_696": 16.369,
    "xq4_153": 8.782,
    "xs7_2596": 4.829,
    "xs5_253": 4.465,
    "xs6_356": 3.076,
    "xs4_252": 0.9722,
    "xs8_6996": 0.9457,
    "xs7_25ac": 0.3132,
}


def rows() -> Iterator[Row]:
    yield from speeds()
    yield shares()
    yield from memory()


def speeds() -> Iterator[Row]:
    # apgsearch does 2,700 soups in the time of this job.
    breeder = GOLLY_PATTERNS / "Life/Breeders/breeder.lif"
    job = "-a", "QuickLife", "-i", 6000, "-m", 6000, breeder
    golly = median_of(lambda: timed(lambda: bgolly(*job)))
    soups, generations = rates("Life", 1)
    beside = f"6,000 generations of breeder.lif on QuickLife {duration(golly)}"
    work = "Life, one core"
    yield Row(work, f"{soups:,.0f} soups/s", beside, soups * golly, " soups in that time", 4000)
    both, _ = rates("Life", 2)
    beside = f"one {soups:,.0f} soups/s"
    yield Row("Life, two cores", f"{both:,.0f} soups/s", beside, both / soups, least=1.8)
    for rule in ("HighLife", "B3/S2-i34q"):
        own_soups, own = rates(rule, 1, _SOUPS // 4)
        yield Row(
            f"{rule}, one core",
            f"{own_soups:,.0f} soups/s, {own / 1e6:.2f} million generations/s",
            f"Life {generations / 1e6:.2f} million",
            own / generations,
            least=0.2,
        )


def rates(rule: str, workers: int, soups: int = _SOUPS) -> tuple[float, float]:
    """Return soups and generations a second, for workers that have only just loaded."""
    with ProcessExecutor(workers) as processes:
        ls.search(4 * workers, _ROOT, rule, executor=processes)
        started = time.perf_counter()
        found = ls.search(soups, _ROOT, rule, executor=processes)
        seconds = time.perf_counter() - started
    return found.soups / seconds, found.generations / seconds


def shares() -> Row:
    """Compare the shares of the ten commonest objects with Catagolue's.

    A soup's objects are not independent, so the standard error comes from how whole searches vary.
    """
    with ProcessExecutor(default_count()) as processes:
        parts = [_objects(f"{_ROOT}_{part}_", processes) for part in range(_PARTS)]
    whole = sum(parts, Counter())
    if {code for code, _ in whole.most_common(10)} != set(_CATAGOLUE):
        raise SystemExit("the ten commonest objects are not Catagolue's")

    def errors_off(code: str) -> float:
        share = whole[code] / whole.total()
        spread = statistics.stdev(part[code] - share * part.total() for part in parts)
        return abs(share - _CATAGOLUE[code] / 100) / (spread * math.sqrt(_PARTS) / whole.total())

    worst = max(_CATAGOLUE, key=errors_off)
    return Row(
        f"The worst share of the ten commonest objects, in {_PARTS * _SOUPS_A_PART:,} soups",
        f"{worst} {100 * whole[worst] / whole.total():.4f}%",
        f"Catagolue {_CATAGOLUE[worst]}%",
        errors_off(worst),
        " standard errors",
        most=3,  # By chance the worst of ten is beyond this once in twenty times.
    )


def _objects(root: str, executor: Executor) -> Counter[str]:
    return ls.search(_SOUPS_A_PART, root, executor=executor).objects


def memory() -> Iterator[Row]:
    search = Search(1_000_000, _ROOT)
    peaks = [0, 0]  # The peak of memory in each half of the search.

    def look() -> None:
        half = 2 * search.totals.soups >= search.soups
        for worker in psutil.Process().children():
            with suppress(psutil.Error):
                peaks[half] = max(peaks[half], worker.memory_info().rss)

    search.run(on_tick=look)
    first, second = (peak / 1e6 for peak in peaks)
    work = "A worker's memory, in a million soups"
    yield Row(work, f"{max(first, second):.0f} MB", "", max(first, second), " MB", most=500)
    work = "The same, in the second half"
    yield Row(work, f"{second:.0f} MB", f"the first {first:.0f} MB", second / first, "×", most=1.1)
