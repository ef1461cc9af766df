"""Makes every picture and film, of a world or a model, with no display.

    FrameSource ──frames──► offscreen renderer ──panels──► Page ──images──► a file, or an array

`make_film` is that pipeline. `render` runs it for a script or a command, and
`make_film_for_parent` for the window, in a child process.
"""

import io
import os
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial, reduce
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from lifescope.engine.grid.geometry import Rect
from lifescope.engine.subjects import Subject
from lifescope.engine.system import atomic
from lifescope.engine.system.child_process import send_to_parent
from lifescope.engine.system.errors import FileError, OptionError, describe_value
from lifescope.engine.system.memory import Budget
from lifescope.engine.world import World, automaton_of
from lifescope.viewer.export import encoders
from lifescope.viewer.export.captions import Captions
from lifescope.viewer.export.film import Film, FilmRequest
from lifescope.viewer.export.frames import FrameSource, OpenSource
from lifescope.viewer.export.layout import Layout, Page, cropped, pixels_of
from lifescope.viewer.export.model_frames import ModelFrames
from lifescope.viewer.export.offscreen import OffscreenRenderer, RemoteRenderer
from lifescope.viewer.export.world_frames import WorldFrames
from lifescope.viewer.render import Pane
from lifescope.viewer.render.device import NoAdapter, draws_on_gpu, open_device
from lifescope.viewer.view.themes import Theme, theme_named
from lifescope.viewer.view.viewport import Viewport

Pixels = NDArray[np.uint8]
OnProgress = Callable[[int, int], object]
"""A function that is called after each exported frame, with the frames done and their total."""

OWN_INPUT = "the file that the pattern came from; draw it under another name"
"""The end of the error message for an exported image that would overwrite the pattern's file."""

_LARGEST_IN_NOTEBOOK = Viewport(640, 400)


def render(
    subject: Subject, path: Path | None, film: Film, on_progress: OnProgress = lambda *_: None
) -> Pixels | None:
    """Draw a world or a model into a file, or with no path return the pixels."""
    open_source: OpenSource
    if isinstance(subject, World):
        check_world(subject, path, film)
        request = FilmRequest(film, path, automaton_of(subject).budget)
        open_source = partial(WorldFrames, world=subject)
    else:
        # An array has grid lines only if they are asked for.
        request = FilmRequest(replace(film, grid=bool(film.grid)), path, subject.budget)
        open_source = partial(ModelFrames, model=subject)
    return make_film(request, open_source, on_progress)


def make_film_for_parent(request: FilmRequest, open_source: OpenSource) -> None:
    """Export a video in a child process, sending `(frames done, total)` after each frame."""
    make_film(request, open_source, lambda *progress: send_to_parent(progress))


def make_film(
    request: FilmRequest, open_source: OpenSource, on_progress: OnProgress
) -> Pixels | None:
    """Draw a picture or a video of a world or a model, and write it to `request.path`.

    With no path, return its pixels as `[row, column, channel]`. If a number of frames was asked
    for, they are `[frame, row, column, channel]`.
    """
    check(request)
    source = open_source(request)
    request.check_size(source.count, source.size)
    film, path = request.film, request.path
    with closing(_draw_frames(source, film, on_progress)) as images:
        if path:
            with atomic.replacing(path) as file:
                encoders.BY_SUFFIX[path.suffix.lower()](file, images, film.fps)
            return None
        first = np.array(next(images))
        if film.frames is None:
            return first
        frames = np.empty((source.count, *first.shape), np.uint8)
        frames[0] = first
        for frame, image in zip(frames[1:], images, strict=True):
            frame[:] = np.asarray(image)
        return frames


def _draw_frames(
    source: FrameSource, film: Film, on_progress: OnProgress = lambda *_: None
) -> Generator[Image.Image, None, None]:
    has_grid = film.grid is None or bool(film.grid)
    kind = RemoteRenderer if draws_on_gpu() else OffscreenRenderer
    with closing(source.frames()) as frames:
        first = next(frames)
        page = Page(first.layout, theme_named(film.theme))
        # Stronger lines every ten cells would show the seam of a loop that travels.
        with closing(kind(first.view, marks_tens=False, fades_grid=film.grid is None)) as renderer:
            for done, frame in enumerate(chain([first], frames), 1):
                panes = (
                    Pane(one, frame.view, colours=film.colours) for one in frame.drawable.split()
                )
                cells = [renderer.draw([pane], page.theme, has_grid) for pane in panes]
                on_progress(done, source.count)
                yield page.image_of(cells, frame.captions)


# Checks, which refuse at once what would otherwise fail after a long run.


def destination(name: object) -> Path | None:
    """Check the file name that the user passed to `ls.render`, and convert it to a `Path`.

    None stays None: it asks `ls.render` to return the pixels instead of writing a file.
    """
    if name is None:
        return None
    if not isinstance(name, str | os.PathLike):
        raise OptionError(f"the path must be the name of a file, not {describe_value(name)}")
    return atomic.expanded(name)


def check(request: FilmRequest) -> None:
    """Raise an error if an export's options or file are unusable, or no graphics adapter opens."""
    request.check()
    _check_adapter()


def _check_adapter() -> None:
    # A GPU is opened only in the drawing child, since losing it ends the process that opened it.
    if not draws_on_gpu():
        open_device()


def check_world(world: World, path: Path | None, film: Film) -> None:
    """Raise an error if a world cannot be exported as an image with these options.

    The user's colours may be too few for the rule's states. Or `path` may be the image file that
    the world was opened from, and overwriting that file would destroy the pattern.
    """
    automaton = automaton_of(world)
    film.colours.check_suits(automaton.rule)
    if path and automaton.origin:
        with suppress(OSError):
            if path.samefile(automaton.origin.path):
                raise FileError(f"{path} is {OWN_INPUT}")


# Single images.


def screenshot(
    path: Path, panes: Sequence[Pane], theme: Theme, grid: bool, captions: Captions | None = None
) -> None:
    """Save the window's panes (its views of worlds or models) as one PNG.

    With no `captions`, the image extends from pixel (0, 0) at the top left to the panes' right and
    bottom edges.
    """
    if path.suffix.lower() != ".png":
        raise FileError(f"{path.name}: a screenshot is a PNG; end the name in .png")
    with atomic.replacing(path) as file:
        if captions:
            _with_captions(panes, theme, grid, captions).save(file, "PNG")
            return
        width = max(pane.left + pane.view.width for pane in panes)
        height = max(pane.top + pane.view.height for pane in panes)
        with closing(OffscreenRenderer(Viewport(width, height), marks_tens=True)) as renderer:
            renderer.draw(panes, theme, grid).save(file, "PNG")


def _with_captions(
    panes: Sequence[Pane], theme: Theme, grid: bool, captions: Captions
) -> Image.Image:
    """Return a screenshot of `panes`, equal-sized views of worlds or models, with captions.

    The panes are all cropped alike, to the pixels in which any of them shows its grid.
    """

    def pixels_of_board(pane: Pane) -> Rect:
        board, view = pane.drawable.topology.rect, pane.view
        return pixels_of(
            pane.drawable.lattice.layout_rect(board) if board else view.visible(), view
        )

    kept = reduce(Rect.union, map(pixels_of_board, panes))
    panes = [replace(pane, view=cropped(pane.view, kept), left=0, top=0) for pane in panes]
    page = Page(Layout.around(panes[0].view, captions), theme)
    with closing(OffscreenRenderer(panes[0].view, marks_tens=True)) as renderer:
        return page.image_of([renderer.draw([pane], page.theme, grid) for pane in panes], captions)


def as_png(world: World) -> bytes | None:
    """Return a small PNG of a world for a notebook, or None if there is no graphics adapter."""
    # The picture is small, so it is drawn however low the world's own memory limit is.
    request = FilmRequest(Film(), None, Budget.of(None), _LARGEST_IN_NOTEBOOK)
    data = io.BytesIO()
    try:
        _check_adapter()
        with closing(_draw_frames(WorldFrames(request, world), request.film)) as images:
            next(images).save(data, "PNG")
    except NoAdapter:
        return None
    return data.getvalue()
