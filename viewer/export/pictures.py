"""Pictures and films, drawn by the window's scene on a canvas that needs no display."""

import io
import os
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from rendercanvas.offscreen import RenderCanvas

from lifescope.engine.errors import DisplayError, FileError
from lifescope.engine.support import atomic
from lifescope.engine.support.memory import Budget
from lifescope.engine.world import World, automaton_of
from lifescope.viewer.export import encoders
from lifescope.viewer.export.film import Film
from lifescope.viewer.export.shots import Shots
from lifescope.viewer.scene import Pane, Scene, open_device
from lifescope.viewer.view.themes import Theme, theme_named
from lifescope.viewer.view.viewport import Viewport

Progress = Callable[[int, int], object]
"""Is told how many frames are done, and of how many."""

OWN_INPUT = "the file that the pattern came from; draw it under another name"
_NOTEBOOK_SIZE = Viewport(640, 400)


def check(film: Film, path: Path, budget: Budget) -> None:
    """Refuses now what would fail after a long run."""
    film.check(path)
    size = (film.view.width, film.view.height) if film.view else film.pixels
    if film.frames and size:
        _check_size(path, budget, int(film.frames), int(size[0]), int(size[1]))
    open_device()


def _check_size(path: Path, budget: Budget, frames: int, width: int, height: int) -> None:
    if path.suffix.lower() == ".gif":
        # Pillow holds all of a GIF's frames twice, at a byte a pixel.
        size = 2 * frames * width * height
        budget.check(size, f"a GIF of {frames:,} frames", "ask for fewer, or use .mp4")


def check_is_not_input(path: Path, world: World) -> None:
    """A picture can be opened as a pattern, but a drawing of that could not be."""
    if origin := automaton_of(world).origin:
        with suppress(OSError):
            if path.samefile(origin.path):
                raise FileError(f"{path} is {OWN_INPUT}")


def render(
    world: World, name: str | os.PathLike[str], film: Film, progress: Progress = lambda *_: None
) -> None:
    path = atomic.expanded(name)
    budget = automaton_of(world).budget
    check_is_not_input(path, world)
    check(film, path, budget)
    suffix = path.suffix.lower()
    start = world.copy().step(film.generations) if film.generations else world
    shots = Shots(
        start,
        film,
        moving=suffix != ".png",
        even=suffix == ".mp4",
        check_size=partial(_check_size, path, budget),
    )
    with atomic.replacing(path) as file, closing(_pictures(shots, film, progress)) as pictures:
        encoders.BY_SUFFIX[suffix](file, pictures, film.fps)


def screenshot(path: Path, panes: Sequence[Pane], theme: Theme, grid: bool) -> None:
    """Of the smallest rectangle from (0, 0) that holds all the panes."""
    if path.suffix.lower() != ".png":
        raise FileError(f"{path.name}: a screenshot is a PNG; end the name in .png")
    width = max(pane.left + pane.view.width for pane in panes)
    height = max(pane.top + pane.view.height for pane in panes)
    whole = Viewport(width, height)
    with atomic.replacing(path) as file, closing(_Easel(whole, marks_tens=True)) as easel:
        easel.draw(panes, theme, grid).save(file, "PNG")


def as_png(world: World) -> bytes | None:
    """For a notebook, which falls back on text if there is nothing to draw with."""
    try:
        open_device()
    except DisplayError:
        return None
    film = Film()
    shots = Shots(world, film, largest=_NOTEBOOK_SIZE)
    data = io.BytesIO()
    with closing(_pictures(shots, film, lambda *_: None)) as pictures:
        next(pictures).save(data, "PNG")
    return data.getvalue()


class _Easel:
    """A scene on a canvas of its own."""

    def __init__(self, view: Viewport, marks_tens: bool) -> None:
        self._canvas: Any = RenderCanvas(size=(view.width, view.height), pixel_ratio=1)
        self._scene = Scene(self._canvas, marks_tens)

    def draw(self, panes: Sequence[Pane], theme: Theme, grid: bool) -> Image.Image:
        failures = []

        def draw_scene() -> None:
            # The canvas would only log it, and hand back the frame before.
            try:
                self._scene.draw(panes, theme, grid)
            except Exception as error:
                failures.append(error)

        self._canvas.request_draw(draw_scene)
        pixels = self._canvas.draw()
        if failures:
            raise DisplayError(f"drawing failed ({failures[0]}); try fewer pixels") from failures[0]
        return Image.fromarray(np.asarray(pixels)).convert("RGB")

    def close(self) -> None:
        self._scene.close()
        self._canvas.close()


def _pictures(shots: Shots, film: Film, progress: Progress) -> Generator[Image.Image, None, None]:
    theme = theme_named(film.theme)
    # Stronger lines every ten cells would show the seam of a loop that travels.
    with closing(_Easel(shots.view, marks_tens=False)) as easel:
        for done, (report, view) in enumerate(shots.taken(trails=bool(theme.trails)), 1):
            picture = easel.draw([Pane(report, view)], theme, grid=True)
            progress(done, shots.count)
            yield picture
