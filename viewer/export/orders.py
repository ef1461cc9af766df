"""What the window sends to the process that makes a film, as pickles."""

import pickle
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from lifescope.engine.grid.georeference import Georeference
from lifescope.engine.pattern_data import PatternData
from lifescope.engine.system.errors import LifescopeError
from lifescope.engine.system.memory import Budget
from lifescope.viewer.document.edit_log import Edit
from lifescope.viewer.export.film import Film
from lifescope.viewer.export.shots import Taken
from lifescope.viewer.view.viewport import Viewport


@dataclass(frozen=True)
class Order:
    film: Film
    path: Path
    budget: Budget


@dataclass(frozen=True)
class WorldOrder(Order):
    """The process steps a world of its own."""

    pattern: PatternData
    georeference: Georeference | None
    edits: tuple[Edit, ...]


@dataclass(frozen=True)
class StreamOrder(Order):
    """Only the window has a simulation's functions, so its shots follow, one by one."""

    count: int
    view: Viewport


class Stream:
    """The reel of those shots."""

    def __init__(self, order: StreamOrder, source: BinaryIO) -> None:
        self.count, self.view, self._source = order.count, order.view, source

    def taken(self, trails: bool) -> Taken:
        for _ in range(self.count):
            try:
                yield pickle.load(self._source)
            except EOFError:
                raise LifescopeError("the film was broken off, and is not saved") from None
