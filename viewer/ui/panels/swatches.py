"""The pen's state in the toolbar, and the numbered swatches that it is chosen from."""

from imgui_bundle import imgui

from lifescope.engine.grid.raster import StateColours
from lifescope.engine.system.errors import printable
from lifescope.viewer.ui.panels import paint, widgets
from lifescope.viewer.view.appearance import Looks, looks_of
from lifescope.viewer.workspace.workspace import Workspace

_PEN, _SWATCH, _GAP = (30, 27), (28, 22), 4
_NUMBER_SIZE = 13
_MOST_LISTED = 48  # With more states than this, names show only under the pointer.
_LIST_ROWS, _GRID_COLUMNS = 16, 16


def draw(workspace: Workspace) -> None:
    rule, editor = workspace.editor.rule, workspace.editor
    looks = looks_of(rule)
    colours = workspace.active.colours.of_states(workspace.theme, rule)[: rule.states]
    if imgui.invisible_button("##pen", _PEN):
        imgui.open_popup("states")
    _draw_swatch(workspace, editor.pen, colours, _PEN)
    widgets.tooltip(f"Drawing {looks.describe(editor.pen)}; click to choose another")
    if imgui.begin_popup("states"):
        imgui.push_style_var(imgui.StyleVar_.item_spacing, (_GAP, _GAP))
        chosen = _draw_choices(workspace, colours, looks)
        imgui.pop_style_var()
        if chosen is not None:
            editor.take_pen(chosen)
            imgui.close_current_popup()
        imgui.end_popup()


def _draw_choices(workspace: Workspace, colours: StateColours, looks: Looks) -> int | None:
    """Columns of states with their names, or rows of bare ones. Gives any that was clicked."""
    count, chosen, size = len(colours), None, _SWATCH
    is_listed = bool(looks.names) and count <= _MOST_LISTED
    if is_listed:
        size = size[0] + 20 + round(max(map(paint.width_of, looks.names.values()))), size[1]
    room = max(1, int((imgui.get_io().display_size.x - 40) // (size[0] + _GAP)))
    columns = min(room, -(-count // _LIST_ROWS) if is_listed else _GRID_COLUMNS)
    rows = -(-count // columns)
    left, top = imgui.get_cursor_pos()
    for state in range(count):
        row, column = divmod(state, rows)[::-1] if is_listed else divmod(state, columns)
        imgui.set_cursor_pos((left + column * (size[0] + _GAP), top + row * (size[1] + _GAP)))
        if imgui.selectable(f"##{state}", state == workspace.editor.pen, size=size)[0]:
            chosen = state
        _draw_swatch(workspace, state, colours, _SWATCH)
        if is_listed:
            x, y = imgui.get_item_rect_min()
            name, canvas = printable(looks.names.get(state, "")), imgui.get_window_draw_list()
            paint.text(
                canvas, x + _SWATCH[0] + 9, y + (_GAP + size[1] - 1) / 2, name, workspace.theme.text
            )
        else:
            widgets.tooltip("S" + looks.describe(state)[1:])
    return chosen


def _draw_swatch(
    workspace: Workspace, state: int, colours: StateColours, size: tuple[int, int]
) -> None:
    """At the left of the last widget. The pen's has a stronger border."""
    (left, top), bottom = imgui.get_item_rect_min(), imgui.get_item_rect_max().y
    top = (top + bottom - size[1]) // 2
    start, end = (left, top), (left + size[0], top + size[1])
    red, green, blue = (colours[state] / 255).tolist()
    canvas, theme, is_pen = (
        imgui.get_window_draw_list(),
        workspace.theme,
        state == workspace.editor.pen,
    )
    canvas.add_rect_filled(start, end, paint.packed((red, green, blue)), 4)
    border = paint.packed(theme.accent if is_pen else theme.edge)
    canvas.add_rect(start, end, border, 4, thickness=2 if is_pen else 1)

    ink = 0.0 if 0.3 * red + 0.6 * green + 0.1 * blue > 0.5 else 1.0
    x = left + (size[0] - paint.width_of(str(state), _NUMBER_SIZE)) / 2
    paint.text(canvas, x, top + size[1] / 2, str(state), (ink, ink, ink), _NUMBER_SIZE)
