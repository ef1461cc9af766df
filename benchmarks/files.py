"""Times reading and writing RLE, and measures the memory that a billion cells take."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import lifescope as ls
from benchmarks.peers import bgolly
from benchmarks.table import Row, check_agree, duration, median_of, timed

# A child's peak includes its parent's size at the fork, so a small process starts the command.
_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
unit = 1 if sys.platform == "darwin" else 1024
print(unit * resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def peak_megabytes(*arguments: object) -> float:
    command = [sys.executable, "-m", "lifescope", *map(str, arguments)]
    return int(subprocess.check_output([sys.executable, "-c", _PEAK, *command])) / 1e6


def rows() -> Iterator[Row]:
    world = ls.soup(4096, seed=1, edges="open")
    with tempfile.TemporaryDirectory() as folder:
        path, copy = Path(folder, "soup.rle"), Path(folder, "copy.rle")
        save = median_of(lambda: timed(lambda: world.save(path)))
        load = median_of(lambda: timed(lambda: ls.load(path)))
        golly_load = median_of(lambda: timed(lambda: bgolly("-m", 0, path)))
        golly_save = (
            median_of(lambda: timed(lambda: bgolly("-m", 0, "-o", copy, path))) - golly_load
        )
        check_agree("RLE", world.population, ls.load(copy).population)
    for work, ours, theirs in (("Loading", load, golly_load), ("Saving", save, golly_save)):
        beside = f"bgolly {duration(theirs)}"
        yield Row(
            f"{work} a 4096² soup as RLE",
            duration(ours),
            beside,
            ours / theirs,
            "× the time",
            most=2,
        )

    peak = peak_megabytes("run", "--soup", 0.5, "--size", 32768, "-g", 100)
    yield Row("Peak memory, `run` on a 32768² soup", "", "", peak, " MB", most=800)
