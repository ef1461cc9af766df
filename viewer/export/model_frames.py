"""The frames of an exported video of a model, which is a simulation or an array.

The model itself is stepped, not a copy, and is restored to its starting state afterwards.
Generations that the model has already run are replayed, with the changes that the user made in them
by moving sliders or painting cells.
"""

from collections import deque
from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import replace
from itertools import chain

from lifescope.engine.algorithms.universe import Stop
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.models.device_cells import DeviceCells
from lifescope.engine.models.field import Field
from lifescope.engine.models.model import Model
from lifescope.engine.system import notices
from lifescope.engine.system.errors import OptionError
from lifescope.viewer.export.captions import Captions
from lifescope.viewer.export.film import DEFAULT_FRAME_COUNT, FilmRequest
from lifescope.viewer.export.frames import Frame, Frames
from lifescope.viewer.export.layout import Layout
from lifescope.viewer.view import false_colour
from lifescope.viewer.view.compositor import Compositor, upright
from lifescope.viewer.view.drawable import Drawable
from lifescope.viewer.view.lattice import Lattice
from lifescope.viewer.view.limits import Limits
from lifescope.viewer.view.themes import theme_named

_MOST_HELD_BYTES = 1 << 30
"""The most bytes of a model's arrays to buffer while finding a video's colour scale limits."""

_FrameFields = tuple[int, list[Field]]
"""One video frame of a model: the generation's number, and the arrays to draw for it."""


class ModelFrames:
    """Supplies the frames of an exported video of a model. The model is restored afterwards."""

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
        self._model, self._request, self._film, self._stop = model, request, film, stop
        self._theme = theme_named(film.theme)
        fields = model.fields()
        field, board = fields[0], fields[0].board
        self._compositor = Compositor(model, film.colours, seen)
        self._needs_limits = self._compositor.needs_limits(fields, film.colours)
        self._lattice = film.lattice_for(Lattice.of_board(field.topology, field.georeference))
        full_length = -(-model.length // int(film.every)) if model.length else DEFAULT_FRAME_COUNT
        self.count = int(film.frames or (full_length if request.is_animated else 1))
        # An array's x and y are its columns and rows.
        cells = Rect(*film.region).moved(board.x, board.y) if film.region else board
        self._subject, self._board = map(self._lattice.layout_rect, (cells, board))
        self.size = film.pixels or self._layout_for(model.generation, fields).size

    def frames(self) -> Frames:
        colours, layout, first_scales, has_told = self._film.colours, None, None, False
        with closing(self._with_limits_ahead()) as run:
            for frame, (generation, fields) in enumerate(run):
                layout = layout or self._layout_for(generation, fields)
                scales = self._compositor.scales(fields, colours, self._theme)
                first_scales = first_scales or scales
                if scales != first_scales and not has_told:
                    has_told = True
                    notices.tell(
                        f"the film's colour scale changes from frame {frame:,} on, as the film is "
                        "too large to keep in memory; give vmin and vmax"
                    )
                view = layout.view
                cells = self._lattice.cells_under(view.visible(1))
                drawable = self._compositor.draw(fields, colours, self._theme, cells, view.shift)
                drawable = replace(drawable, lattice=self._lattice)
                yield Frame(drawable, view, self._captions_of(generation, drawable), layout)

    def _layout_for(self, generation: int, fields: list[Field], is_bare: bool = False) -> Layout:
        no_cells = self._compositor.draw(fields, self._film.colours, self._theme, None, 0)
        captions = self._captions_of(generation, no_cells)
        captions = captions.bare() if is_bare else captions
        return self._request.layout_for(captions, lambda: self._subject, self._board)

    def _captions_of(self, generation: int, drawable: Drawable) -> Captions:
        model, film = self._model, self._film
        captions = Captions.of(
            drawable, film.colours, self._theme, model.name, generation, model.length
        )
        return captions if film.legend else captions.bare()

    def _with_limits_ahead(self) -> Generator[_FrameFields, None, None]:
        """Yield a model's arrays for each video frame, after finding the colour scale's limits.

        A value should keep one colour throughout a video. If the frames fit in memory, the model is
        run once and copies of them are held. If not, a model is run twice if it can be repeated: it
        plays stored frames, takes an `rng` argument or has a `setup` function. Any other model may
        be random or have side effects, so it is run once, and only the frames that fit in memory
        are scanned in advance.
        """
        model = self._model
        if self.count > 1 and self._needs_limits:
            with self._restoring():
                run = self._run()
                held = [] if model.length else self._hold(run)
                repeats = model.length or (model.first and (model.uses_rng or model.has_setup))
                if len(held) == self.count or not repeats:
                    yield from chain(held, run)
                    return
                held.clear()
                deque(run, maxlen=0)
        with self._restoring():
            yield from self._run()

    def _restoring(self) -> AbstractContextManager[None]:
        steps = self.count > 1 or self._film.generations
        return self._model.restored_afterwards() if steps else nullcontext()

    def _hold(self, run: Iterator[_FrameFields]) -> list[_FrameFields]:
        """Copy a model's arrays for as many of a video's first frames as fit in memory."""
        room, fixed = min(_MOST_HELD_BYTES, self._model.budget.limit // 4), self._model.view.fixed
        held = []
        for generation, fields in run:
            copies = [
                (one, 0) if fixed[n] else self._copy_of(one, fields) for n, one in enumerate(fields)
            ]
            held.append((generation, [one for one, _ in copies]))
            size = sum(nbytes for _, nbytes in copies)
            room -= size
            if room < size:
                break
        return held

    def _copy_of(self, field: Field, fields: list[Field]) -> tuple[Field, int]:
        """Return a copy of `field`, a model's array in one video frame, and its size in bytes.

        If the array is on a GPU or another device, only the cells that the video shows are copied.
        `fields` is all the arrays of that frame.
        """
        film = self._film
        values = upright(field, film.colours).values
        if not isinstance(values, DeviceCells):
            return field.copy(), values.nbytes
        # The legends are not known yet, so use the layout without them, whose cells are largest.
        # A view from the window may show more cells once legends reshape it, so it gets a margin.
        view = self._layout_for(0, fields, is_bare=True).view
        cells = self._lattice.cells_under(view.visible(1))
        cells = cells.grown(cells.width // 4, cells.height // 4) if film.view else cells
        area = false_colour.area_for(field.board, cells, view.shift) or Rect(0, 0, 1, 1)
        stride = false_colour.stride_for(area, view.shift)
        values, nbytes = values.sampled(*false_colour.slices_of(area, stride))
        return upright(replace(field, values=values), film.colours), nbytes

    def _run(self) -> Iterator[_FrameFields]:
        """Step the model, and yield its generation and arrays for each frame of an exported video.

        Any automatic limits of the colour scales are widened to cover those arrays' values.
        """
        model, film = self._model, self._film
        for frame in range(self.count):
            for _ in range(int(film.every if frame else film.generations)):
                if self._stop():
                    return
                model.repeat_step()
            fields = model.fields()
            if self._needs_limits:
                self._compositor.widen(fields)
            yield model.generation, fields
