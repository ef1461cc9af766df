"""Makes the film that the window orders on standard input, and tells it the progress."""

import os
import pickle
import sys
from contextlib import suppress

from lifescope.engine.errors import OUT_OF_MEMORY, LifescopeError
from lifescope.engine.world import World
from lifescope.viewer.document.failures import IN_THE_WINDOW
from lifescope.viewer.export.pictures import render


def tell(text: str) -> None:
    """Unbuffered, and to nobody if the window has closed."""
    with suppress(OSError):
        os.write(sys.stdout.fileno(), f"{text}\n".encode())


if __name__ == "__main__":
    pattern, budget, place, film, path = pickle.load(sys.stdin.buffer)
    try:
        world = World(pattern, path.name, "auto", budget, place=place)
        render(world, path, film, lambda done, count: tell(f"frame {done} of {count}"))
    except LifescopeError as error:
        tell(error.worded(IN_THE_WINDOW))
        sys.exit(1)
    except MemoryError:
        tell(OUT_OF_MEMORY)
        sys.exit(1)
