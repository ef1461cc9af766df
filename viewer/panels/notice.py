"""A line above the status bar: a passing remark, or what went wrong."""

from imgui_bundle import imgui

from lifescope.engine.errors import printable
from lifescope.viewer.panels import paint
from lifescope.viewer.workspace.workspace import Model

_WARNING_SIGN = "\uf071"
_PAD_X, _PAD_Y, _CLEARANCE = 16, 9, 18


def draw(model: Model, width: float, bottom: float) -> None:
    failure = model.notices.failure
    text = f"{_WARNING_SIGN}  {printable(failure)}" if failure else printable(model.notices.remark)
    if not text:
        return
    wrap = width - 2 * (_CLEARANCE + _PAD_X)
    size = imgui.calc_text_size(text, wrap_width=wrap)
    left, top = round((width - size.x) / 2), round(bottom - _CLEARANCE - _PAD_Y - size.y)
    paint.card(
        paint.layer(),
        left - _PAD_X,
        top - _PAD_Y,
        size.x + 2 * _PAD_X,
        size.y + 2 * _PAD_Y,
        model.theme,
        8,
    )
    colour = paint.packed(model.theme.warning if failure else model.theme.text)
    paint.layer().add_text(
        imgui.get_font(), paint.FONT_SIZE, (left, top), colour, text, wrap_width=wrap
    )
