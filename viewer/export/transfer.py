"""The orders for films that the window sends to a child process, which `film_child.py` runs.

They are kept apart from that file because the window's workspace must not import pygfx.
"""

from dataclasses import dataclass
from pathlib import Path

from lifescope.engine.grid.georeference import Georeference
from lifescope.engine.pattern_data import PatternData
from lifescope.engine.system.memory import Budget
from lifescope.viewer.document.edit_log import Edit
from lifescope.viewer.export.film import Film
from lifescope.viewer.view.viewport import Viewport

MAKE_FILM = "lifescope.viewer.export.film_child:make_film"
"""The name of the function that carries out an order."""


@dataclass(frozen=True)
class Order:
    film: Film
    path: Path
    budget: Budget


@dataclass(frozen=True)
class WorldOrder(Order):
    """An order for a film of a world, of which the child steps its own copy."""

    pattern: PatternData
    georeference: Georeference | None
    edits: tuple[Edit, ...]
    """The edits that the script's `on_step` makes during the film."""


@dataclass(frozen=True)
class StreamOrder(Order):
    """An order for a film of a model, whose `count` frames follow it as separate messages.

    The window steps the model itself, since only its process has the user's functions.
    """

    count: int
    view: Viewport
