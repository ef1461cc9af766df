"""`auto` on every file of Golly's collection that we open, where bgolly takes 0.1 to 5 s.

`python -m benchmarks.collection` lists every run.
"""

import statistics
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import lifescope as ls
from benchmarks.peers import GOLLY_PATTERNS, fastest_golly, load_kernels
from benchmarks.table import Row, check_agree, duration
from lifescope.engine.world import automaton_of

_LEAST_SECONDS, _MOST_SECONDS = 0.1, 5
_SHOWN = 5


def rows() -> Iterator[Row]:
    runs = sorted(_runs(), key=lambda row: row.result)
    yield from runs[:_SHOWN]
    yield _mean(runs)


def _mean(runs: list[Row]) -> Row:
    mean = statistics.geometric_mean(row.result for row in runs)
    return Row(f"Geometric mean of {len(runs)} runs", "", "", mean, least=2)


def _files() -> Iterator[tuple[Path, ls.World]]:
    for path in sorted(path for path in GOLLY_PATTERNS.rglob("*") if path.is_file()):
        with suppress(ls.LifescopeError):
            yield path, ls.load(path)


def _runs() -> Iterator[Row]:
    load_kernels()
    for path, world in _files():
        for generations in (10**4, 10**6):
            theirs = fastest_golly(world, path, generations, _MOST_SECONDS, _LEAST_SECONDS)
            if theirs is None:
                break
            if theirs.seconds >= _LEAST_SECONDS:
                ours = automaton_of(ls.load(path).step(generations))
                # Golly counts a B0 rule's picture.
                check_agree(path.name, ours.snapshot().cells.population, theirs.population)
                beside = f"{theirs.algorithm} {duration(theirs.seconds)}"
                work = f"{path.name}, {generations:,} generations"
                yield Row(
                    work, duration(ours.seconds), beside, theirs.seconds / ours.seconds, least=0.7
                )


if __name__ == "__main__":
    listed = []
    for run in _runs():
        print(run, flush=True)
        listed.append(run)
    print(_mean(listed))
