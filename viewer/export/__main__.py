"""Makes the film that the window orders on standard input, and tells it the progress."""

import os
import pickle
import sys
from contextlib import suppress

from lifescope.engine.system.errors import OUT_OF_MEMORY, LifescopeError
from lifescope.engine.world import World
from lifescope.viewer.document.error_messages import WINDOW_ADVICE
from lifescope.viewer.export import pictures
from lifescope.viewer.export.orders import Stream, StreamOrder, WorldOrder


def tell(text: str) -> None:
    """Unbuffered, and to nobody if the window has closed."""
    with suppress(OSError):
        os.write(sys.stdout.fileno(), f"{text}\n".encode())


def progress(done: int, count: int) -> None:
    tell(f"frame {done} of {count}")


def make(order: WorldOrder | StreamOrder) -> None:
    film, path, budget = order.film, order.path, order.budget
    if isinstance(order, WorldOrder):
        world = World(order.pattern, path.name, "auto", budget, georeference=order.georeference)
        pictures.render(world, path, film, progress, order.edits)
    else:
        pictures.check_size(path, budget, order.count, order.view.width, order.view.height)
        pictures.deliver(Stream(order, sys.stdin.buffer), path, film, progress)


if __name__ == "__main__":
    try:
        make(pickle.load(sys.stdin.buffer))
    except LifescopeError as error:
        tell(error.worded(WINDOW_ADVICE))
        sys.exit(1)
    except MemoryError:
        tell(OUT_OF_MEMORY)
        sys.exit(1)
