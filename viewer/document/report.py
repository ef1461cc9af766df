"""The `Report` in which a worker thread describes a world or model, and the request for one."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from lifescope.engine.formats.origin import Origin
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.georeference import Georeference
from lifescope.engine.pattern_data import Notes, inverted_area
from lifescope.engine.rules import spell
from lifescope.engine.rules.extended import History, Super
from lifescope.viewer.document.series import Plot
from lifescope.viewer.document.timeline import Past
from lifescope.viewer.view.camera import ShipTrack
from lifescope.viewer.view.colours import Colours
from lifescope.viewer.view.drawable import Drawable
from lifescope.viewer.view.themes import THEMES, Theme


@dataclass(frozen=True)
class ReportRequest:
    """What the window wants in each `Report` of a world or model.

    Giving the worker thread a different `ReportRequest` makes it send a new report.
    """

    cells: Rect | None = None
    """The rectangle of cells that the window wants an image of, or None for no image."""
    shift: int = 0
    """The scale at which the window wants the worker thread to draw the cells in view.

    Each texel of the image covers a square of cells whose side is `2**shift`.
    """
    theme: Theme = THEMES[0]
    colours: Colours = field(default_factory=Colours)
    needs_plots: bool = False
    fills_plot_gaps: bool = False
    """Whether to use idle time to count the population in generations that the plot lacks."""
    refines_raster: bool = False
    """Whether to use idle time to redraw a large array from all its cells, not just a sample."""
    pointed: tuple[int, int] | None = None
    """The cell under the pointer, whose value the window wants to show."""
    selection: Rect | None = None
    """The selected area, whose live cells the window wants counted."""
    counts_live_cells: bool = False
    """Whether to count only the live cells of a History or Super pattern, not marked dead ones."""
    ship_track: tuple[ShipTrack, int] | None = None
    """The trajectory of the spaceship that the view follows, and the generation on screen.

    For a `Report` of another generation, the `cells` rectangle is shifted by the distance that the
    ship moves between the two generations.
    """


class Reading(NamedTuple):
    """The value that one of a model's displayed arrays (a layer) holds in one grid cell."""

    value: Any
    """The value that a model's displayed array holds in one cell, or None for missing data.

    It is a Python number, or a list of colour channels.
    """
    label: str = ""
    """The legend's name for the cell's value in an array of categories, or "" if it has none."""


class Pointed(NamedTuple):
    """The cell of a model that is under the pointer, and what each layer holds there."""

    cell: tuple[int, int]
    row: int
    """The cell's row in the model's arrays, counted from the bottom with `origin="lower"`."""
    column: int
    readings: tuple[Reading, ...]
    coordinates: str = ""
    """The cell's coordinates as text, such as "lon 4.5, lat 52.25", from an xarray `DataArray`.

    It is empty if the array has no coordinates, or is on an evenly spaced map.
    """


@dataclass(frozen=True, kw_only=True)
class Report(Drawable):
    """All that the window knows of a world or a model at one generation.

    A field that does not apply keeps its default. So test for the field that you need, such as
    `rule` or `layers`, and not for the kind of document.
    """

    name: str
    generation: int
    fit_area: Rect | None
    """The rectangle that the Fit command shows, round the board or the pattern.

    It is in layout coordinates, the positions at which `Lattice` draws the cells.
    """
    georeference: Georeference | None = None
    origin: Origin | None = None
    """The file that the world or model was opened from or last saved to."""
    past: Past = field(default_factory=Past)
    nbytes: int = 0
    """The minimum memory, in bytes, that the world or model and its history need."""
    plots: tuple[Plot, ...] = ()
    """The plot of a world's population, or of each of a model's `measures`.

    The tuple is empty unless the window asked for plots, with `ReportRequest.needs_plots`.
    """

    # These fields describe cells that have a `rule`.

    population: int = 0
    live_population: int | None = None
    """How many of a world's cells are alive (in an odd state), under a History or Super rule.

    It is None unless the window asked for it, with `ReportRequest.counts_live_cells`.
    """
    engine: str = ""
    is_soup: bool = False
    """Whether the world began as a random soup, which can be started again from its seed."""
    notes: Notes = field(default_factory=Notes)
    selected: tuple[Rect, int] | None = None
    """The selected area and its population.

    It is None if the `ReportRequest` had no `selection`, or if the area is too costly to count or
    not all on the grid.
    """

    # These fields describe an array of numbers or colours.

    frames: int | None = None
    """The number of frames, if the tab plays a sequence of ready-made arrays. One array gives 1."""
    pointed: Pointed | None = None
    """The model's values in the cell under the pointer, or None if the pointer is off the grid."""

    @property
    def stacked(self) -> list[int]:
        """The indices of a model's layers, in the order that the window lists them.

        That order takes each panel (a stack of layers) in turn, the top layer first.
        """
        return list(dict.fromkeys(one for panel in self.panels for one in reversed(panel.layers)))

    @property
    def position(self) -> int:
        """The timeline slider's position: the generation, or the index in a sequence of arrays."""
        return self.generation % self.frames if self.frames else self.generation

    @property
    def last_position(self) -> int:
        """The highest generation, or index in a sequence of arrays, on the timeline's slider."""
        return self.frames - 1 if self.frames else self.past.furthest

    @property
    def has_rows_and_columns(self) -> bool:
        """Whether the grid of cells was made from an array, and still has that array's shape."""
        return bool(self.georeference and self.georeference.fits(self.topology))

    @property
    def map_georeference(self) -> Georeference | None:
        """The grid's geographic position, or None if it has none or the grid has been resized."""
        georeference = self.georeference
        is_map = self.has_rows_and_columns and georeference and georeference.bounds
        return georeference if is_map else None

    @property
    def rule_text(self) -> str:
        """The rule with its grid, as in `B3/S23:T64,64`. It is empty if there is no rule."""
        return spell(self.rule, self.topology) if self.rule else ""

    @property
    def has_dead_marks(self) -> bool:
        """Whether the rule is History or Super, so the population includes marked dead cells."""
        return isinstance(self.rule, History | Super)

    @property
    def is_inverted(self) -> bool:
        """Whether the cells' image is inverted, because a B0 rule has made the background alive."""
        rule = self.rule
        return rule is not None and inverted_area(rule, self.topology, self.generation) is not None
