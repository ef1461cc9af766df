"""Pictures and films, drawn by the window's scene on a canvas that needs no display."""

import io
import os
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from lifescope.engine.models.model import Model
from lifescope.engine.system import atomic
from lifescope.engine.system.errors import FileError, OptionError, describe_value
from lifescope.engine.system.memory import Budget
from lifescope.engine.world import World, automaton_of
from lifescope.viewer.document.edit_log import Edit
from lifescope.viewer.export import encoders
from lifescope.viewer.export.film import Film
from lifescope.viewer.export.model_frames import ModelShots
from lifescope.viewer.export.offscreen import OffscreenRenderer, RemoteRenderer
from lifescope.viewer.export.world_frames import Reel, Shots
from lifescope.viewer.render import Pane
from lifescope.viewer.render.device import NoAdapter, draws_on_gpu, open_device
from lifescope.viewer.view.colours import Colours
from lifescope.viewer.view.themes import Theme, theme_named
from lifescope.viewer.view.viewport import Viewport

Pixels = NDArray[np.uint8]
Progress = Callable[[int, int], object]
"""Is told how many frames are done, and of how many."""

OWN_INPUT = "the file that the pattern came from; draw it under another name"
_NOTEBOOK_SIZE = Viewport(640, 400)


def destination(name: object) -> Path | None:
    """None asks for arrays."""
    if name is None:
        return None
    if not isinstance(name, str | os.PathLike):
        raise OptionError(f"the path must be the name of a file, not {describe_value(name)}")
    return atomic.expanded(name)


def check(film: Film, path: Path | None, budget: Budget) -> None:
    """Refuses now what would fail after a long run."""
    if path:
        film.check(path)
    size = (film.view.width, film.view.height) if film.view else film.pixels
    if film.frames and size:
        check_size(path, budget, int(film.frames), *size)
    _check_adapter()


def _check_adapter() -> None:
    if not draws_on_gpu():
        open_device()


def check_size(path: Path | None, budget: Budget, frames: int, width: int, height: int) -> None:
    if path is None:
        size = 3 * frames * width * height
        budget.check(size, f"an array of {frames:,} frames", "ask for fewer, or give a path")
    elif path.suffix.lower() == ".gif":
        # Pillow holds all of a GIF's frames twice, at a byte a pixel.
        size = 2 * frames * width * height
        budget.check(size, f"a GIF of {frames:,} frames", "ask for fewer, or use .mp4")


def check_world(world: World, path: Path | None, film: Film) -> None:
    """Of a world that the user asks to have drawn."""
    film.colours.check_suits(automaton_of(world).rule)
    _check_is_not_input(path, world)


def _check_is_not_input(path: Path | None, world: World) -> None:
    """A picture can be opened as a pattern, but a drawing of that could not be."""
    if path and (origin := automaton_of(world).origin):
        with suppress(OSError):
            if path.samefile(origin.path):
                raise FileError(f"{path} is {OWN_INPUT}")


def render(
    world: World,
    path: Path | None,
    film: Film,
    progress: Progress = lambda *_: None,
    edits: Sequence[Edit] = (),
) -> Pixels | None:
    budget = automaton_of(world).budget
    check(film, path, budget)
    start = world.copy().step(film.generations) if film.generations else world
    shots = Shots(
        start,
        film,
        *_is_moving_and_even(path, film),
        check_size=partial(check_size, path, budget),
        edits=edits,
    )
    return deliver(shots, path, film, progress, film.colours)


def render_model(model: Model, path: Path | None, film: Film) -> Pixels | None:
    """With no grid lines, unless they are asked for."""
    film = replace(film, grid=bool(film.grid))
    check(film, path, model.budget)
    shots = ModelShots(model, film, *_is_moving_and_even(path, film))
    check_size(path, model.budget, shots.count, shots.view.width, shots.view.height)
    return deliver(shots, path, film)


def _is_moving_and_even(path: Path | None, film: Film) -> tuple[bool, bool]:
    suffix = path.suffix.lower() if path else None
    return suffix != ".png" if path else film.frames is not None, suffix == ".mp4"


def deliver(
    reel: Reel,
    path: Path | None,
    film: Film,
    progress: Progress = lambda *_: None,
    state_colours: Colours | None = None,
) -> Pixels | None:
    """Draws a reel into a file. With no path it gives `[row, column, channel]`, or if a number of
    frames was asked for, `[frame, row, column, channel]`."""
    with closing(_pictures(reel, film, progress, state_colours or Colours())) as pictures:
        if path:
            with atomic.replacing(path) as file:
                encoders.BY_SUFFIX[path.suffix.lower()](file, pictures, film.fps)
            return None
        if film.frames is None:
            return np.array(next(pictures))
        frames = np.empty((reel.count, reel.view.height, reel.view.width, 3), np.uint8)
        for frame, picture in zip(frames, pictures, strict=True):
            frame[:] = np.asarray(picture)
        return frames


def screenshot(path: Path, panes: Sequence[Pane], theme: Theme, grid: bool) -> None:
    """Of the smallest rectangle from (0, 0) that holds all the panes."""
    if path.suffix.lower() != ".png":
        raise FileError(f"{path.name}: a screenshot is a PNG; end the name in .png")
    width = max(pane.left + pane.view.width for pane in panes)
    height = max(pane.top + pane.view.height for pane in panes)
    whole = Viewport(width, height)
    with (
        atomic.replacing(path) as file,
        closing(OffscreenRenderer(whole, marks_tens=True)) as easel,
    ):
        easel.draw(panes, theme, grid).save(file, "PNG")


def as_png(world: World) -> bytes | None:
    """For a notebook, which falls back on text if there is nothing to draw with."""
    film = Film()
    data = io.BytesIO()
    try:
        _check_adapter()
        shots = Shots(world, film, largest=_NOTEBOOK_SIZE)
        with closing(_pictures(shots, film, lambda *_: None, film.colours)) as pictures:
            next(pictures).save(data, "PNG")
    except NoAdapter:
        return None
    return data.getvalue()


def _pictures(
    reel: Reel, film: Film, progress: Progress, colours: Colours
) -> Generator[Image.Image, None, None]:
    theme = theme_named(film.theme)
    has_grid = film.grid is None or bool(film.grid)
    # Stronger lines every ten cells would show the seam of a loop that travels.
    kind = RemoteRenderer if draws_on_gpu() else OffscreenRenderer
    easel = kind(reel.view, marks_tens=False, fades_grid=film.grid is None)
    with closing(easel), closing(reel.taken(trails=bool(theme.trails))) as shots:
        for done, (drawable, view) in enumerate(shots, 1):
            picture = easel.draw([Pane(drawable, view, colours=colours)], theme, has_grid)
            progress(done, reel.count)
            yield picture
