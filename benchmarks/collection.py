"""Compares `auto` with bgolly on each file of Golly's collection that takes it 0.1 to 5 s.

`python -m benchmarks.collection` lists every run; add `3x3` or `others` for one group.
"""

import statistics
import sys
from collections.abc import Iterator
from pathlib import Path

import lifescope as ls
from benchmarks.peers import GOLLY_PATTERNS, fastest_golly, load_kernels
from benchmarks.table import Row, check_agree, duration
from lifescope.engine.rules.larger_than_life import LargerThanLife
from lifescope.engine.rules.tables import TableRule
from lifescope.engine.world import automaton_of

_LEAST_SECONDS, _MOST_SECONDS = 0.1, 5
_SHOWN = 5
_GROUPS = {"3x3": "Life and its 3×3 kin", "others": "tables and Larger than Life"}


def rows() -> Iterator[Row]:
    for group in _GROUPS:
        runs = sorted(_runs(group), key=lambda row: row.result)
        yield from runs[:_SHOWN]
        yield _mean(runs, group)


def _mean(runs: list[Row], group: str) -> Row:
    mean = statistics.geometric_mean(row.result for row in runs)
    return Row(f"Geometric mean of {len(runs)} runs, {_GROUPS[group]}", "", "", mean, least=2)


def _files() -> Iterator[tuple[Path, ls.World]]:
    for path in sorted(path for path in GOLLY_PATTERNS.rglob("*") if path.is_file()):
        if path.suffix not in (".zip", ".lua"):
            yield path, ls.load(path)


def _runs(group: str) -> Iterator[Row]:
    load_kernels()
    for path, world in _files():
        if isinstance(automaton_of(world).rule, TableRule | LargerThanLife) != (group == "others"):
            continue
        for generations in (10**4, 10**6):
            theirs = fastest_golly(world, path, generations, _MOST_SECONDS, _LEAST_SECONDS)
            if theirs is None:
                break
            if theirs.seconds >= _LEAST_SECONDS:
                ours = automaton_of(ls.load(path).step(generations))
                # Under a B0 rule Golly counts the stored cells, not the true ones.
                check_agree(path.name, ours.snapshot().cells.population, theirs.population)
                beside = f"{theirs.algorithm} {duration(theirs.seconds)}"
                work = f"{path.name}, {generations:,} generations"
                yield Row(
                    work, duration(ours.seconds), beside, theirs.seconds / ours.seconds, least=0.7
                )


if __name__ == "__main__":
    for chosen in sys.argv[1:] or _GROUPS:
        listed = []
        for run in _runs(chosen):
            print(run, flush=True)
            listed.append(run)
        print(_mean(listed, chosen))
