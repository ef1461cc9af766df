"""Pictures and GIFs, drawn by the window's scene on a canvas that needs no display."""

import math
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from numbers import Real
from pathlib import Path

import numpy as np
from PIL import Image
from rendercanvas.offscreen import RenderCanvas

from lifescope.engine import atomic
from lifescope.engine.errors import FileError, OptionError
from lifescope.engine.geometry import Rect
from lifescope.engine.world import World, whole_number
from lifescope.viewer.model.themes import theme_named
from lifescope.viewer.model.viewport import Viewport, middle_of
from lifescope.viewer.model.worker import Report
from lifescope.viewer.scene import Scene, open_device

_GIF_FRAMES = 60
_LARGEST_DEFAULT = Viewport(1024, 768)
_CELL_PIXELS = 24
_MAX_SIDE = 8000  # With its margin, the texture is within the 8192 that every adapter allows.
_MAX_FPS = 50  # Browsers slow down a GIF whose frames last under 20 ms.


@dataclass(frozen=True)
class Film:
    generations: int = 0
    frames: int | None = None
    every: int = 1
    fps: float = 10
    pixels: tuple[int, int] | None = None
    region: tuple[int, int, int, int] | None = None
    follow: bool = False
    theme: str = "light"

    def __post_init__(self) -> None:
        theme_named(self.theme)
        whole_number(self.generations, "the number of generations", 0)
        whole_number(self.every, "the generations between frames", 1)
        whole_number(1 if self.frames is None else self.frames, "the number of frames", 1)
        if not (isinstance(self.fps, Real) and 0.01 <= self.fps <= _MAX_FPS):
            raise OptionError(f"the frame rate must be from 0.01 to {_MAX_FPS}, not {self.fps!r}")
        if (
            self.pixels
            and max(whole_number(side, "a side in pixels", 1) for side in self.pixels) > _MAX_SIDE
        ):
            raise OptionError(f"a picture is at most {_MAX_SIDE} pixels a side; ask for fewer")
        if self.region and self.follow:
            raise OptionError("a fixed region cannot follow the pattern; give only one of the two")
        for side in self.region[2:] if self.region else ():
            whole_number(side, "a side of the region", 1)

    def check(self, path: Path) -> int:
        """Refuses now what would fail after a long run. Gives the number of frames."""
        suffix = path.suffix.lower()
        if suffix not in (".png", ".gif"):
            raise FileError(f"{path}: the name gives no picture format; end it in .png or .gif")
        if suffix == ".png" and self.frames not in (None, 1):
            raise OptionError(f"{path}: a PNG holds one frame; end the name in .gif")
        atomic.check_destination(path)
        open_device(for_window=False)
        return int(self.frames or (_GIF_FRAMES if suffix == ".gif" else 1))


def render(
    world: World,
    name: str | os.PathLike[str],
    film: Film,
    on_frame: Callable[[], object] = lambda: None,
) -> None:
    path = Path(name).expanduser()
    count = film.check(path)
    start = world.copy().step(film.generations) if film.generations else world
    views = _views(start, film, count)
    size = views[0].width, views[0].height
    # Pillow holds all of a GIF's frames, at a byte a pixel.
    world.budget.check(2 * count * size[0] * size[1], f"a GIF of {count:,} frames", "ask for fewer")
    canvas = RenderCanvas(size=size, pixel_ratio=1)
    scene, theme = Scene(canvas), theme_named(film.theme)

    def pictures() -> Iterator[Image.Image]:
        for number, shown in enumerate(_frames(start, film, count)):
            view = views[number % len(views)]
            report = Report.of(shown, shown.raster(view.visible(1), view.shift))
            canvas.request_draw(lambda: scene.draw(report, view, theme, grid=True))  # noqa: B023
            yield Image.fromarray(np.asarray(canvas.draw())).convert("RGB")
            on_frame()

    try:
        with atomic.replacing(path) as file:
            if path.suffix.lower() == ".png":
                next(pictures()).save(file, "PNG")
            else:
                frames = (
                    picture.quantize(method=Image.Quantize.MAXCOVERAGE) for picture in pictures()
                )
                duration = 10 * round(100 / film.fps)
                next(frames).save(
                    file, "GIF", save_all=True, append_images=frames, loop=0, duration=duration
                )
    finally:
        canvas.close()


def _frames(start: World, film: Film, count: int) -> Iterator[World]:
    yield start
    if count > 1:
        world = start.copy()
        for _ in range(count - 1):
            yield world.step(film.every)


def _views(start: World, film: Film, count: int) -> list[Viewport]:
    """One for each frame when following; otherwise one that shows all of them."""
    if film.region:
        subjects = [Rect(*map(int, film.region))]
    elif start.topology.rect and not film.follow:
        subjects = [start.topology.rect]
    else:
        start.budget.check(1000 * count, f"a GIF of {count:,} frames", "ask for fewer")
        seen = [
            world.bounds if film.follow else world.extent for world in _frames(start, film, count)
        ]
        subjects = [(rect or Rect(0, 0, 1, 1)).grown(2, 2) for rect in seen]
        if not film.follow:
            subjects = [reduce(Rect.union, [rect.grown(2, 2) for rect in seen if rect] or subjects)]

    largest = Rect(
        0, 0, max(rect.width for rect in subjects), max(rect.height for rect in subjects)
    )
    if film.pixels:
        view = Viewport(int(film.pixels[0]), int(film.pixels[1])).fitted(largest, fill=1)
    else:
        scale = _LARGEST_DEFAULT.fitted(largest, fill=1, largest=_CELL_PIXELS).scale
        # A power of two below one pixel a cell, so that no cell is blurred.
        scale = scale if scale >= 2 else 2.0 ** -Viewport(1, 1, scale=scale).shift
        width, height = (max(16, math.ceil(side * Fraction(scale))) for side in largest[2:])
        width, height = min(width, _LARGEST_DEFAULT.width), min(height, _LARGEST_DEFAULT.height)
        view = Viewport(width, height, scale=scale)
    return [view.centred(*middle_of(subject)) for subject in subjects]
