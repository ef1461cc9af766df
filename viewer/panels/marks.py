"""The selection and the paste, drawn over the cells."""

from fractions import Fraction

from imgui_bundle import imgui

from lifescope.engine.space.geometry import Rect
from lifescope.viewer.panels import paint
from lifescope.viewer.workspace.workspace import Model

_FAR = Fraction(1 << 30)


def draw(model: Model, top: float, ratio: float) -> None:
    editor, view, lattice = model.editor, model.camera.view, model.report.lattice
    canvas, accent = paint.layer(), model.theme.accent
    paste, selection = editor.paste, editor.selection
    if not (paste or selection):
        return

    # Blending is in linear light, where a little goes far on dark paper.
    tint = 0.03 + 0.12 * model.theme.paper[1]

    def corners(cells: Rect) -> list[imgui.ImVec2]:
        pixels = (view.pixel_of(*point) for point in lattice.outline(cells))
        return [imgui.ImVec2(_near(x) / ratio, top + _near(y) / ratio) for x, y in pixels]

    def frame(cells: Rect) -> None:
        if seen := cells.overlap(lattice.cells_under(view.visible(8))):
            first, second, third, fourth = corners(seen)
            canvas.add_quad_filled(first, second, third, fourth, paint.packed(accent, tint))
            # A pale rim keeps it in sight among cells of any colour.
            canvas.add_quad(first, second, third, fourth, paint.packed(model.theme.paper), 5)
            canvas.add_quad(first, second, third, fourth, paint.packed(accent), 2)

    canvas.push_clip_rect((0, top), (view.width / ratio, top + view.height / ratio))
    if paste:
        at = paste.frame_at(model.cell)
        if lattice.shifted is None:
            frame(at)
        # Exact fractions are too slow for so many, and within the paste floats are enough.
        (x, y), scale, colour = (
            corners(Rect(at.x, at.y, 1, 1))[0],
            view.scale / ratio,
            paint.packed(accent, 0.85),
        )
        row_height = float(lattice.row_height)
        for part in paste.preview:
            left = part.x - part.y / 2 * lattice.hexagonal
            box = (
                left * scale,
                part.y * row_height * scale,
                part.width * scale,
                part.height * row_height * scale,
            )
            dx, dy, width, height = (box[1], box[0], box[3], box[2]) if lattice.transposed else box
            canvas.add_rect_filled(
                (x + dx, y + dy), (x + dx + max(width, 1), y + dy + max(height, 1)), colour
            )
    elif selection:
        frame(selection)
    canvas.pop_clip_rect()


def _near(pixel: Fraction) -> float:
    return float(min(max(pixel, -_FAR), _FAR))
