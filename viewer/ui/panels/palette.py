"""The palette: a strip above the cells, in which the user picks the cell state to draw with.

It has a swatch for each state, and shows only if the rule has more than two. The swatches show the
states' names if those fit in one row, and otherwise their numbers. With very many states they show
only colours. Swatches without names are followed by a button that shows the chosen state (the
*pen*) and opens a list of all the states. In a window too small for the strip, the toolbar has that
button instead.
"""

from typing import NamedTuple

from imgui_bundle import imgui

from lifescope.engine.grid.raster import StateColours
from lifescope.engine.system.errors import printable
from lifescope.viewer.ui.panels import paint, widgets
from lifescope.viewer.ui.panels.paint import Box
from lifescope.viewer.view.appearance import Appearance, appearance_of
from lifescope.viewer.workspace.workspace import Workspace

BUTTON_WIDTH = 50
"""The width of the button that lists the cell states to draw with, when it shows no name."""

_MARGIN, _PADDING, _LABEL_WIDTH, _NAME_GAP = 8, 5, 40, 6
_SWATCH_WIDTH, _SWATCH_HEIGHT, _GAP = 28, 23, 4
_NAMED_BUTTON_WIDTH, _BUTTON_HEIGHT = 220, 27
_TALL_WINDOW = 400  # In a shorter window, the strip never has more than one row.
_GRIDS = (1, 25, 27), (2, 22, 22), (2, 12, 15), (3, 11, 13), (4, 9, 11)
"""The layouts to try, in order, for the palette of cell states.

Each is `(rows, least swatch width, swatch height)`. The width and the height include the gap
between swatches.
"""
_MOST_LISTED = 48  # With more states than this, the list shows their names only as tooltips.
_LIST_ROWS, _LIST_COLUMNS = 16, 16
_ARROW = "\uf0d7"


class SwatchGrid(NamedTuple):
    """The layout of the colour swatches in the palette of cell states.

    `width` and `height` are one swatch's, with its gap.
    """

    rows: int
    columns: int
    width: int
    height: int


def grid_for(states: int, window_width: float, window_height: float) -> SwatchGrid | None:
    """Return the layout of a palette of `states` colour swatches, with the largest that fit.

    Return None if the window is too small for the palette.
    """
    room = window_width - 2 * _MARGIN - _LABEL_WIDTH - BUTTON_WIDTH - _GAP
    for rows, least_width, row_height in _GRIDS if window_height >= _TALL_WINDOW else _GRIDS[:1]:
        columns = -(-states // rows)
        if (width := int(room // columns)) >= least_width:
            return SwatchGrid(
                rows, columns, min(width, _SWATCH_WIDTH + _GAP, 2 * least_width), row_height
            )
    return None


def _visible_grid(
    workspace: Workspace, window_width: float, window_height: float
) -> SwatchGrid | None:
    """Return the layout of the palette of cell states, or None if the palette is not shown.

    The layout is for the visible world that has most states, so the palette keeps its height when
    the user clicks on another pane.
    """
    rules = (document.report.rule for document in workspace.layout.panes)
    states = max((rule.states for rule in rules if rule), default=0)
    return grid_for(states, window_width, window_height) if states > 2 else None


def height(workspace: Workspace, window_width: float, window_height: float) -> int:
    """Return the height in logical pixels of the palette of cell states, or 0 if it is hidden."""
    grid = _visible_grid(workspace, window_width, window_height)
    return grid.rows * grid.height + 2 * _PADDING if grid else 0


def _has_states_to_choose(workspace: Workspace) -> bool:
    rule = workspace.report.rule
    return rule is not None and rule.states > 2


def needs_button(workspace: Workspace) -> bool:
    """Return whether the palette of cell states does not fit, so a toolbar button replaces it."""
    return _has_states_to_choose(workspace) and not height(workspace, *imgui.get_io().display_size)


def draw(workspace: Workspace, top: float, window_width: float, window_height: float) -> None:
    if not (grid := _visible_grid(workspace, window_width, window_height)):
        return
    theme, own_height = workspace.theme, height(workspace, window_width, window_height)
    imgui.push_style_var(imgui.StyleVar_.window_padding, (0, 0))
    with widgets.fixed_window("palette", 0, top, window_width, own_height):
        imgui.pop_style_var()
        widgets.edge_line(0, top + own_height - 1, window_width, 1, paint.packed(theme.grid))
        has_states, left = _has_states_to_choose(workspace), _MARGIN + _LABEL_WIDTH
        label = "Pen" if has_states else "This pane has no states to choose from"
        canvas, middle = imgui.get_window_draw_list(), top + own_height / 2
        paint.text(canvas, _MARGIN + 6, middle, label, theme.quiet_text, paint.SMALL_SIZE)
        if has_states:
            box = Box(left, top + _PADDING, window_width - _MARGIN, top + own_height - _PADDING)
            states = _States(workspace)
            if not states.draw_named_row(box):
                states.draw_grid(box, grid)


def draw_button(workspace: Workspace, width: float) -> None:
    _States(workspace).draw_button(width)


class _States:
    """The widgets in which the user picks a cell state of the active world's rule to draw with.

    An instance is used for only one redraw of the window.
    """

    def __init__(self, workspace: Workspace) -> None:
        rule = workspace.report.rule
        assert rule
        self._count = rule.states
        self._widest_number = paint.width_of(str(rule.states - 1), paint.SMALL_SIZE)
        self._editor, self._theme = workspace.editor, workspace.theme
        self._appearance: Appearance = appearance_of(rule)
        self._colours: StateColours = workspace.active.colours.of_states(self._theme, rule)

    def _name_of(self, state: int) -> str:
        return printable(self._appearance.names.get(state, ""))

    def _named_width(self, state: int) -> int:
        """Return the width of a state's swatch together with its name, if it has one."""
        name = self._name_of(state)
        return _SWATCH_WIDTH + (
            round(paint.width_of(name, paint.SMALL_SIZE)) + 2 * _NAME_GAP if name else 0
        )

    def draw_named_row(self, box: Box) -> bool:
        """Draw each cell state's swatch and name in one row; return False if they do not fit."""
        if self._count * (_SWATCH_WIDTH + _GAP) > box.width:
            return False
        widths = [self._named_width(state) for state in range(self._count)]
        if sum(widths) + _GAP * self._count > box.width:
            return False
        left, top = box.left, (box.top + box.bottom - _SWATCH_HEIGHT) // 2
        for state, width in enumerate(widths):
            self._draw_choice(state, Box(left, top, left + width, top + _SWATCH_HEIGHT))
            left += width + _GAP
        return True

    def draw_grid(self, box: Box, grid: SwatchGrid) -> None:
        """Draw an unnamed swatch for each cell state, then a button that shows the chosen state."""
        gap = 3 if grid.height > _SWATCH_HEIGHT - _GAP else 1
        first_top = (box.top + box.bottom - grid.rows * grid.height + gap) // 2
        for state in range(self._count):
            row, column = divmod(state, grid.columns)
            left, top = box.left + column * grid.width, first_top + row * grid.height
            swatch = Box(left, top, left + grid.width - gap, top + grid.height - gap)
            self._draw_choice(state, swatch, is_named=False)
        left = box.left + grid.columns * grid.width + _GAP
        imgui.set_cursor_screen_pos((left, (box.top + box.bottom - _BUTTON_HEIGHT) // 2))
        widest = _NAMED_BUTTON_WIDTH if self._appearance.names else BUTTON_WIDTH
        self.draw_button(min(box.right - left, widest))

    def draw_button(self, width: float) -> None:
        """Draw a button that shows the cell state to draw with, and opens a list of all states."""
        pen, canvas = min(self._editor.pen, self._count - 1), imgui.get_window_draw_list()
        if imgui.button("##states", (width, _BUTTON_HEIGHT)):
            imgui.open_popup("states")
        (left, top), (right, bottom) = imgui.get_item_rect_min(), imgui.get_item_rect_max()
        self._draw_swatch(pen, Box(left + 3, top + 3, left + 3 + _SWATCH_WIDTH, bottom - 3))
        x, arrow, middle = left + _SWATCH_WIDTH + 3 + _NAME_GAP, right - 14, (top + bottom) / 2
        if arrow - x > _SWATCH_WIDTH:
            name = paint.shortened(self._name_of(pen), arrow - x - 2, paint.SMALL_SIZE)
            paint.text(canvas, x, middle, name, self._theme.text, paint.SMALL_SIZE)
        paint.text(canvas, arrow, middle, _ARROW, self._theme.quiet_text)
        widgets.tooltip(f"The pen draws {self._appearance.describe(pen)}. Click to list the states")
        if imgui.begin_popup("states"):
            if self._draw_list():
                imgui.close_current_popup()
            imgui.end_popup()

    def _draw_list(self) -> bool:
        """Draw the pop-up list of the rule's cell states, and return whether one was clicked.

        Named states go down columns with their names, and others fill a grid row by row.
        """
        is_named = bool(self._appearance.names) and self._count <= _MOST_LISTED
        width = max(map(self._named_width, range(self._count))) if is_named else _SWATCH_WIDTH
        room = max(1, int((imgui.get_io().display_size.x - 50) // (width + _GAP)))
        columns = min(room, -(-self._count // _LIST_ROWS) if is_named else _LIST_COLUMNS)
        rows, is_chosen = -(-self._count // columns), False
        first_left, first_top = imgui.get_cursor_screen_pos()
        for state in range(self._count):
            row, column = divmod(state, rows)[::-1] if is_named else divmod(state, columns)
            left = first_left + column * (width + _GAP)
            top = first_top + row * (_SWATCH_HEIGHT + _GAP)
            box = Box(left, top, left + width, top + _SWATCH_HEIGHT)
            is_chosen |= self._draw_choice(state, box, is_named)
        return is_chosen

    def _draw_choice(self, state: int, box: Box, is_named: bool = True) -> bool:
        """Draw a swatch that selects `state` for drawing cells; return whether it was clicked."""
        imgui.set_cursor_screen_pos((box.left, box.top))
        if is_clicked := imgui.invisible_button(f"##{state}", (box.width, box.height)):
            self._editor.take_pen(state)
        if is_hovered := imgui.is_item_hovered():
            widgets.tooltip(f"Draw with {self._appearance.describe(state)}")
        canvas, theme, is_pen = imgui.get_window_draw_list(), self._theme, state == self._editor.pen
        swatch = box._replace(right=box.left + _SWATCH_WIDTH) if is_named else box
        self._draw_swatch(state, swatch)
        if is_named:
            x, middle = swatch.right + _NAME_GAP, (box.top + box.bottom) / 2
            paint.text(canvas, x, middle, self._name_of(state), theme.text, paint.SMALL_SIZE)
        if is_pen or is_hovered:
            # The inner line keeps the outline distinct from a swatch of the same colour.
            outline = theme.accent if is_pen else theme.quiet_text
            for colour, outset, thickness in (theme.panel, -1, 1), (outline, 1, 2):
                start = box.left - outset, box.top - outset
                end = box.right + outset, box.bottom + outset
                canvas.add_rect(start, end, paint.packed(colour), 4, thickness=thickness)
        return is_clicked

    def _draw_swatch(self, state: int, box: Box) -> None:
        """Fill `box` with a state's colour, and write its number there if there is room."""
        canvas, (red, green, blue) = (
            imgui.get_window_draw_list(),
            (self._colours[state] / 255).tolist(),
        )
        start, end = (box.left, box.top), (box.right, box.bottom)
        is_numbered = box.width > self._widest_number and box.height > paint.SMALL_SIZE
        radius = 4 if is_numbered else 0
        canvas.add_rect_filled(start, end, paint.packed((red, green, blue)), radius)
        canvas.add_rect(start, end, paint.packed(self._theme.edge), radius)
        if is_numbered:
            grey = 0.0 if 0.3 * red + 0.6 * green + 0.1 * blue > 0.5 else 1.0
            x = (box.left + box.right - paint.width_of(str(state), paint.SMALL_SIZE)) / 2
            middle = (box.top + box.bottom) / 2
            paint.text(canvas, x, middle, str(state), (grey, grey, grey), paint.SMALL_SIZE)
