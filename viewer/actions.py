"""The one table of what keys do. It feeds the input, the help overlay and the docs."""

from collections.abc import Callable
from dataclasses import dataclass

from lifescope.viewer.model.model import Model


@dataclass(frozen=True)
class Action:
    group: str
    label: str
    keys: tuple[str, ...]
    """A character as typed (letters as capitals), a key's name, or either after "Ctrl+"."""
    run: Callable[[Model, str], None] | None = None
    """Gets the key that was pressed. Gestures have none; they are listed for the help."""


ARROWS = {"Left": (-1, 0), "Right": (1, 0), "Up": (0, -1), "Down": (0, 1)}

ACTIONS = (
    Action("Time", "Run or pause", ("Enter", "P"), lambda model, _: model.player.toggle()),
    Action(
        "Time",
        "Pause, or one generation",
        ("Space",),
        lambda model, _: model.player.next_generation(),
    ),
    Action("Time", "One step at this speed", ("Tab",), lambda model, _: model.player.next_step()),
    Action("Time", "Faster", ("+", "="), lambda model, _: model.player.faster()),
    Action("Time", "Slower", ("-",), lambda model, _: model.player.slower()),
    Action("Time", "Reset", ("R", "Ctrl+R"), lambda model, _: model.reset()),
    Action("Time", "New soup", ("N",), lambda model, _: model.new_soup()),
    Action("View", "Pan", ("Drag", "Arrows")),
    Action("View", "Zoom about the pointer", ("Wheel",)),
    Action("View", "Zoom in", ("]",), lambda model, _: model.camera.zoom(2)),
    Action("View", "Zoom out", ("[",), lambda model, _: model.camera.zoom(1 / 2)),
    Action(
        "View", "Pixels a cell", tuple("1248"), lambda model, key: model.camera.zoom_to(float(key))
    ),
    Action("View", "Fit", ("F",), lambda model, _: model.camera.fit()),
    Action("View", "Keep fitting", ("T",), lambda model, _: model.toggle_following()),
    Action("Looks", "Grid lines", ("L",), lambda model, _: model.toggle_grid()),
    Action("Looks", "Next theme", ("C",), lambda model, _: model.next_theme()),
    Action("Window", "Help", ("H", "?"), lambda model, _: model.toggle_help()),
    Action("Window", "Dismiss, or else pause", ("Esc",), lambda model, _: model.cancel()),
    Action("Window", "Quit", ("Ctrl+Q",), lambda model, _: model.quit()),
)

HINT = "Enter run/pause · Space step · R reset · H help"

_BY_KEY = {key: action.run for action in ACTIONS if action.run for key in action.keys}


def press(model: Model, key: str) -> None:
    if key in ARROWS:
        model.camera.press(ARROWS[key])
    elif run := _BY_KEY.get(key):
        run(model, key)


def release(model: Model, key: str) -> None:
    if key in ARROWS:
        model.camera.held.discard(ARROWS[key])
