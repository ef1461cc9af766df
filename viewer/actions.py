"""The one table of what the user can do. It feeds the keys, the menus, the help and the docs."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lifescope.viewer.document.editor import Tool
from lifescope.viewer.export.film import Film
from lifescope.viewer.workspace.workspace import Model


@dataclass(frozen=True)
class Action:
    label: str
    keys: tuple[str, ...] = ()
    """A character as typed (letters as capitals) or a key's name, after any Ctrl+ and Shift+."""
    run: Callable[[Model], object] | None = None
    """Gestures have none; they are listed for the help."""
    is_enabled: Callable[[Model], object] = lambda model: True
    """Greys out its item and its button. Its key still works, as the worker may be behind."""
    is_on: Callable[[Model], bool] = lambda model: False


def _has_selection(model: Model) -> object:
    return model.editor.selection


def _can_turn(model: Model) -> object:
    return model.editor.selection or model.editor.paste


def _has_past(model: Model) -> bool:
    return model.report.generation > model.timeline.first


def _tool(label: str, key: str, tool: Tool) -> Action:
    return Action(
        label,
        (key,),
        lambda m: setattr(m.editor, "tool", tool),
        is_on=lambda m: m.editor.tool is tool,
    )


def _panel(name: str, *keys: str) -> Action:
    return Action(name, keys, lambda m: m.toggle_panel(name), is_on=lambda m: m.panel == name)


def _scale(pixels: int) -> Action:
    label = f"{pixels} pixel{'s' * (pixels > 1)} a cell"
    return Action(label, (str(pixels),), lambda m: m.camera.zoom_to(float(pixels)))


def _export_film(model: Model) -> None:
    model.exports.film(Film(theme=model.theme.name, view=model.camera.view))


Group = tuple[Action, ...]

MENUS: dict[str, tuple[Group, ...]] = {
    "File": (
        (
            Action("New", ("Ctrl+N",), lambda m: m.documents.new()),
            Action("New world…", ("Ctrl+Shift+N",), lambda m: m.documents.describe_new()),
            Action("New soup", ("N",), lambda m: m.documents.new_soup()),
        ),
        (
            Action("Open…", ("Ctrl+O",), lambda m: m.documents.choose_and_open()),
            Action("Open the clipboard", ("Ctrl+Shift+O",), lambda m: m.documents.open_clipboard()),
        ),
        (
            Action("Save", ("Ctrl+S",), lambda m: m.documents.save()),
            Action("Save as…", ("Ctrl+Shift+S",), lambda m: m.documents.save_as()),
            Action("Screenshot…", ("F12",), lambda m: m.exports.screenshot(m.take_screenshot)),
            Action("Export a film…", ("Ctrl+E",), _export_film),
        ),
        (Action("Quit", ("Ctrl+Q",), Model.quit),),
    ),
    "Edit": (
        (
            Action("Undo", ("Ctrl+Z",), Model.undo, lambda m: m.timeline.can_undo),
            Action(
                "Redo",
                ("Ctrl+Shift+Z", "Ctrl+Y"),
                Model.redo,
                lambda m: m.timeline.can_redo,
            ),
        ),
        (
            Action("Cut", ("Ctrl+X",), lambda m: m.editor.copy(cut=True), _has_selection),
            Action("Copy as RLE", ("Ctrl+C",), lambda m: m.editor.copy(), _has_selection),
            Action("Paste", ("Ctrl+V",), lambda m: m.editor.paste_clipboard()),
        ),
        (
            Action("Select all", ("Ctrl+A",), lambda m: m.editor.select_all()),
            Action(
                "Deselect",
                ("Ctrl+K",),
                lambda m: setattr(m.editor, "selection", None),
                _has_selection,
            ),
            Action(
                "Clear inside",
                ("Delete", "Ctrl+Backspace"),
                lambda m: m.editor.clear(),
                _has_selection,
            ),
            Action(
                "Clear outside",
                ("Shift+Delete",),
                lambda m: m.editor.clear(outside=True),
                _has_selection,
            ),
            Action(
                "Fill at random", ("Ctrl+F",), lambda m: m.editor.fill_at_random(), _has_selection
            ),
        ),
        (
            Action(
                "Rotate right",
                (">",),
                lambda m: m.editor.turn(lambda a: np.rot90(a, -1)),
                _can_turn,
            ),
            Action("Rotate left", ("<",), lambda m: m.editor.turn(np.rot90), _can_turn),
            Action("Flip left and right", ("X",), lambda m: m.editor.turn(np.fliplr), _can_turn),
            Action("Flip top and bottom", ("Y",), lambda m: m.editor.turn(np.flipud), _can_turn),
        ),
    ),
    "Time": (
        (
            Action("Run or pause", ("Enter", "P"), Model.run_or_place),
            Action("Pause, or one generation", ("Space",), lambda m: m.player.next_generation()),
            Action("One step at this speed", ("Tab",), lambda m: m.player.next_step()),
            Action("Cancel, or else pause", ("Esc",), Model.cancel),
        ),
        (
            Action("One generation back", ("B", "Backspace"), lambda m: m.player.back(), _has_past),
            Action("Go to a generation…", ("G",), Model.ask_for_generation),
            Action("Reset", ("R", "Ctrl+R"), lambda m: m.player.reset(), _has_past),
        ),
        (
            Action("Faster", ("+", "="), lambda m: m.player.faster()),
            Action("Slower", ("-",), lambda m: m.player.slower()),
        ),
    ),
    "View": (
        (
            Action("Fit", ("F",), lambda m: m.camera.fit()),
            Action(
                "Keep fitting", ("T",), Model.toggle_following, is_on=lambda m: m.camera.following
            ),
            Action("Zoom in", ("]",), lambda m: m.camera.zoom(2)),
            Action("Zoom out", ("[",), lambda m: m.camera.zoom(1 / 2)),
        ),
        tuple(map(_scale, (1, 2, 4, 8))),
        (
            Action("Grid lines", ("L",), Model.toggle_grid, is_on=lambda m: m.shows_grid),
            Action("Next theme", ("C",), Model.next_theme),
        ),
    ),
    "Tools": (
        (
            _tool("Draw", "F2", Tool.DRAW),
            _tool("Pick a state", "F3", Tool.PICK),
            _tool("Select", "F4", Tool.SELECT),
            _tool("Pan", "F5", Tool.PAN),
            Action("Draw, in any tool", ("Right drag",)),
            Action("Pan, in any tool", ("Middle drag", "Arrows")),
            Action("Zoom about the pointer", ("Wheel",)),
        ),
    ),
    "Explore": (
        (
            _panel("Library", "Ctrl+L"),
            _panel("Rule", "Ctrl+U"),
            _panel("Population", "Ctrl+P"),
            _panel("Comments", "I"),
            Action("Identify", ("F6",), Model.identify, is_on=lambda m: m.panel == "Identity"),
        ),
    ),
    "Help": ((Action("Keys", ("H", "?"), Model.toggle_help),),),
}

ACTIONS = {
    action.label: action for groups in MENUS.values() for group in groups for action in group
}
ARROWS = {"Left": (-1, 0), "Right": (1, 0), "Up": (0, -1), "Down": (0, 1)}
HINT = "Enter run/pause · Space step · R reset · H help"

_BY_KEY = {key: action.run for action in ACTIONS.values() if action.run for key in action.keys}


def press(model: Model, key: str) -> None:
    if key in ARROWS:
        model.camera.press(ARROWS[key])
    elif run := _BY_KEY.get(key):
        run(model)


def release(model: Model, key: str) -> None:
    if key in ARROWS:
        model.camera.held.discard(ARROWS[key])
