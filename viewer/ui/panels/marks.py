"""The selection, the paste and a straight line, drawn over the cells."""

from fractions import Fraction

from imgui_bundle import imgui

from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.orientations import shear_at
from lifescope.viewer.document.document import Document
from lifescope.viewer.document.paste import Paste
from lifescope.viewer.document.tools import Cell
from lifescope.viewer.ui.panels import paint
from lifescope.viewer.view.lattice import Point
from lifescope.viewer.view.themes import Theme
from lifescope.viewer.workspace.workspace import Workspace

_FAR = Fraction(1 << 30)


def draw(workspace: Workspace, top: float, ratio: float) -> None:
    canvas, paste = paint.layer(), workspace.tools.paste
    for document, rect in workspace.layout.panes.items():
        left, upper = rect.x / ratio, top + rect.y / ratio
        marks = _Marks(document, workspace.theme, left, upper, ratio)
        canvas.push_clip_rect((left, upper), (rect.right / ratio, top + rect.bottom / ratio))
        if paste and document is workspace.pointed:
            marks.draw_paste(paste, workspace.tools.paste_waits_at or workspace.cell)
        elif document.tools.selection:
            marks.draw_frame(document.tools.selection)
        if line := document.tools.line:
            marks.draw_line(*line)
        canvas.pop_clip_rect()


class _Marks:
    """Of one pane, whose corner is at `(left, top)` in logical pixels."""

    def __init__(
        self, document: Document, theme: Theme, left: float, top: float, ratio: float
    ) -> None:
        self._view, self._lattice = document.camera.view, document.report.lattice
        self._topology = document.report.topology
        self._theme, self._left, self._top, self._ratio = theme, left, top, ratio

    def draw_frame(self, cells: Rect) -> None:
        theme, canvas = self._theme, paint.layer()
        if seen := cells.overlap(self._lattice.cells_under(self._view.visible(8))):
            first, second, third, fourth = self._corners(seen)
            # Blending is in linear light, where a little goes far on dark paper.
            tint = paint.packed(theme.accent, 0.03 + 0.12 * theme.paper[1])
            canvas.add_quad_filled(first, second, third, fourth, tint)
            # It lies outside the cells, and a pale rim keeps it in sight among any others.
            for colour, distance, thickness in (theme.paper, 2.5, 1), (theme.accent, 1, 2):
                corners = _pushed_out([first, second, third, fourth], distance)
                canvas.add_polyline(
                    [*corners], paint.packed(colour), thickness, imgui.ImDrawFlags_.closed
                )

    def draw_line(self, start: Cell, end: Cell) -> None:
        first, last = (self._pixel(self._lattice.middle_of(*cell)) for cell in (start, end))
        thickness = max(2, 0.4 * self._view.scale / self._ratio)
        colour, canvas = paint.packed(self._theme.accent), paint.layer()
        canvas.add_line(first, last, colour, thickness)
        for tip in (first, last):
            canvas.add_circle_filled(tip, thickness, colour)

    def draw_paste(self, paste: Paste, cell: Cell) -> None:
        """What overhangs the board has the colour of a warning."""
        lattice, canvas, (column, row) = self._lattice, paint.layer(), cell
        if lattice.shifted is None:
            self.draw_frame(paste.piece.frame.moved(column, row))
        # Exact fractions are too slow for so many, and within the paste floats are enough.
        x, y = self._corners(Rect(column, row, 1, 1))[0]
        unit = self._view.scale / self._ratio
        cell_width = unit * float(lattice.stretch[0])
        row_height = unit * float(lattice.stretch[1] * lattice.row_height)

        def fill(part: Rect, colour: int) -> None:
            shear = part.y / 2 if lattice.hexagonal else 0
            dx, width = (part.x - shear) * cell_width, max(part.width * cell_width, 1)
            dy, height = part.y * row_height, max(part.height * row_height, 1)
            if lattice.transposed:
                dx, dy, width, height = dy, dx, height, width
            canvas.add_rect_filled((x + dx, y + dy), (x + dx + width, y + dy + height), colour)

        on_board, beyond = paint.packed(self._theme.accent, 0.85), paint.packed(self._theme.warning)
        for part in paste.preview:
            held: Rect | None = part
            if not self._topology.is_open:
                shear = shear_at(row + part.y, lattice.shifted) - shear_at(row, lattice.shifted)
                grid = self._topology.span(part.moved(column - shear, row))
                held = part.overlap(grid.moved(shear - column, -row))
            if held != part:
                fill(part, beyond)
            if held:
                fill(held, on_board)

    def _corners(self, cells: Rect) -> list[imgui.ImVec2]:
        return [self._pixel(point) for point in self._lattice.outline(cells)]

    def _pixel(self, point: Point) -> imgui.ImVec2:
        x, y = self._view.pixel_of(*point)
        return imgui.ImVec2(self._left + _near(x) / self._ratio, self._top + _near(y) / self._ratio)


def _pushed_out(corners: list[imgui.ImVec2], distance: float) -> list[imgui.ImVec2]:
    """Of a parallelogram, each along both of the sides that meet there."""
    points = [complex(corner.x, corner.y) for corner in corners]
    pushed = []
    for number, point in enumerate(points):
        sides = (point - points[(number + step) % 4] for step in (-1, 1))
        moved = point + distance * sum(side / abs(side) for side in sides if side)
        pushed.append(imgui.ImVec2(moved.real, moved.imag))
    return pushed


def _near(pixel: Fraction) -> float:
    return float(min(max(pixel, -_FAR), _FAR))
