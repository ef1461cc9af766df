"""A hook through which the engine calls the viewer to draw a `World` for a notebook.

The engine may not import the viewer. So `lifescope/__init__.py` sets the hook, and that file runs
before any other of ours.
"""

from collections.abc import Callable
from typing import Any

draw_world: Callable[[Any], bytes | None]
"""The function that draws a `World` as a PNG for a notebook, or returns None if it cannot."""
