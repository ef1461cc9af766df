"""Which universe holds a pattern, and which back end steps it."""

from lifescope.engine.cells.quadtree import Cells
from lifescope.engine.choose.board import BoardChooser
from lifescope.engine.choose.chooser import AutoChooser, Chooser, Request
from lifescope.engine.choose.plane import PlaneChooser
from lifescope.engine.choose.setting import ENGINES, Setting, check_engine

__all__ = ["ENGINES", "AutoChooser", "Chooser", "Request", "Setting", "check_engine", "start"]


def start(setting: Setting, engine: str, cells: Cells, generation: int) -> Chooser:
    if engine != "auto":
        return Chooser(setting.make(engine, cells, generation))
    chooser = PlaneChooser if setting.topology.is_open else BoardChooser
    return chooser(setting, cells, generation)
