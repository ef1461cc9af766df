"""What the window sends to the child process that exports a video for it.

pygfx draws on one thread only, so making a video in the window's process would freeze the window.
The child runs the same pipeline as `render` does. On a GPU it therefore draws through a child of
its own: losing the GPU ends every process that uses it, and the exporting process must survive to
draw the frame again.

A world is sent whole, and the child steps its own copy. A model's functions cannot be sent, so the
worker thread of the model's tab steps the model and sends each frame.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from lifescope.engine.algorithms.universe import Stop
from lifescope.viewer.document.content import Content
from lifescope.viewer.document.edit_log import Edit
from lifescope.viewer.document.model_content import ModelContent
from lifescope.viewer.document.world_content import WorldContent
from lifescope.viewer.export.film import DEFAULT_FRAME_COUNT, Film, FilmRequest
from lifescope.viewer.export.frames import Frames, OpenSource, ReceivedFrames
from lifescope.viewer.export.model_frames import ModelFrames
from lifescope.viewer.export.world_frames import WorldFrames

MAKE_FILM = "lifescope.viewer.export.pipeline:make_film_for_parent"
"""The function that a child process runs to export a video for the window.

It is given by name, since importing it would load pygfx, which `viewer.workspace` must not do.
"""


@dataclass(frozen=True)
class FilmTransfer:
    """What the window sends to the child process that exports a video.

    It holds the arguments for the export function (`MAKE_FILM`), and any frames for it to draw.
    """

    request: FilmRequest
    open_source: OpenSource
    frames: Frames | None = None
    """A generator of a video's frames, or None if the exporting process makes its own frames.

    Advancing the generator steps the model that the window shows.
    """


@contextmanager
def transfer_of(content: Content, film: Film, path: Path, stop: Stop) -> Iterator[FilmTransfer]:
    """Yield what must be sent to a child process for it to export a video of a world or model.

    Call this on the worker thread that steps `content`, the world or model. If the result has a
    generator of frames, consume it inside the `with` block. When the block ends, a model is
    restored to its prior state.
    """
    if isinstance(content, WorldContent):
        yield _copy_of_world(content, film, path, stop)
        return
    assert isinstance(content, ModelContent)
    request = FilmRequest(film, path, content.model.budget)
    source = ModelFrames(request, content.model, content.seen, stop)
    receive = partial(ReceivedFrames, count=source.count, size=source.size)
    with content.direct_access(), closing(source.frames()) as frames:
        yield FilmTransfer(request, receive, frames)


def _copy_of_world(content: WorldContent, film: Film, path: Path, stop: Stop) -> FilmTransfer:
    """Return a snapshot of a world and the export options, for a child process to make a video.

    That process cannot run the user's `on_step` script. So any such script is run here for the
    length of the video, and its edits are recorded and sent too.
    """
    pattern, georeference = content.automaton.snapshot(), content.automaton.georeference
    edits: tuple[Edit, ...] = ()
    if content.script:
        count = film.frames or DEFAULT_FRAME_COUNT
        film = replace(film, frames=count)
        edits = content.timeline.record_script_edits(film.every * (count - 1), stop)
    return FilmTransfer(
        FilmRequest(film, path, content.own_budget),
        partial(
            WorldFrames.of_snapshot,
            pattern=pattern,
            name=content.automaton.name,
            georeference=georeference,
            edits=edits,
        ),
    )
