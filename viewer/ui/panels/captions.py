"""The name over each world that stands beside others, and a frame round the active one."""

from lifescope.viewer.ui.panels import paint
from lifescope.viewer.workspace import status_text
from lifescope.viewer.workspace.tabs import CAPTION_HEIGHT
from lifescope.viewer.workspace.workspace import Workspace

_INDENT, _GAP, _DETAIL_SIZE = 8, 10, 13


def draw(workspace: Workspace, top: float, ratio: float) -> None:
    if not workspace.layout.is_side_by_side:
        return
    canvas, theme = paint.layer(), workspace.theme
    for document, rect in workspace.layout.panes.items():
        left, right = rect.x / ratio, rect.right / ratio
        upper, lower = top + rect.y / ratio, top + rect.bottom / ratio
        is_active = document is workspace.active
        colour = paint.packed(theme.accent if is_active else theme.grid)
        canvas.add_rect((left, upper), (right, lower), colour, thickness=2 if is_active else 1)

        name, middle = status_text.tab_name(document.report), upper - CAPTION_HEIGHT / 2
        canvas.push_clip_rect((left, upper - CAPTION_HEIGHT), (right - _INDENT, upper))
        paint.text(canvas, left + _INDENT, middle, name, theme.accent if is_active else theme.text)
        after_name = left + _INDENT + paint.width_of(name) + _GAP
        captions = status_text.captions(document.report)
        fitting = (
            one
            for one in captions
            if after_name + paint.width_of(one, _DETAIL_SIZE) < right - _INDENT
        )
        paint.text(
            canvas, after_name, middle + 1, next(fitting, ""), theme.quiet_text, _DETAIL_SIZE
        )
        canvas.pop_clip_rect()
