"""The interface between the code that exports a picture or video and whatever supplies its frames.

    WorldFrames      steps a copy of a world
    ModelFrames      steps a model, and then puts it back
    ReceivedFrames   takes frames from the parent process, where a model is being stepped

To export something new, write another `FrameSource`. To show more in each frame, extend `Drawable`.
"""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from lifescope.engine.system.child_process import ParentLost, receive_from_parent
from lifescope.engine.system.errors import LifescopeError
from lifescope.viewer.export.captions import Captions
from lifescope.viewer.export.film import FilmRequest
from lifescope.viewer.export.layout import Layout, Size
from lifescope.viewer.view.drawable import Drawable
from lifescope.viewer.view.viewport import Viewport


class Frame(NamedTuple):
    """The cells and the captions for one frame of an exported video, not yet drawn into pixels.

    An instance can be sent to another process.
    """

    drawable: Drawable
    view: Viewport
    """The viewport that all the panels (views of cells) of an exported video's frame share.

    It may move from frame to frame, but keeps its size.
    """
    captions: Captions
    layout: Layout
    """The positions of the cells and captions in an exported video, the same in every frame."""


Frames = Generator[Frame, None, None]


class FrameSource(Protocol):
    """A supplier of an exported video's frames, which knows their number and size in advance."""

    count: int
    """The number of frames in an exported video, or 1 for a still picture."""
    size: Size
    """The width and height of an exported frame, in pixels.

    It is an estimate if the frames have legends, since the width of a colour bar's labels depends
    on the range of values in the whole video, which is found later.
    """

    def frames(self) -> Frames:
        """Yield an exported video's frames in order. The caller must close the generator."""


OpenSource = Callable[[FilmRequest], FrameSource]
"""A function that returns a `FrameSource`, the object that yields an exported video's frames.

A still picture counts as one frame. The function may be slow, as it may step a world.
"""


@dataclass
class ReceivedFrames:
    """The frames of a video, as the child process that exports it receives them from its parent."""

    request: FilmRequest
    count: int
    size: Size

    def frames(self) -> Frames:
        for _ in range(self.count):
            try:
                yield receive_from_parent()
            except ParentLost:
                raise LifescopeError("the export was stopped, so the film is not saved") from None
