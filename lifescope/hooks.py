"""A function that the engine needs from the viewer, which the engine may not import.

`lifescope/__init__.py` fills it in, and that file runs before any other of ours.
"""

from collections.abc import Callable
from typing import Any

draw_world: Callable[[Any], bytes | None]
"""The function that draws a `World` as a PNG for a notebook, or returns None if it cannot."""
