"""The hooks through which the engine calls the viewer, to draw a world or to read colours.

The engine may not import the viewer. So `lifescope/__init__.py` sets the hooks, and that file runs
before any other of ours.
"""

from collections.abc import Callable
from typing import Any

draw_world: Callable[[Any], bytes | None]
"""The function that draws a `World` as a PNG for a notebook, or returns None if it cannot."""
read_classes: Callable[[Any, int], tuple[dict[float, tuple[int, int, int, int]], dict[float, str]]]
"""The function that gives the RGBA colours and labels of the categories in a model's array.

It takes the model, and the array's index among the layers that the model draws. It returns two
dicts, both keyed by the cell value that stands for the category.
"""
