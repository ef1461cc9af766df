"""What is drawn on top of the cells: editing marks, the panes' captions, and messages.

The editing marks are the selection, the preview of a pattern that is being pasted, a straight line
that is being drawn, and the outline of a model's brush. In these functions, `top` is the y, in
logical pixels, at which the area for cells begins.
"""

import math
from dataclasses import replace
from fractions import Fraction

from imgui_bundle import imgui

from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.orientations import shear_at
from lifescope.engine.system.errors import printable
from lifescope.viewer.document.document import Document
from lifescope.viewer.document.paste import Paste
from lifescope.viewer.document.tools import Cell, Tool
from lifescope.viewer.ui.panels import paint
from lifescope.viewer.ui.panels.paint import Box
from lifescope.viewer.view.lattice import Point
from lifescope.viewer.view.themes import Colour, Theme
from lifescope.viewer.workspace import status_text
from lifescope.viewer.workspace.tabs import CAPTION_HEIGHT, PaneSlot
from lifescope.viewer.workspace.workspace import Workspace

_MAX_PIXEL = Fraction(1 << 30)
_LEAST_INSET_CELL = 5  # In a cell of fewer logical pixels, a paste's overlap mark fills the cell.


def draw_editing_marks(workspace: Workspace, top: float, ratio: float) -> None:
    """In every pane, draw the selection or the pattern being pasted, and any line being dragged."""
    canvas, paste = paint.overlay_layer(), workspace.tools.paste
    for document, _, rect in workspace.layout.slots:
        left, upper = rect.x / ratio, top + rect.y / ratio
        marks = _Marks(document, workspace.theme, left, upper, ratio)
        canvas.push_clip_rect((left, upper), (rect.right / ratio, top + rect.bottom / ratio))
        if paste and document is workspace.pointed:
            marks.draw_paste(paste, workspace.tools.paste_waits_at or workspace.cell)
        elif document.tools.selection:
            marks.draw_frame(document.tools.selection)
        if line := document.tools.line:
            marks.draw_line(*line)
        painter = document.painter if document is workspace.pointed and workspace.pointer else None
        if painter and painter.paintable and painter.tool is Tool.DRAW:
            marks.draw_brush(workspace.cell, painter.radius)
        canvas.pop_clip_rect()


def selection_box(workspace: Workspace, top: float, ratio: float) -> Box | None:
    """Return the box round the part of the active tab's selection that is in view, if any is."""
    document, selection = workspace.active, workspace.tools.selection
    pane = Box.of(workspace.layout.panes[document], top, ratio)
    marks = _Marks(document, workspace.theme, pane.left, pane.top, ratio)
    if not (selection and (corners := marks.visible_corners(selection))):
        return None
    xs, ys = [corner.x for corner in corners], [corner.y for corner in corners]
    left, right = max(min(xs), pane.left), min(max(xs), pane.right)
    upper, lower = max(min(ys), pane.top), min(max(ys), pane.bottom)
    return Box(left, upper, right, lower) if left <= right and upper <= lower else None


class _Marks:
    """A painter of the editing overlays in one pane.

    These are the selection, the pattern being pasted, and any line of cells that the user is still
    drawing. The pane's top left corner is at `(left, top)` in logical pixels.
    """

    def __init__(
        self, document: Document, theme: Theme, left: float, top: float, ratio: float
    ) -> None:
        self._view, self._lattice = document.camera.view, document.report.lattice
        self._report, self._colours = document.report, document.colours
        self._theme, self._left, self._top, self._ratio = theme, left, top, ratio

    def visible_corners(self, cells: Rect) -> list[imgui.ImVec2]:
        """Return the on-screen corners of the rectangle `cells`, cropped to just beyond the view.

        The list is empty if the whole rectangle lies further out.
        """
        visible_cells = cells.overlap(self._lattice.cells_under(self._view.visible(8)))
        return self._corners(visible_cells) if visible_cells else []

    def draw_frame(self, cells: Rect) -> None:
        """Tint and outline a rectangle of cells."""
        theme, canvas = self._theme, paint.overlay_layer()
        if visible := self.visible_corners(cells):
            first, second, third, fourth = visible
            # Blending is in linear light, so a dark background needs a much fainter tint.
            tint = paint.packed(theme.accent, 0.03 + 0.12 * theme.background[1])
            canvas.add_quad_filled(first, second, third, fourth, tint)
            # The outline lies just outside the cells. A rim in the background's colour keeps it
            # visible against any live cells round it.
            for colour, distance, thickness in (theme.background, 2.5, 1), (theme.accent, 1, 2):
                corners = _expand_outline([first, second, third, fourth], distance)
                canvas.add_polyline(
                    [*corners], paint.packed(colour), thickness, imgui.ImDrawFlags_.closed
                )

    def draw_line(self, start: Cell, end: Cell) -> None:
        """Preview the straight line that the user is dragging from the cell `start` to `end`."""
        first, last = (self._pixel(self._lattice.middle_of(*cell)) for cell in (start, end))
        thickness = max(2, 0.4 * self._view.scale / self._ratio)
        colour, canvas = paint.packed(self._theme.accent), paint.overlay_layer()
        canvas.add_line(first, last, colour, thickness)
        for tip in (first, last):
            canvas.add_circle_filled(tip, thickness, colour)

    def draw_brush(self, cell: Cell, radius: int) -> None:
        """Outline the area that a paintbrush covers: `radius` cells each way from `cell`."""
        lattice, reach = self._lattice, (radius + 0.5) * self._view.scale / self._ratio
        across, down = float(lattice.stretch[0]), float(lattice.stretch[1] * lattice.row_height)
        across, down = (down, across) if lattice.transposed else (across, down)
        middle, radii = self._pixel(lattice.middle_of(*cell)), (reach * across, reach * down)
        # A white line on a black one shows against any colour.
        for grey, thickness in (0, 3), (1, 1.2):
            colour = paint.packed((grey, grey, grey))
            paint.overlay_layer().add_ellipse(middle, radii, colour, thickness=thickness)

    def draw_paste(self, paste: Paste, cell: Cell) -> None:
        """Draw a preview of the pattern being pasted, with its origin at `cell`.

        Each cell has its state's colour, or the warning colour if it lies off the board. A cell
        that would cover a non-zero cell of the world gets a dot in the warning colour. If the rule
        has more than two states, and the covered cell already has the pasted state, the dot has the
        accent colour instead.
        """
        lattice, canvas, (column, row) = self._lattice, paint.overlay_layer(), cell
        if lattice.shifted is None:
            self.draw_frame(paste.piece.frame.moved(column, row))
        # Only the paste's origin is placed with exact fractions, which are slow. Floats are precise
        # enough for the distances within the paste.
        x, y = self._corners(Rect(column, row, 1, 1))[0]
        unit = self._view.scale / self._ratio
        cell_width = unit * float(lattice.stretch[0])
        row_height = unit * float(lattice.stretch[1] * lattice.row_height)

        def fill(part: Rect, colour: int, inset: float = 0) -> None:
            shear = part.y / 2 if lattice.hexagonal else 0
            dx, width = (part.x - shear + inset) * cell_width, (part.width - 2 * inset) * cell_width
            dy, height = (part.y + inset) * row_height, (part.height - 2 * inset) * row_height
            if lattice.transposed:
                dx, dy, width, height = dy, dx, height, width
            end = x + dx + max(width, 1), y + dy + max(height, 1)
            canvas.add_rect_filled((x + dx, y + dy), end, colour)

        palette = self._colours.of_states(self._theme, paste.rule)[: paste.rule.states]
        preview = paste.preview(self._visible_from(cell), self._view.shift, palette)
        colours = [paint.packed(colour) for colour in (palette / 255).tolist()]
        warning, topology = paint.packed(self._theme.warning), self._report.topology
        for part, state in preview.parts:
            inside: Rect | None = part
            if not topology.is_open:
                shear = shear_at(row + part.y, lattice.shifted) - shear_at(row, lattice.shifted)
                grid = topology.span(part.moved(column - shear, row))
                inside = part.overlap(grid.moved(shear - column, -row))
            if inside != part:
                fill(part, warning)
            if inside:
                fill(inside, colours[state])
        matching = paint.packed(self._theme.accent) if paste.rule.states > 2 else warning
        inset = 0.3 if unit >= _LEAST_INSET_CELL else 0
        for part, is_same in preview.overlap(self._report, cell):
            fill(part, matching if is_same else warning, inset)

    def _visible_from(self, cell: Cell) -> Rect:
        """Return the rectangle of cells in view, relative to a pattern being pasted at `cell`."""
        x, y = map(math.floor, self._lattice.middle_of(*cell))
        around = self._view.visible().moved(-x, -y)
        return replace(self._lattice, shifted=None).cells_under(around).grown(2, 2)

    def _corners(self, cells: Rect) -> list[imgui.ImVec2]:
        return [self._pixel(point) for point in self._lattice.outline(cells)]

    def _pixel(self, point: Point) -> imgui.ImVec2:
        x, y = self._view.pixel_of(*point)
        return imgui.ImVec2(
            self._left + _clamp_pixel(x) / self._ratio, self._top + _clamp_pixel(y) / self._ratio
        )


def _expand_outline(corners: list[imgui.ImVec2], distance: float) -> list[imgui.ImVec2]:
    """Move each corner of a parallelogram outwards by `distance` along both edges meeting there."""
    points = [complex(corner.x, corner.y) for corner in corners]
    pushed = []
    for number, point in enumerate(points):
        sides = (point - points[(number + step) % 4] for step in (-1, 1))
        moved = point + distance * sum(side / abs(side) for side in sides if side)
        pushed.append(imgui.ImVec2(moved.real, moved.imag))
    return pushed


def _clamp_pixel(pixel: Fraction) -> float:
    """Return a pixel coordinate as a float, clamped so that a distant point cannot overflow."""
    return float(min(max(pixel, -_MAX_PIXEL), _MAX_PIXEL))


_CAPTION_INDENT, _CAPTION_GAP = 8, 10


def picture_box(slot: PaneSlot, top: float, ratio: float) -> Box:
    """Return the part of a pane that a model's grid covers.

    If the grid is out of view, the box has no area, and lies on the pane's nearest edge.
    """
    view, board, pane = slot.document.camera.view, slot.document.report.fit_area, slot.rect
    assert board
    corners = view.pixel_of(board.x, board.y), view.pixel_of(board.right, board.bottom)
    xs = [pane.x + min(max(round(x), 0), pane.width) for x, _ in corners]
    ys = [pane.y + min(max(round(y), 0), pane.height) for _, y in corners]
    return Box.of(Rect.between(xs[0], ys[0], xs[1], ys[1]), top, ratio)


def draw_captions(workspace: Workspace, top: float, ratio: float, strip: float) -> None:
    """Draw a caption above each pane, if tabs are side by side or a model's panes have titles.

    `strip` is the width of the room for legends beside each pane.
    """
    for slot in workspace.layout.slots:
        if workspace.layout.is_side_by_side:
            pane = Box.of(slot.rect, top, ratio)
            _draw_tab_caption(workspace, slot, pane._replace(right=pane.right + strip))
        elif title := _title_of(slot):
            left, upper, right, _ = picture_box(slot, top, ratio)
            title = paint.shortened(title, right + strip - left - _CAPTION_GAP, paint.FONT_SIZE)
            middle = upper - CAPTION_HEIGHT / 2
            paint.text(paint.overlay_layer(), left + 2, middle, title, workspace.theme.text)


def _title_of(slot: PaneSlot) -> str:
    panels = slot.document.report.panels
    return printable(panels[slot.panel].title) if panels else ""


def _draw_tab_caption(workspace: Workspace, slot: PaneSlot, pane: Box) -> None:
    """Draw a border round the pane of a tab that is side by side with others, and its caption.

    The caption gives the tab's name and, as far as they fit, its rule, generation and population.
    """
    canvas, theme, document = paint.overlay_layer(), workspace.theme, slot.document
    left, upper, right, lower = pane
    is_active = document is workspace.active
    colour = paint.packed(theme.accent if is_active else theme.grid)
    canvas.add_rect((left, upper), (right, lower), colour, thickness=2 if is_active else 1)

    name = ": ".join(filter(None, [status_text.tab_name(document.report), _title_of(slot)]))
    middle = upper - CAPTION_HEIGHT / 2
    canvas.push_clip_rect((left, upper - CAPTION_HEIGHT), (right - _CAPTION_INDENT, upper))
    paint.text(
        canvas, left + _CAPTION_INDENT, middle, name, theme.accent if is_active else theme.text
    )
    after_name = left + _CAPTION_INDENT + paint.width_of(name) + _CAPTION_GAP
    captions = status_text.captions(document.report)
    fitting = (
        one
        for one in captions
        if after_name + paint.width_of(one, paint.SMALL_SIZE) < right - _CAPTION_INDENT
    )
    paint.text(
        canvas, after_name, middle + 1, next(fitting, ""), theme.quiet_text, paint.SMALL_SIZE
    )
    canvas.pop_clip_rect()


_WARNING_SIGN = "\uf071"
_PAD_X, _PAD_Y, _CLEARANCE, _NOTICE_GAP = 16, 9, 18, 8


def draw_notices(workspace: Workspace, width: float, bottom: float) -> None:
    """Draw any error message and any brief status message, centred just above the y `bottom`."""
    notices, theme = workspace.notices, workspace.theme
    bottom -= _CLEARANCE
    if notices.failure:
        text = f"{_WARNING_SIGN}  {printable(notices.failure)}"
        bottom = _draw_notice(text, theme.warning, theme, width, bottom) - _NOTICE_GAP
    progress = workspace.script_runner.progress or status_text.jump_progress(workspace.player)
    if remark := workspace.loader.progress or notices.remark or progress:
        _draw_notice(printable(remark), theme.text, theme, width, bottom)


def _draw_notice(text: str, colour: Colour, theme: Theme, width: float, bottom: float) -> float:
    """Draw a message in a centred box with its lower edge at y = `bottom`; return its top's y."""
    wrap = width - 2 * (_CLEARANCE + _PAD_X)
    size = imgui.calc_text_size(text, wrap_width=wrap)
    left, top = round((width - size.x) / 2), round(bottom - _PAD_Y - size.y)
    canvas, outer = imgui.get_window_draw_list(), (size.x + 2 * _PAD_X, size.y + 2 * _PAD_Y)
    paint.rounded_box(canvas, left - _PAD_X, top - _PAD_Y, *outer, theme, 8)
    canvas.add_text(
        imgui.get_font(), paint.FONT_SIZE, (left, top), paint.packed(colour), text, wrap_width=wrap
    )
    return top - _PAD_Y
