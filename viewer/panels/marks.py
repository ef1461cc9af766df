"""The selection and the paste, drawn over the cells."""

from fractions import Fraction

from imgui_bundle import imgui

from lifescope.engine.space.geometry import Rect
from lifescope.viewer.document.document import Document
from lifescope.viewer.document.edit_jobs import Cell, Paste
from lifescope.viewer.panels import paint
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
            marks.draw_paste(paste, workspace.cell)
        elif document.tools.selection:
            marks.draw_frame(document.tools.selection)
        canvas.pop_clip_rect()


class _Marks:
    """Of one pane, whose corner is at `(left, top)` in logical pixels."""

    def __init__(
        self, document: Document, theme: Theme, left: float, top: float, ratio: float
    ) -> None:
        self._view, self._lattice = document.camera.view, document.report.lattice
        self._theme, self._left, self._top, self._ratio = theme, left, top, ratio

    def draw_frame(self, cells: Rect) -> None:
        theme, canvas = self._theme, paint.layer()
        if seen := cells.overlap(self._lattice.cells_under(self._view.visible(8))):
            first, second, third, fourth = self._corners(seen)
            # Blending is in linear light, where a little goes far on dark paper.
            tint = paint.packed(theme.accent, 0.03 + 0.12 * theme.paper[1])
            canvas.add_quad_filled(first, second, third, fourth, tint)
            # A pale rim keeps it in sight among cells of any colour.
            canvas.add_quad(first, second, third, fourth, paint.packed(theme.paper), 5)
            canvas.add_quad(first, second, third, fourth, paint.packed(theme.accent), 2)

    def draw_paste(self, paste: Paste, cell: Cell) -> None:
        frame, lattice, canvas = paste.frame_at(cell), self._lattice, paint.layer()
        if lattice.shifted is None:
            self.draw_frame(frame)
        # Exact fractions are too slow for so many, and within the paste floats are enough.
        x, y = self._corners(Rect(frame.x, frame.y, 1, 1))[0]
        cell_width = self._view.scale / self._ratio
        row_height = cell_width * float(lattice.row_height)
        colour = paint.packed(self._theme.accent, 0.85)
        for part in paste.preview:
            shear = part.y / 2 if lattice.hexagonal else 0
            dx, width = (part.x - shear) * cell_width, max(part.width * cell_width, 1)
            dy, height = part.y * row_height, max(part.height * row_height, 1)
            if lattice.transposed:
                dx, dy, width, height = dy, dx, height, width
            canvas.add_rect_filled((x + dx, y + dy), (x + dx + width, y + dy + height), colour)

    def _corners(self, cells: Rect) -> list[imgui.ImVec2]:
        pixels = (self._view.pixel_of(*point) for point in self._lattice.outline(cells))
        return [
            imgui.ImVec2(self._left + _near(x) / self._ratio, self._top + _near(y) / self._ratio)
            for x, y in pixels
        ]


def _near(pixel: Fraction) -> float:
    return float(min(max(pixel, -_FAR), _FAR))
