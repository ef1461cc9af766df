"""The Welcome panel: examples to open, recent files, and the five most useful keys.

Its contents come from `viewer/workspace/welcome.py`.
"""

from collections.abc import Sequence
from pathlib import Path

from imgui_bundle import imgui

from lifescope.engine.system.errors import printable
from lifescope.viewer.ui.actions import ACTIONS
from lifescope.viewer.ui.panels import help_sheet, paint, widgets
from lifescope.viewer.view.themes import Theme
from lifescope.viewer.workspace.settings import Settings
from lifescope.viewer.workspace.welcome import EXAMPLES, Example
from lifescope.viewer.workspace.workspace import Workspace

_KEYS = {
    "Run or pause": "Run or pause",
    "Next generation (pause if running)": "Step once",
    "Draw cells": "Draw cells",
    "Pattern library": "Find a pattern",
    "Keyboard shortcuts": "See every key",
}
"""The commands whose shortcuts the Welcome panel lists, as `{full label: short text to show}`."""
_FOR_MODELLERS = "To watch your own model, call lifescope.show(array, step=function) in Python."
_THUMBNAIL_SIDE, _NAME_HEIGHT, _LEAST_GAP = 86, 24, 4
_EXAMPLE_HEIGHT = _LEAST_GAP + _THUMBNAIL_SIDE + _NAME_HEIGHT
_HEADING_HEIGHT = 30


def draw(workspace: Workspace) -> None:
    theme = workspace.theme
    # The checkbox stays in sight below the scrolling area, unless that would make the area tiny.
    is_pinned = imgui.get_content_region_avail().y > 2 * _THUMBNAIL_SIDE
    imgui.begin_child("welcome", (0, -imgui.get_frame_height_with_spacing() * is_pinned))
    imgui.push_style_var(imgui.StyleVar_.item_spacing, (0, 0))
    width, height = imgui.get_content_region_avail()
    # In a short window, the examples that would push the keys out of sight go below the keys.
    keys_height = _HEADING_HEIGHT + len(_KEYS) * help_sheet.ROW_HEIGHT
    rows = max(1, int((height - keys_height) // _EXAMPLE_HEIGHT))
    columns = min(max(1, int(width // (_THUMBNAIL_SIDE + _LEAST_GAP))), 3)
    _draw_examples(workspace, EXAMPLES[: rows * columns], columns, width)
    if recent := workspace.welcome.recent:
        _draw_heading("Recent files", theme)
        for number, path in enumerate(recent):
            _draw_recent(workspace, number, path, width)
    _draw_heading("Keys", theme)
    for label, text in _KEYS.items():
        keys = workspace.conventions.hints(ACTIONS[label].keys)[:1]
        left, top = imgui.get_cursor_screen_pos()
        help_sheet.draw_row(text, keys, left, top, width, theme)
        imgui.dummy((0, help_sheet.ROW_HEIGHT))
    if more := EXAMPLES[rows * columns :]:
        _draw_heading("More examples", theme)
        _draw_examples(workspace, more, columns, width)
    imgui.dummy((0, 10))
    imgui.push_font(None, paint.SMALL_SIZE)
    widgets.paragraph(_FOR_MODELLERS, theme.quiet_text)
    imgui.pop_font()
    imgui.pop_style_var()
    if not is_pinned:
        imgui.spacing()
        _draw_startup_checkbox(workspace.settings)
    imgui.end_child()
    if is_pinned:
        left, top = imgui.get_cursor_screen_pos()
        widgets.edge_line(left, top - 5, width, 1, paint.packed(theme.grid))
        _draw_startup_checkbox(workspace.settings)


def _draw_startup_checkbox(settings: Settings) -> None:
    is_changed, is_shown = widgets.checkbox("Show at startup", settings.shows_welcome)
    widgets.tooltip("Help > Welcome opens this panel again")
    if is_changed:
        settings.change(shows_welcome=is_shown)


def _draw_heading(text: str, theme: Theme) -> None:
    (left, top), canvas = imgui.get_cursor_screen_pos(), imgui.get_window_draw_list()
    middle = top + _HEADING_HEIGHT - help_sheet.ROW_HEIGHT / 2
    paint.text(canvas, left, middle, text.upper(), theme.quiet_text, paint.SMALL_SIZE)
    imgui.dummy((0, _HEADING_HEIGHT))


def _draw_examples(
    workspace: Workspace, examples: Sequence[Example], columns: int, width: float
) -> None:
    """Draw some of the Welcome panel's example worlds, in a grid that is `width` pixels wide."""
    for number, example in enumerate(examples):
        if number % columns:
            imgui.same_line()
        _draw_example(workspace, example, width // columns)


def _draw_example(workspace: Workspace, example: Example, width: float) -> None:
    """Draw an example world's thumbnail above its name, and open the world if either is clicked."""
    theme, (left, top) = workspace.theme, imgui.get_cursor_screen_pos()
    with widgets.tinted(button=None):
        if imgui.button(f"##{example.name}", (width, _EXAMPLE_HEIGHT)):
            workspace.welcome.open_example(example, workspace.active)
    widgets.tooltip(example.description)
    thumbnail, top = workspace.welcome.thumbnails.get(example, ""), top + _LEAST_GAP
    widgets.thumbnail(
        theme, thumbnail, "", left + (width - _THUMBNAIL_SIDE) // 2, top, _THUMBNAIL_SIDE
    )
    start = left + (width - paint.width_of(example.name, paint.SMALL_SIZE)) / 2
    middle, canvas = top + _THUMBNAIL_SIDE + _NAME_HEIGHT / 2, imgui.get_window_draw_list()
    paint.text(canvas, start, middle, example.name, theme.text, paint.SMALL_SIZE)


def _draw_recent(workspace: Workspace, number: int, path: Path, width: float) -> None:
    """Draw a recent file's name, and its folder's if there is room. A click opens the file."""
    theme, canvas = workspace.theme, imgui.get_window_draw_list()
    left, top = imgui.get_cursor_screen_pos()
    if imgui.selectable(f"##{number}", False, size=(width, help_sheet.ROW_HEIGHT))[0]:
        workspace.opener.open([path])
    widgets.tooltip(str(path))
    name = paint.shortened(path.name, width, paint.FONT_SIZE)
    folder, middle = printable(path.parent.name), top + help_sheet.ROW_HEIGHT / 2
    paint.text(canvas, left, middle, name, theme.accent)
    start = left + width - paint.width_of(folder, paint.SMALL_SIZE)
    if start > left + paint.width_of(name) + 12:
        paint.text(canvas, start, middle, folder, theme.quiet_text, paint.SMALL_SIZE)
