"""Times what scripts use: arrays, cells, hexagons, counts, masks, `identify`, films and import."""

import math
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

import lifescope as ls
from benchmarks.files import peak_megabytes
from benchmarks.peers import our_seconds
from benchmarks.table import Row, check_agree, duration, gcups, median_of, timed
from lifescope.engine.system.choices import IDENTIFY_GENERATIONS

_SLOWER = "× the time"


def rows() -> Iterator[Row]:
    cells = ls.soup(8192, seed=1).to_array()
    world, packed = ls.from_array(cells), np.packbits(cells, axis=1)
    for work, ours, peer, theirs in (
        (
            "from_array",
            lambda: ls.from_array(cells),
            "packbits",
            lambda: np.packbits(cells, axis=1),
        ),
        ("to_array", world.to_array, "unpackbits", lambda: np.unpackbits(packed, axis=1)),
    ):
        mine, other = (median_of(lambda call=call: timed(call), 9) for call in (ours, theirs))
        yield Row(
            f"`{work}`, 8192² uint8",
            duration(mine),
            f"{peer} {duration(other)}",
            mine / other,
            _SLOWER,
            most=3,
        )

    with warnings.catch_warnings(action="ignore"):
        from gridkit import BoundedHexGrid

        hexagons = ls.from_grid(BoundedHexGrid(cells[:2048, :2048]), rule="B2/S34", engine="numba")
    squares = ls.from_array(cells[:2048, :2048], engine="numba")
    mine, other = our_seconds(hexagons, 960), our_seconds(squares, 960)
    speeds = [gcups(960 * 2048**2, seconds) for seconds in (mine, other)]
    yield Row(
        "A 2048² hexagonal grid",
        speeds[0],
        f"a square one {speeds[1]}",
        mine / other,
        _SLOWER,
        most=2,
    )

    yield populations_row()
    yield mask_row()
    yield from single_cell_rows()
    yield from identify_rows()

    with tempfile.TemporaryDirectory() as folder:
        film = (
            "render",
            "--soup",
            0.3,
            "--size",
            "320x180",
            "--pixels",
            "640x360",
            "-o",
            Path(folder, "a.mp4"),
        )
        long, short = (peak_megabytes(*film, "--frames", frames) for frames in (2000, 200))
    yield Row(
        "Peak memory, an MP4 of 2,000 frames",
        f"{long:.0f} MB",
        f"200 frames {short:.0f} MB",
        long / short,
        "×",
        most=1.2,
    )

    mine, other = (
        median_of(lambda name=name: _import_seconds(name), 9) for name in ("lifescope", "numpy")
    )
    yield Row(
        "`import lifescope`",
        duration(mine),
        f"numpy {duration(other)}",
        mine / other,
        _SLOWER,
        most=2,
    )
    first = median_of(lambda: _import_seconds("lifescope; lifescope.load('glider')"), 9)
    yield Row(
        "The same and a first `load`",
        duration(first),
        f"numpy {duration(other)}",
        first / other,
        _SLOWER,
    )


def populations_row(generations: int = 100_000) -> Row:
    soup = ls.soup(256, seed=1, rule="B2/S")
    ours = soup.copy().populations(generations)  # This run also loads numba.
    mine = median_of(lambda: timed(partial(soup.copy().populations, generations)))
    theirs: list[int] = []
    other = timed(lambda: theirs.extend(_seeds_in_numpy(soup.to_array(), generations)))
    check_agree("populations", int(ours.sum()), sum(theirs))
    return Row(
        f"`populations({generations:_})`, a 256² soup of B2/S",
        duration(mine),
        f"a numpy loop {duration(other)}",
        other / mine,
        least=15,
    )


def _seeds_in_numpy(first: np.ndarray, generations: int) -> Iterator[int]:
    """Yield the populations of B2/S on a torus, stepping by sums of uint8 slices."""
    padded = np.pad(first, 1)
    cells = padded[1:-1, 1:-1]
    yield np.count_nonzero(cells)
    for _ in range(generations):
        padded[0], padded[-1] = padded[-2], padded[1]
        padded[:, 0], padded[:, -1] = padded[:, -2], padded[:, 1]
        rows = padded[:-2] + padded[1:-1] + padded[2:]
        squares = rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:]
        born = (squares == 2) & (cells == 0)
        cells[:] = born
        yield np.count_nonzero(born)


def mask_row(side: int = 4096, generations: int = 1000) -> Row:
    """Time a board whose corners are masked, under B2/S, which keeps the rest of it busy."""
    rows, columns = np.ogrid[:side, :side]
    outside = np.hypot(rows - side / 2, columns - side / 2) > side / 2
    mine, other = (
        our_seconds(ls.soup(side, seed=1, mask=mask, rule="B2/S", engine="numba"), generations)
        for mask in (outside, None)
    )
    beside = f"no mask {duration(other)}"
    work = f"{generations:,} generations under a mask, {side}²"
    return Row(work, duration(mine), beside, mine / other, _SLOWER, most=1.3)


def single_cell_rows() -> Iterator[Row]:
    """Check that setting ten times as many single cells takes ten times as long."""
    for name, rule, engine, side in (
        ("the plane", "Life", "auto", 10**6),
        ("HashLife", "Life", "hashlife", 10**6),
        ("Larger than Life", "Bosco", "auto", 10**4),
    ):
        few, many = (_single_cell_seconds(rule, engine, side, count) for count in (10**4, 10**5))
        work = f"Setting and reading 100,000 scattered cells one by one, on {name}"
        yield Row(work, duration(many), f"10,000 {duration(few)}", many / few, _SLOWER, most=15)


def _single_cell_seconds(rule: str, engine: str, side: int, count: int) -> float:
    places = {(y, x) for y, x in np.random.default_rng(1).integers(side, size=(count, 2)).tolist()}
    world = ls.parse("!", rule=rule, engine=engine)
    started = time.process_time()
    for place in places:
        world[place] = 1
    check_agree("single cells", world.population, sum(world[place] for place in places))
    return time.process_time() - started


def identify_rows() -> Iterator[Row]:
    yield _identify_row("a 64² torus", 64, "wrap")
    yield _identify_row("a 256² torus", 256, "wrap", most=5)
    yield _identify_row("a 256² board with dead edges", 256, "dead", most=5)
    yield _identify_row("a 1024² torus", 1024, "wrap", most=3)
    yield _identify_row("a 256² soup on the plane", 256, "open")


def _identify_row(name: str, side: int, edges: str, most: float = math.inf) -> Row:
    """Time `identify`, beside just stepping to the end of the first cycle or to the limit."""

    def soup() -> ls.World:
        return ls.soup(side, seed=1, edges=edges, engine="numba")

    found = soup().identify()
    generations = IDENTIFY_GENERATIONS
    if found.period and found.settles_at is not None:
        generations = found.settles_at + found.period
    mine = median_of(lambda: timed(soup().identify), 5)
    other = median_of(lambda: timed(partial(soup().step, generations)), 5)
    beside = f"{generations:,} steps {duration(other)}"
    return Row(f"`identify`, {name}", duration(mine), beside, mine / other, _SLOWER, most=most)


def _import_seconds(name: str) -> float:
    script = f"import time; t = time.time(); import {name}; print(time.time() - t)"
    return float(subprocess.check_output([sys.executable, "-c", script]))
