"""Which universe holds a pattern, and which back end steps it."""

from lifescope.engine.cells.quadtree import Cells
from lifescope.engine.universes.auto.board import BoardChooser
from lifescope.engine.universes.auto.chooser import AutoChooser, Chooser, Request
from lifescope.engine.universes.auto.plane import PlaneChooser
from lifescope.engine.universes.factory import ENGINES, UniverseFactory, check_engine

__all__ = [
    "ENGINES",
    "AutoChooser",
    "Chooser",
    "Request",
    "UniverseFactory",
    "check_engine",
    "start",
]


def start(factory: UniverseFactory, engine: str, cells: Cells, generation: int) -> Chooser:
    if engine != "auto":
        return Chooser(factory.make(engine, cells, generation))
    chooser = PlaneChooser if factory.topology.is_open else BoardChooser
    return chooser(factory, cells, generation)
