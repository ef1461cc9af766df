"""The reel of a simulation or an array. It steps the model itself, and then puts it back."""

from contextlib import nullcontext

from lifescope.engine.errors import OptionError
from lifescope.engine.simulation.simulation import Model
from lifescope.engine.space.geometry import Rect
from lifescope.engine.universes.protocol import Stop
from lifescope.viewer.document.report import Report
from lifescope.viewer.document.simulation_report import SimulationReport
from lifescope.viewer.export.film import Film
from lifescope.viewer.export.shots import FRAMES, Taken, framing, with_even_sides
from lifescope.viewer.view import false_colour, limits
from lifescope.viewer.view.false_colour import Scale
from lifescope.viewer.view.lattice import Lattice
from lifescope.viewer.view.limits import Limits
from lifescope.viewer.view.themes import theme_named


class ModelShots:
    def __init__(
        self,
        model: Model,
        film: Film,
        moving: bool,
        even: bool,
        seen: Limits | None = None,
        stop: Stop = lambda: False,
    ) -> None:
        """`seen` are the limits that the window has come to. After `stop`, no more is taken."""
        if film.follow:
            raise OptionError("an array has no pattern to follow; give a region instead")
        self._model, self._film, self._stop = model, film, stop
        field = model.field()
        self._board = board = field.board
        self._lattice = Lattice.of_board(field.topology, field.place)
        self._seen = seen or limits.first_limits(model, field)
        whole = -(-model.length // int(film.every)) if model.length else FRAMES
        self.count = int(film.frames or (whole if moving else 1))
        # An array's x and y are its columns and rows.
        cells = Rect(*film.region).moved(board.x, board.y) if film.region else board
        view = film.view or framing(film, self._lattice.picture_of(cells))
        self.view = with_even_sides(view) if even else view

    def taken(self, trails: bool) -> Taken:
        model, film = self._model, self._film
        with model.borrowed() if self.count > 1 or film.generations else nullcontext():
            for frame in range(self.count):
                for _ in range(int(film.every if frame else film.generations)):
                    if self._stop():
                        return
                    model.step()
                yield self._report(), self.view

    def _report(self) -> Report:
        field, view = self._model.field(), self.view
        self._seen = limits.widened(field, self._seen)
        scale = Scale.of(field, self._seen, self._film.colours, theme_named(self._film.theme))
        cells = self._lattice.cells_under(view.visible(1))
        area = false_colour.area_for(self._board, cells, view.shift)
        raster = false_colour.raster_of(field, scale, area, view.shift)
        return SimulationReport.of(self._model, field, raster)
