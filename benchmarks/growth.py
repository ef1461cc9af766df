"""Checks that ten times the cells cost about ten times as much."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import lifescope as ls
from benchmarks.peers import our_seconds
from benchmarks.table import Row, duration, median_of, timed
from lifescope.engine.world import automaton_of
from lifescope.viewer.view.viewport import Viewport

_USUAL, _TENFOLD = 2048, 6476


def rows() -> Iterator[Row]:
    for kind, edges in (("board", "wrap"), ("plane", "open")):
        usual, tenfold = _costs(_USUAL, edges), _costs(_TENFOLD, edges)
        for work, seconds in tenfold.items():
            beside = f"{_USUAL}² {duration(usual[work])}"
            yield Row(
                f"{work}, a {_TENFOLD}² soup on a {kind}",
                duration(seconds),
                beside,
                seconds / usual[work],
                "× the time",
                most=15,
            )


def _costs(side: int, edges: str) -> dict[str, float]:
    world = ls.soup(side, seed=1, edges=edges, engine="numba")
    view = Viewport(1280, 720).fitted(automaton_of(world).extent)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "soup.rle")
        return {
            "Save": median_of(lambda: timed(lambda: world.save(path))),
            "Load": median_of(lambda: timed(lambda: ls.load(path))),
            "Step 96 generations": our_seconds(world, 96),
            "Rasterise, fitted": median_of(
                lambda: timed(lambda: automaton_of(world).raster(view.visible(), view.shift))
            ),
        }
