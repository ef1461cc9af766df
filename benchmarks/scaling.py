"""Times the same jobs on 1, 2, 4 and more cores, each number of cores in a process of its own.

A process is confined to its cores by its CPU affinity, which macOS does not offer.
"""

import json
import subprocess
import sys
from collections.abc import Iterator

import psutil

import lifescope as ls
from benchmarks.peers import our_seconds
from benchmarks.search import rates
from benchmarks.table import Row, duration
from lifescope.engine.system.resources import usable_cores

_SOUPS_A_CORE = 20_000


def rows() -> Iterator[Row]:
    counts = [1 << power for power in range(usable_cores().bit_length())]
    times = {cores: _in_new_process(cores) for cores in counts}
    for work, alone in times[1].items():
        gains = {cores: alone / times[cores][work] for cores in counts}
        beside = ", ".join(f"{cores}: {gains[cores]:.1f}×" for cores in counts[1:-1])
        most = counts[-1]
        yield Row(
            f"{work}, on {most} cores",
            duration(times[most][work]),
            f"one core {duration(alone)}" + (beside and f"; {beside}"),
            gains[most],
        )


def _in_new_process(cores: int) -> dict[str, float]:
    command = sys.executable, "-m", "benchmarks.scaling", str(cores)
    return json.loads(subprocess.check_output(command))


def _seconds_for_each_job(cores: int) -> dict[str, float]:
    def soup(side: int, generations: int, **options: str) -> float:
        return our_seconds(ls.soup(side, seed=1, engine="numba", **options), generations)

    return {
        "1024² torus, 10,000 generations": soup(1024, 10_000),
        "4096² torus, 1,000 generations": soup(4096, 1000),
        "16384² torus, 200 generations": soup(16384, 200),
        "Tiles, 1024² soup, 10,000 generations": soup(1024, 10_000, edges="open"),
        "Tiles, 4096² soup, 2,000 generations": soup(4096, 2000, edges="open"),
        "Bosco's rule, 4096² torus, 50 generations": soup(4096, 50, rule="Bosco"),
        "Search, 100,000 soups": 100_000 / rates("Life", cores, cores * _SOUPS_A_CORE)[0],
    }


if __name__ == "__main__":
    process, wanted = psutil.Process(), int(sys.argv[1])
    process.cpu_affinity(process.cpu_affinity()[:wanted])
    print(json.dumps(_seconds_for_each_job(wanted)))
