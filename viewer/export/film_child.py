"""Makes a film that the window has ordered. This runs in a detached child process.

pygfx draws on one thread only, so a film would hold the window up. On a software adapter the child
draws the frames itself. On a GPU it draws through `remote_easel.py`, as a script does: losing the
GPU ends every process that uses it, the window included, and this one must survive to draw the
frame again.
"""

from lifescope.engine.system.child_process import ParentLost, receive_from_parent, send_to_parent
from lifescope.engine.system.errors import LifescopeError
from lifescope.engine.world import World
from lifescope.viewer.export import pipeline
from lifescope.viewer.export.transfer import StreamOrder, WorldOrder
from lifescope.viewer.export.world_frames import Taken


def make_film(order: WorldOrder | StreamOrder) -> None:
    """Write the film, and send the window `(frames done, frames in all)` after each frame."""
    film, path, budget = order.film, order.path, order.budget
    if isinstance(order, WorldOrder):
        world = World(order.pattern, path.name, "auto", budget, georeference=order.georeference)
        pipeline.render(world, path, film, _send_progress, order.edits)
    else:
        pipeline.check_size(path, budget, order.count, order.view.width, order.view.height)
        pipeline.deliver(_StreamedFrames(order), path, film, _send_progress)


def _send_progress(done: int, count: int) -> None:
    send_to_parent((done, count))


class _StreamedFrames:
    """The frames that the window sends after a `StreamOrder`."""

    def __init__(self, order: StreamOrder) -> None:
        self.count, self.view = order.count, order.view

    def taken(self, trails: bool) -> Taken:
        for _ in range(self.count):
            try:
                yield receive_from_parent()
            except ParentLost:
                raise LifescopeError("the film was broken off, and is not saved") from None
