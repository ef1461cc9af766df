"""The options for exporting a picture or a video (GIF or MP4), and the size that they give it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import islice
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from lifescope.engine.grid.geometry import Rect
from lifescope.engine.system import atomic
from lifescope.engine.system.errors import FileError, OptionError, describe_count, describe_value
from lifescope.engine.system.extras import require
from lifescope.engine.system.memory import Budget
from lifescope.engine.system.numbers import whole_number
from lifescope.viewer.export.captions import Captions
from lifescope.viewer.export.layout import Layout, Size, cropped, pixels_of
from lifescope.viewer.view.camera import ShipTrack
from lifescope.viewer.view.colours import Colours
from lifescope.viewer.view.lattice import Lattice
from lifescope.viewer.view.themes import theme_named
from lifescope.viewer.view.viewport import MAX_SCALE, Viewport, middle_of

DEFAULT_FRAME_COUNT = 60
"""The number of frames in an exported video if the user gives none.

A pattern's period, or the number of frames that a model has stored, takes precedence.
"""

_MAX_SIDE = 4096  # Even with hexagons' shear, the texture is within the 8192 that all GPUs allow.
_MAX_FPS = 240
_MAX_GIF_FPS = 50  # Browsers slow down a GIF whose frames last under 20 ms.
_MAX_FRAMES = 1_000_000

# Limits on the size of a picture for which no size is asked, in pixels.
_LARGEST_DEFAULT = Viewport(1024, 768)
_MIN_DEFAULT_SIDE = 16
_MAX_DEFAULT_CELL, _MAX_CAPTIONED_CELL = 24, 48


@dataclass(frozen=True)
class Film:
    """The validated options for exporting a picture or video, mostly from `lifescope.render`.

    An instance holds only plain values, so it can be sent to another process.
    """

    generations: int = 0
    frames: int | None = None
    every: int = 1
    fps: float = 10
    pixels: tuple[int, int] | None = None
    region: tuple[int, int, int, int] | None = None
    follow: bool = False
    theme: str = "light"
    view: Viewport | None = None
    """The window's viewport, if an exported picture or video is to show just what the window does.

    It overrides any `region` of cells that was asked for, and is scaled to fit the size `pixels`.
    """
    cell_size: int | None = None
    """The exact side of a cell in an exported picture, in pixels, if the user chose one."""
    grid: bool | None = None
    """Whether to draw grid lines. If it is None, they fade in with the zoom, as in the window."""
    colours: Colours = field(default_factory=Colours)
    is_cropped: bool = False
    """Whether an exported image hides cells outside the requested `region`, even if they fit."""
    ship_track: ShipTrack | None = None
    """The path of a spaceship that the window is following, for an exported video to follow too."""
    legend: bool = False
    """Whether exported pictures show a name, the generation or date, panel titles and legends."""

    def __post_init__(self) -> None:
        theme_named(self.theme)
        whole_number(self.generations, "the number of generations", 0)
        whole_number(self.every, "the generations between frames", 1)
        frames = 1 if self.frames is None else self.frames
        if whole_number(frames, "the number of frames", 1) > _MAX_FRAMES:
            raise OptionError(f"a film has at most {_MAX_FRAMES:,} frames; ask for fewer")
        if not (isinstance(self.fps, Real) and 0.01 <= self.fps <= _MAX_FPS):
            raise OptionError(
                f"the frame rate must be from 0.01 to {_MAX_FPS}, not {describe_value(self.fps)}"
            )
        if self.grid is not None and not isinstance(self.grid, int | np.bool_):
            raise OptionError(f"grid must be True or False, not {describe_value(self.grid)}")
        if not isinstance(self.legend, int | np.bool_):
            raise OptionError(f"legend must be True or False, not {describe_value(self.legend)}")
        if self.cell_size is not None:
            self._set("cell_size", whole_number(self.cell_size, "the size of a cell", 1))
            if self.cell_size > _MAX_SIDE:
                raise OptionError(
                    f"a cell is at most {_MAX_SIDE} pixels wide; ask for smaller cells"
                )
        if self.pixels is not None:
            self._normalise_pixels()
        if self.region is not None:
            self._normalise_region()

    def _normalise_pixels(self) -> None:
        given = _items(self.pixels, 2, "pixels must be (width, height)")
        sides = tuple(whole_number(side, "a side in pixels", 1) for side in given)
        if max(sides) > _MAX_SIDE:
            raise OptionError(
                f"a picture is at most {_MAX_SIDE} pixels a side; ask for a smaller one"
            )
        self._set("pixels", sides)

    def _normalise_region(self) -> None:
        given = _items(self.region, 4, "the region must be (x, y, width, height)")
        if self.follow:
            raise OptionError("a fixed region cannot follow the pattern; give only one of the two")
        try:
            x, y = map(int, given[:2])
        except (TypeError, ValueError, OverflowError):
            raise OptionError(
                f"the region must start at two numbers, not {describe_value(given[:2])}"
            ) from None
        sides = [whole_number(side, "a side of the region", 1) for side in given[2:]]
        self._set("region", (x, y, *sides))

    def _set(self, name: str, value: object) -> None:
        """Set one of the frozen export options, to replace a list or numpy value by a plain one."""
        object.__setattr__(self, name, value)

    def lattice_for(self, own: Lattice) -> Lattice:
        """Return the cell geometry for an export, given the world's or model's usual one, `own`.

        The two differ only if the user set `cell_size`, which asks for square cells although a
        geographic raster's may be oblong.
        """
        return replace(own, stretch=Lattice().stretch) if self.cell_size else own

    def exact_view(self, subject: Rect) -> Viewport | None:
        """Return a viewport centred on the rectangle `subject`, sized as the user asked.

        Return None if the user gave neither `cell_size` nor `pixels`.
        """
        if not (size := self.cell_size):
            return self.pixels and Viewport(*self.pixels).fitted(subject, fill=1)
        width, height = self.pixels or (size * subject.width, size * subject.height)
        if max(width, height) > _MAX_SIDE:
            raise OptionError(
                f"the picture would be {describe_count(width)}×{describe_count(height)} pixels, "
                f"and a side is at most {_MAX_SIDE}; ask for smaller cells, or a region"
            )
        return Viewport(width, height, scale=float(size)).centred(*middle_of(subject))

    def check_destination(self, path: Path) -> None:
        """Raise an error if `path` cannot be written, or its format cannot hold this export.

        The format may not allow the requested number of frames, frame rate or size.
        """
        suffix = path.suffix.lower()
        if suffix in (".pdf", ".svg", ".svgz", ".eps", ".ps", ".pgf"):
            raise FileError(
                f"{path}: only matplotlib writes {suffix} figures",
                "in Python, call ls.plot(thing) and save its figure, or end the name in .png",
            )
        if suffix not in (".png", ".gif", ".mp4"):
            raise FileError(
                f"{path}: the name gives no picture format; end it in .png, .gif or .mp4"
            )
        if suffix == ".png" and self.frames not in (None, 1):
            raise OptionError(f"{path}: a PNG holds one frame; end the name in .gif or .mp4")
        if suffix == ".gif" and self.fps > _MAX_GIF_FPS:
            raise OptionError(f"a GIF shows at most {_MAX_GIF_FPS} frames a second; use .mp4")
        if suffix == ".mp4":
            require("av", "video", "MP4")
            if self.pixels and (self.pixels[0] % 2 or self.pixels[1] % 2):
                raise OptionError(
                    "an MP4's width and height must be even; add a pixel to an odd side"
                )
        atomic.check_destination(path)


@dataclass(frozen=True)
class FilmRequest:
    """The options for exporting a picture or video, with its destination and memory limit."""

    film: Film
    path: Path | None
    """The file to write an exported picture or video to, or None to return its pixels."""
    budget: Budget
    largest: Viewport = _LARGEST_DEFAULT
    """The maximum width and height of an exported image, if the user gives no size."""

    @property
    def is_animated(self) -> bool:
        """Whether the export can hold several frames: a GIF, an MP4, or an array of frames."""
        return self._suffix != ".png" if self.path else self.film.frames is not None

    @property
    def _suffix(self) -> str:
        return self.path.suffix.lower() if self.path else ""

    def layout_for(
        self, captions: Captions, find_subject: Callable[[], Rect], board: Rect | None
    ) -> Layout:
        """Return the positions of the cells and captions in an exported picture or video.

        `find_subject` returns the rectangle to show. That function may be slow, and is not called
        if the export uses the window's own viewport. If there are captions, the window's viewport
        is cropped to `board`, the rectangle of a bounded grid, so that the captions lie close to
        the cells. Both rectangles are in drawing coordinates, where a square cell is 1 by 1.
        """
        film, has_captions = self.film, not captions.is_bare
        if seen := film.view:
            seen = cropped(seen, pixels_of(board, seen)) if board and has_captions else seen
            subject = board or seen.visible()
        else:
            subject = find_subject()

        def fit(room: Size) -> Viewport:
            view = _resized(seen, room) if seen else replace(film, pixels=room).exact_view(subject)
            assert view
            if has_captions and film.grid is False and not (seen or film.cell_size):
                # Without grid lines, cells of unequal size hardly show, so fill all the room.
                filling = min(Fraction(room[0], subject.width), Fraction(room[1], subject.height))
                view = replace(view, scale=max(view.scale, float(filling)))
            return cropped(view, pixels_of(subject, view)) if has_captions else view

        if film.pixels:
            layout = Layout.within(film.pixels, captions, fit)
        else:
            layout = Layout.around(
                seen or self.fitted_view(subject, len(captions.panels)), captions
            )
        return layout.with_even_sides() if self._suffix == ".mp4" else layout

    def fitted_view(self, subject: Rect, panels: int = 1) -> Viewport:
        """Return an exported picture's viewport round the rectangle `subject`.

        `panels` is the number of such viewports in the picture. If the user chose no size, each is
        kept small enough that their total area is at most that of a default picture.
        """
        if exact := self.film.exact_view(subject):
            return exact
        largest_cell = _MAX_CAPTIONED_CELL if self.film.legend else _MAX_DEFAULT_CELL
        share = 1 / math.sqrt(panels)
        room = Viewport(round(share * self.largest.width), round(share * self.largest.height))
        view = room.fitted(subject, fill=1, largest=largest_cell)
        # Below two pixels a cell, the scale is a power of two, so that no cell is blurred.
        scale = view.scale if view.scale >= 2 else 2.0**-view.covering_shift
        width = max(_MIN_DEFAULT_SIDE, math.ceil(subject.width * Fraction(scale)))
        height = max(_MIN_DEFAULT_SIDE, math.ceil(subject.height * Fraction(scale)))
        return replace(
            view, width=min(width, view.width), height=min(height, view.height), scale=scale
        )

    def check(self) -> None:
        """Raise any error in an export's options that can be found without stepping or drawing."""
        film = self.film
        if self.path:
            film.check_destination(self.path)
        size = film.pixels or (film.view and (film.view.width, film.view.height))
        if film.frames and size:
            self.check_size(int(film.frames), size)

    def check_size(self, count: int, size: Size) -> None:
        """Raise `LimitError` if exporting `count` frames of `size` pixels takes too much memory."""
        pixels = count * size[0] * size[1]
        if self.path is None:
            what = f"an array of {count:,} frames"
            self.budget.check(3 * pixels, what, "ask for fewer, or give a path")
        elif self._suffix == ".gif":
            # Pillow holds all of a GIF's frames twice, at a byte a pixel.
            what = f"a GIF of {count:,} frames"
            self.budget.check(2 * pixels, what, "ask for fewer, or use .mp4")


def _resized(view: Viewport, pixels: Size) -> Viewport:
    """Return a viewport resized to `pixels`, and zoomed to show at least the same cells."""
    scale = view.scale * min(pixels[0] / view.width, pixels[1] / view.height)
    # A whole number of pixels makes all cells the same size.
    scale = float(min(int(scale), MAX_SCALE)) if scale >= 2 else scale
    return replace(view, width=pixels[0], height=pixels[1], scale=scale)


def _items(value: Any, count: int, requirement: str) -> tuple[Any, ...]:
    """Return the items of a sequence that must have `count` of them, or raise `OptionError`."""
    try:
        items = () if isinstance(value, str | bytes) else tuple(islice(value, count + 1))
    except TypeError:
        items = ()
    if len(items) != count:
        raise OptionError(f"{requirement}, not {describe_value(value)}")
    return items
