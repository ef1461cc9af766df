"""Lines above the status bar: what went wrong, and a passing remark."""

from imgui_bundle import imgui

from lifescope.engine.system.errors import printable
from lifescope.viewer.ui.panels import paint
from lifescope.viewer.view.themes import Colour, Theme
from lifescope.viewer.workspace.workspace import Workspace

_WARNING_SIGN = "\uf071"
_PAD_X, _PAD_Y, _CLEARANCE, _GAP = 16, 9, 18, 8


def draw(workspace: Workspace, width: float, bottom: float) -> None:
    notices, theme = workspace.notices, workspace.theme
    bottom -= _CLEARANCE
    if notices.failure:
        text = f"{_WARNING_SIGN}  {printable(notices.failure)}"
        bottom = _draw_card(text, theme.warning, theme, width, bottom) - _GAP
    if remark := workspace.loader.progress or notices.remark:
        _draw_card(printable(remark), theme.text, theme, width, bottom)


def _draw_card(text: str, colour: Colour, theme: Theme, width: float, bottom: float) -> float:
    """Gives its top."""
    wrap = width - 2 * (_CLEARANCE + _PAD_X)
    size = imgui.calc_text_size(text, wrap_width=wrap)
    left, top = round((width - size.x) / 2), round(bottom - _PAD_Y - size.y)
    canvas, outer = paint.layer(), (size.x + 2 * _PAD_X, size.y + 2 * _PAD_Y)
    paint.card(canvas, left - _PAD_X, top - _PAD_Y, *outer, theme, 8)
    canvas.add_text(
        imgui.get_font(), paint.FONT_SIZE, (left, top), paint.packed(colour), text, wrap_width=wrap
    )
    return top - _PAD_Y
