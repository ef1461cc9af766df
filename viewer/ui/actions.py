"""The table of everything that the user can do, from which the keys, menus and help are made.

To add a command, add an `Action` to `MENUS`, and a row to the table of keys in docs/usage.md. In
the lambdas, `w` is the `Workspace`. The window shows an action only in the tabs that it applies to,
and words it for what the tab holds.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

from lifescope.engine.editing import Transform
from lifescope.viewer.document import needs
from lifescope.viewer.document.needs import Need
from lifescope.viewer.document.tools import Tool
from lifescope.viewer.ui.side_panels import SIDE_PANELS, SidePanel
from lifescope.viewer.workspace import edit_commands, exporting, measures_csv
from lifescope.viewer.workspace.workspace import Workspace


@dataclass(frozen=True)
class Action:
    """One command: its label, its keys, what it does, and when it is offered."""

    label: str
    """The command's name in the dict `ACTIONS`, and its menu text in a world's tab.

    `label_in` gives the text for other tabs.
    """
    keys: tuple[str, ...] = ()
    """The shortcuts that run the action.

    The menu shows the first one that the system or browser does not keep for itself. Each is a
    typed character (a letter as a capital) or a key's name, after any "Ctrl+" and "Shift+".
    """
    run: Callable[[Workspace], object] | None = None
    """The function that performs the action.

    It is None for a mouse gesture, which is only listed in the help sheet.
    """
    is_enabled: Callable[[Workspace], object] = lambda workspace: True
    """A function that returns whether to show this command's menu item and button as usable.

    A keyboard shortcut or a greyed button runs the action regardless, because the function may see
    an outdated state of the world.
    """
    is_on: Callable[[Workspace], bool] = lambda workspace: False
    """A function that returns whether to tick the action's menu item and highlight its button."""
    need: Need = needs.NOTHING
    """What a tab must have, such as a world, for the command to be offered in it."""
    current_label: Callable[[Workspace], str] = lambda workspace: ""
    """A function that returns a more exact menu text, such as "Undo paste", or else ""."""

    def applies(self, workspace: Workspace) -> bool:
        """Return whether the action means anything in the active tab, and so is shown at all."""
        return bool(self.need.is_met_by(workspace.active))

    def is_available(self, workspace: Workspace) -> bool:
        """Return whether the action's menu item and button are shown as usable just now."""
        return self.applies(workspace) and bool(self.is_enabled(workspace))

    def label_in(self, workspace: Workspace) -> str:
        """Return a command's menu text, worded to suit what the active tab shows.

        For example, "Draw cells" becomes "Paint" in a model's tab.
        """
        if workspace.active.editor:
            return self.label
        for_model = _MODEL_LABELS.get(self.label, self.label)
        return _ARRAY_LABELS.get(self.label, for_model) if workspace.report.frames else for_model

    def title(self, workspace: Workspace) -> str:
        """Return the text of the action's menu item just now, such as "Undo paste"."""
        return self.current_label(workspace) or self.label_in(workspace)

    def tooltip(self, workspace: Workspace) -> str:
        """Return the text of the command's menu item, followed by its keyboard shortcuts."""
        label, keys = self.title(workspace), ", ".join(workspace.conventions.hints(self.keys))
        return f"{label}  ({keys})" if keys else label

    def perform(self, workspace: Workspace) -> None:
        """Run the action, or tell the user why it does not apply to the active tab."""
        if not self.applies(workspace):
            workspace.notices.say(self.need.refusal(self.label_in(workspace), workspace.active), 4)
        elif self.run:
            self.run(workspace)


def _needing(need: Need, *actions: Action) -> tuple[Action, ...]:
    """Return `actions`, with the requirement `need` set on each one that has none of its own."""
    return tuple(replace(one, need=need) if one.need is needs.NOTHING else one for one in actions)


def _has_selection(workspace: Workspace) -> object:
    return workspace.tools.selection


def _has_selection_or_paste(workspace: Workspace) -> object:
    return workspace.tools.selection or workspace.tools.paste


def _has_past(workspace: Workspace) -> bool:
    return workspace.report.generation > workspace.report.past.first


def _has_several_tabs(workspace: Workspace) -> bool:
    return len(workspace.tabs.open) > 1


def _tool(label: str, key: str, tool: Tool, need: Need) -> Action:
    return Action(
        label,
        (key,),
        lambda w: setattr(w.tools, "tool", tool),
        is_on=lambda w: w.tools.tool is tool,
        need=need,
    )


def _panel(panel: SidePanel) -> Action:
    return Action(
        panel.label,
        (panel.key,),
        panel.command or (lambda w: w.toggle_panel(panel.name)),
        is_on=lambda w: w.panel == panel.name,
        need=panel.need,
    )


def _panels_in(menu: str) -> tuple[Action, ...]:
    return tuple(_panel(panel) for panel in SIDE_PANELS if panel.menu == menu)


def _turn(label: str, key: str, turn: Transform) -> Action:
    return Action(label, (key,), lambda w: w.editor.turn(turn), _has_selection_or_paste)


def _nudge(arrow: str) -> Action:
    return Action(
        f"Nudge {arrow.lower()}",
        (f"Shift+{arrow}",),
        lambda w: w.editor.nudge(*ARROWS[arrow]),
        _has_selection_or_paste,
    )


def _zoom(pixels: int) -> Action:
    label = f"Zoom to {pixels} pixel{'s' * (pixels > 1)} a cell"
    return Action(label, (str(pixels),), lambda w: w.camera.zoom_to(float(pixels)))


Group = tuple[Action, ...]
"""The menu items that lie between two separators."""

ARROWS = {"Left": (-1, 0), "Right": (1, 0), "Up": (0, -1), "Down": (0, 1)}
"""The direction `(dx, dy)` of each arrow key."""
MENUS: dict[str, tuple[Group, ...]] = {
    "File": (
        (
            Action("New empty world", ("Ctrl+N",), lambda w: w.opener.new()),
            Action(
                "New custom world…",
                ("Ctrl+Shift+N",),
                lambda w: w.opener.ask_for_new_world(),
                need=needs.WORLD,
            ),
            Action("New random soup", ("N",), lambda w: w.opener.new_soup(), need=needs.WORLD),
        ),
        (
            Action("Open…", ("Ctrl+O",), lambda w: w.opener.choose_and_open()),
            Action(
                "Open from clipboard",
                ("Ctrl+Shift+O",),
                lambda w: w.opener.open_clipboard(),
                need=needs.WORLD,
            ),
        ),
        (
            Action("Save", ("Ctrl+S",), lambda w: w.save()),
            Action("Save as…", ("Ctrl+Shift+S",), lambda w: w.save(asks_for_name=True)),
            Action("Save a screenshot…", ("F12",), exporting.screenshot),
            Action("Export a film…", ("Ctrl+E",), exporting.film, need=needs.TIME),
            Action(
                "Legends in screenshots and films",
                ("Shift+F12",),
                exporting.toggle_legends,
                is_on=lambda w: w.settings.exports_legends,
            ),
            Action(
                "Save the measures as CSV…",
                ("Ctrl+Shift+E",),
                measures_csv.save,
                need=needs.MEASURES,
            ),
        ),
        (Action("Quit", ("Ctrl+Q",), lambda w: w.closer.quit()),),
    ),
    "Edit": (
        _needing(
            needs.CHANGES,
            Action(
                "Undo",
                ("Ctrl+Z",),
                Workspace.undo,
                lambda w: w.report.past.can_undo,
                current_label=lambda w: f"Undo {w.report.past.undo_name}".strip(),
            ),
            Action(
                "Redo",
                ("Ctrl+Shift+Z", "Ctrl+Y"),
                Workspace.redo,
                lambda w: w.report.past.can_redo,
                current_label=lambda w: f"Redo {w.report.past.redo_name}".strip(),
            ),
        ),
        _needing(
            needs.WORLD,
            Action("Cut", ("Ctrl+X",), lambda w: w.editor.copy(cut=True), _has_selection),
            Action("Copy as RLE", ("Ctrl+C",), lambda w: w.editor.copy(), _has_selection),
            Action("Paste", ("Ctrl+V",), lambda w: w.editor.paste_clipboard()),
            Action("Change the paste mode", ("Shift+M",), lambda w: w.editor.next_paste_mode()),
        ),
        _needing(
            needs.WORLD,
            Action("Select all", ("Ctrl+A",), lambda w: w.editor.select_all()),
            Action(
                "Deselect",
                ("Ctrl+K",),
                lambda w: w.editor.deselect(),
                _has_selection,
            ),
            Action(
                "Erase selection",
                ("Delete", "Ctrl+Backspace"),
                lambda w: w.editor.clear(),
                _has_selection,
            ),
            Action(
                "Erase outside selection",
                ("Shift+Delete",),
                lambda w: w.editor.clear(outside=True),
                _has_selection,
            ),
            Action(
                "Fill selection at random",
                ("Ctrl+F",),
                lambda w: w.editor.fill_at_random(),
                _has_selection,
            ),
        ),
        _needing(
            needs.WORLD, Action("Edit name and comments…", ("Shift+I",), edit_commands.edit_notes)
        ),
    ),
    "Arrange": (
        _needing(needs.WORLD, *map(_nudge, ARROWS)),
        _needing(
            needs.WORLD,
            _turn("Rotate clockwise", ">", Transform.RIGHT),
            _turn("Rotate anticlockwise", "<", Transform.LEFT),
            _turn("Flip left and right", "X", Transform.FLIP_X),
            _turn("Flip top and bottom", "Y", Transform.FLIP_Y),
        ),
        _needing(
            needs.WORLD,
            Action(
                "Step selection only",
                ("A", "Ctrl+Space"),
                lambda w: w.editor.advance(),
                _has_selection_or_paste,
            ),
            Action(
                "Step all but selection",
                ("O", "Shift+Space"),
                lambda w: w.editor.advance(outside=True),
                _has_selection,
            ),
        ),
    ),
    "Time": (
        _needing(
            needs.TIME,
            Action(
                "Run or pause",
                ("Enter", "P"),
                edit_commands.run_or_place,
                current_label=lambda w: "Place the paste" if w.tools.paste else "",
            ),
            Action(
                "Next generation (pause if running)",
                ("Space",),
                lambda w: w.player.next_generation(),
            ),
            Action("Advance by the step size", ("Tab",), lambda w: w.player.next_step()),
            Action(
                "Stop what is in progress",
                ("Esc",),
                Workspace.cancel,
                current_label=lambda w: "Cancel the paste" if w.tools.paste else "",
            ),
        ),
        _needing(
            needs.TIME,
            Action(
                "Previous generation", ("B", "Backspace"), lambda w: w.player.go_by(-1), _has_past
            ),
            Action("Go to a generation…", ("G",), Workspace.ask_for_generation),
            Action(
                "Reset to last edit or start",
                ("R", "Ctrl+R"),
                edit_commands.reset,
                # A model at generation 0 may be waiting for a new seed or a parameter of `setup`.
                lambda w: _has_past(w) or (w.active.parameters and not w.report.frames),
            ),
            Action(
                "Renumber as generation 0",
                ("Shift+R",),
                edit_commands.set_generation_to_zero,
                lambda w: w.report.generation,
                need=needs.WORLD,
            ),
        ),
        _needing(
            needs.TIME,
            Action("Faster", ("+", "="), lambda w: w.player.faster()),
            Action("Slower", ("-",), lambda w: w.player.slower()),
            Action(
                "Set the step size…",
                ("Shift+G",),
                edit_commands.ask_for_step_size,
                is_on=lambda w: bool(w.player.step_size),
            ),
        ),
    ),
    "View": (
        (
            Action("Zoom to fit the pattern", ("F",), lambda w: w.camera.fit()),
            Action(
                "Zoom to fit the selection",
                ("Shift+F",),
                edit_commands.fit_selection,
                _has_selection,
                need=needs.WORLD,
            ),
            Action(
                "Keep the pattern in view",
                ("T",),
                Workspace.toggle_following,
                is_on=lambda w: w.camera.following,
            ),
            Action(
                "Follow the selected ship",
                ("Shift+T",),
                lambda w: w.active.follow_selection(),
                lambda w: w.tools.selection or w.camera.ship_track,
                lambda w: bool(w.camera.ship_track),
                need=needs.WORLD,
            ),
            Action("Zoom in", ("]",), lambda w: w.camera.zoom(2)),
            Action("Zoom out", ("[",), lambda w: w.camera.zoom(1 / 2)),
        ),
        tuple(map(_zoom, (1, 2, 4, 8))),
        (
            Action("Larger text", ("Ctrl+=", "}"), lambda w: w.text_size.enlarge()),
            Action("Smaller text", ("Ctrl+-", "{"), lambda w: w.text_size.reduce()),
            Action("Normal text size", ("Ctrl+0",), lambda w: w.text_size.reset()),
        ),
        (
            Action("Show grid lines", ("L",), Workspace.toggle_grid, is_on=lambda w: w.shows_grid),
            Action("Next theme", ("C",), Workspace.next_theme),
            Action("Full screen", ("F11",), lambda w: w.toggle_full_screen()),
        ),
    ),
    "Tabs": (
        (
            Action("New tab", ("Ctrl+T",), lambda w: w.opener.new(in_new_tab=True)),
            Action("Duplicate tab", ("Ctrl+D",), lambda w: w.opener.duplicate(), need=needs.WORLD),
            Action("Close tab", ("Ctrl+W", "W"), lambda w: w.closer.close(w.active)),
            Action(
                "Reopen tab",
                ("Ctrl+Shift+T", "Shift+W"),
                Workspace.reopen_tab,
                lambda w: w.tabs.closed,
            ),
        ),
        (
            Action(
                "Next tab", ("Ctrl+Tab", "PageDown"), lambda w: w.tabs.cycle(1), _has_several_tabs
            ),
            Action(
                "Previous tab",
                ("Ctrl+Shift+Tab", "PageUp"),
                lambda w: w.tabs.cycle(-1),
                _has_several_tabs,
            ),
            Action(
                "Show tabs side by side",
                ("S",),
                Workspace.toggle_side_by_side,
                _has_several_tabs,
                lambda w: w.layout.is_side_by_side,
            ),
        ),
    ),
    "Tools": (
        (
            _tool("Draw cells", "F2", Tool.DRAW, needs.PAINT),
            _tool("Pick a cell's state to draw with", "F3", Tool.PICK, needs.PAINT),
            _tool("Select an area", "F4", Tool.SELECT, needs.WORLD),
            _tool("Pan the view", "F5", Tool.PAN, needs.OTHER_TOOLS),
            Action("Draw with any tool", ("Right drag",), need=needs.PAINT),
            Action("Draw a straight line", ("Shift+drag",), need=needs.PAINT),
            Action("Extend the selection", ("Shift+click",), need=needs.WORLD),
            Action("Select an object", ("Double click",), need=needs.WORLD),
            Action("Pan with any tool", ("Middle drag", "Arrows")),
            Action("Zoom at the pointer", ("Wheel",)),
        ),
    ),
    "Explore": (_panels_in("Explore"),),
    "Help": (
        (Action("Keyboard shortcuts", ("H", "?"), Workspace.toggle_help), *_panels_in("Help")),
    ),
}
"""Every `Action` (a command that the user can give), by its menu's title, in the order shown."""

ACTIONS = {
    action.label: action for groups in MENUS.values() for group in groups for action in group
}
"""Every `Action` (a command that the user can give), by its label."""

_MODEL_LABELS = {
    "New empty world": "New Life world",
    "New tab": "New tab with a Life world",
    "Reset to last edit or start": "Reset to the start",
    "Zoom to fit the pattern": "Zoom to fit the grid",
    "Keep the pattern in view": "Keep the whole grid in view",
    "Draw cells": "Paint",
    "Pick a cell's state to draw with": "Pick a cell's value to paint with",
    "Draw with any tool": "Paint with any tool",
    "Draw a straight line": "Paint a straight line",
}
"""A map from a command's usual menu text to its text in a model's tab, where the two differ."""
_ARRAY_LABELS = {
    "Run or pause": "Play or pause",
    "Next generation (pause if running)": "Next frame (pause if playing)",
    "Previous generation": "Previous frame",
    "Go to a generation…": "Go to a frame…",
    "Reset to last edit or start": "Go to the first frame",
    "Pan with any tool": "Pan",
    "Model sliders and plots": "Layers",
}
"""A map from a command's usual menu text to its text in a tab that plays stored arrays.

It also applies to a tab that shows a single array. It takes precedence over `_MODEL_LABELS`, which
does the same for every model's tab.
"""

_BY_KEY = {key: action for action in ACTIONS.values() if action.run for key in action.keys}


def menus_for(workspace: Workspace) -> dict[str, list[Group]]:
    """Return the part of `MENUS` that applies to the active tab, with no empty group or menu."""
    menus: dict[str, list[Group]] = {}
    for name, groups in MENUS.items():
        for group in groups:
            if applying := tuple(action for action in group if action.applies(workspace)):
                menus.setdefault(name, []).append(applying)
    return menus


def hint(workspace: Workspace) -> str:
    """Return the status bar's reminder of the most basic keys for the active tab."""
    if not needs.TIME.is_met_by(workspace.active):
        return "Drag to pan · Wheel zoom · F fit · H help"
    if workspace.report.frames:
        return "Enter play/pause · Space next · B back · H help"
    return "Enter run/pause · Space step · R reset · H help"


def _action_with(key: str) -> Action | None:
    """Return the action that a key runs, if any.

    Shift with a letter counts as the plain letter, unless that combination has its own action.
    """
    plain = key.removeprefix("Shift+")
    return _BY_KEY.get(key) or (_BY_KEY.get(plain) if len(plain) == 1 else None)


def refresh_scripts(workspace: Workspace) -> None:
    """Bring the Scripts menu up to date. A script gets its key only if no action has that key."""
    workspace.script_menu.refresh(lambda key: one.label if (one := _action_with(key)) else "")


def press(workspace: Workspace, key: str) -> None:
    """Run the action or script bound to `key`, or start panning the view if it is an arrow key."""
    if key == "Esc":  # Esc dismisses the help and errors even in a tab that cannot be stepped.
        workspace.cancel()
        return
    if key:
        refresh_scripts(workspace)
    if key in ARROWS:
        workspace.camera.press(ARROWS[key])
    elif action := _action_with(key):
        workspace.notices.user_acted()
        action.perform(workspace)
    elif script := workspace.script_menu.by_key.get(key):
        workspace.script_runner.choose(script)


def release(workspace: Workspace, key: str) -> None:
    """Stop panning, if `key` is an arrow key."""
    if key in ARROWS:
        workspace.camera.held.discard(ARROWS[key])
