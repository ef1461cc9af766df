"""The frames of a video of a model, which is a simulation or an array.

The model itself is stepped, not a copy, and is restored to its starting state afterwards.
"""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from itertools import chain

from lifescope.engine.algorithms.universe import Stop
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.models.field import Field
from lifescope.engine.models.model import Model
from lifescope.engine.system import notices
from lifescope.engine.system.errors import OptionError
from lifescope.viewer.export.film import DEFAULT_FRAME_COUNT, FilmRequest
from lifescope.viewer.export.frames import Frame, Frames
from lifescope.viewer.view.compositor import Compositor
from lifescope.viewer.view.lattice import Lattice
from lifescope.viewer.view.limits import Limits
from lifescope.viewer.view.themes import theme_named

_MOST_HELD_BYTES = 1 << 30
"""The most bytes of a model's frames to buffer while finding the range of their colour scale."""


class ModelFrames:
    """The `FrameSource` for an exported video of a model. The model is restored afterwards."""

    def __init__(
        self,
        request: FilmRequest,
        model: Model,
        seen: list[Limits | None] | None = None,
        stop: Stop = lambda: False,
    ) -> None:
        """Work out the number of frames, and the area to show, for an exported video of a model.

        `seen` is the lowest and highest of the model's values that the window has displayed, for
        the colour scale. The video ends early if `stop` returns true.
        """
        film = request.film
        if film.follow:
            raise OptionError("an array has no pattern to follow; give a region instead")
        self._model, self._film, self._stop = model, film, stop
        fields = model.fields()
        field, board = fields[0], fields[0].board
        self._compositor = Compositor(model, film.colours, seen)
        self._needs_limits = self._compositor.needs_limits(fields, film.colours)
        self._lattice = film.lattice_for(Lattice.of_board(field.topology, field.georeference))
        full_length = -(-model.length // int(film.every)) if model.length else DEFAULT_FRAME_COUNT
        self.count = int(film.frames or (full_length if request.is_animated else 1))
        # An array's x and y are its columns and rows.
        cells = Rect(*film.region).moved(board.x, board.y) if film.region else board
        self.view = request.first_view(lambda: self._lattice.layout_rect(cells))

    def frames(self) -> Frames:
        model, film = self._model, self._film
        with model.restored_afterwards() if self.count > 1 or film.generations else nullcontext():
            scale, has_told = None, False
            theme, view = theme_named(film.theme), self.view
            for frame, fields in enumerate(self._with_limits_ahead()):
                before, scale = scale, self._compositor.scales(fields, film.colours, theme)
                if before not in (None, scale) and not has_told:
                    has_told = True
                    notices.tell(
                        f"the film's colour scale changes from frame {frame:,} on, as the film is "
                        "too large to scan for its range first; give vmin and vmax"
                    )
                cells = self._lattice.cells_under(view.visible(1))
                drawable = self._compositor.draw(fields, film.colours, theme, cells, view.shift)
                yield Frame(replace(drawable, lattice=self._lattice), view)

    def _with_limits_ahead(self) -> Iterator[list[Field]]:
        """Return an iterator of a model's arrays, one for each video frame.

        If possible, all frames are scanned beforehand for their lowest and highest values. A video
        has no colour bar, so a value should keep one colour throughout. A `Recording` is simply
        read twice. Any other model may be random and cannot be run twice, so copies of its arrays
        are held, for as many frames as fit in memory.
        """
        fields = self._fields()
        if self.count == 1 or not self._needs_limits:
            return fields
        if self._model.length:
            with self._model.restored_afterwards():
                for _ in self._fields():
                    pass
            return fields
        room = min(_MOST_HELD_BYTES, self._model.budget.limit // 4)
        held = []
        fixed = self._model.view.fixed
        for frame in fields:
            held.append([one if fixed[n] else one.copy() for n, one in enumerate(frame)])
            size = sum(one.values.nbytes for n, one in enumerate(frame) if not fixed[n])
            room -= size
            if room < size:
                break
        return chain(held, fields)

    def _fields(self) -> Iterator[list[Field]]:
        """Step the model and yield each frame's array, tracking the range of values seen."""
        model, film = self._model, self._film
        for frame in range(self.count):
            for _ in range(int(film.every if frame else film.generations)):
                if self._stop():
                    return
                model.step()
            fields = model.fields()
            if self._needs_limits:
                self._compositor.widen(fields)
            yield fields
