"""The strip along the bottom: what the world is doing, and the keys to start with."""

from lifescope.viewer.ui.actions import HINT
from lifescope.viewer.ui.panels import paint
from lifescope.viewer.view.themes import Theme
from lifescope.viewer.workspace import status_text
from lifescope.viewer.workspace.workspace import Workspace

_ROW, _SECOND_ROW = 30, 20
_ONE_ROW_FROM = 1200
_MARGIN, _GAP, _LABEL_GAP = 14, 20, 6


class StatusBar:
    def __init__(self) -> None:
        # A field does not shrink by a digit or two, so that its neighbours do not jitter.
        self._widths: dict[str, float] = {}

    @staticmethod
    def height(width: float) -> int:
        return _ROW if width >= _ONE_ROW_FROM else _ROW + _SECOND_ROW

    def draw(self, workspace: Workspace, width: float, height: float) -> None:
        theme, canvas = workspace.theme, paint.overlay_layer()
        top = height - self.height(width)
        canvas.add_rect_filled((0, top), (width, top + 1), paint.packed(theme.grid))
        if jump := workspace.player.jump:
            canvas.add_rect_filled((0, top), (jump[1] * width, top + 3), paint.packed(theme.accent))
        middle = top + _ROW / 2

        left, right = _MARGIN, width - _MARGIN
        fields = status_text.status_fields(workspace)
        if self.height(width) != _ROW:
            paint.text(canvas, left, middle + _SECOND_ROW, HINT, theme.quiet_text)
        elif not fields.keys() & {"Selection", "Paste"} and not jump:
            # Whoever is building needs the room more than the hint.
            right -= paint.width_of(HINT)
            paint.text(canvas, right, middle, HINT, theme.quiet_text)
        self._draw_fields(fields, theme, left, right, middle)

    def _draw_fields(
        self, fields: dict[str, str], theme: Theme, left: float, right: float, middle: float
    ) -> None:
        self._widths = {label: self._widths.get(label, 0) for label in fields}
        for label, value in fields.items():
            needed, had = paint.width_of(value), self._widths.get(label, 0)
            self._widths[label] = had if had - _GAP < needed < had else needed

        # Short of room, the last labels go first: those values speak for themselves.
        labels = {label: paint.width_of(label) + _LABEL_GAP for label in fields}
        room = right - left - sum(self._widths.values())
        for label in reversed(fields):
            if sum(labels.values()) + _GAP * len(fields) > room:
                labels[label] = 0
        gap = min(_GAP, max(8, (room - sum(labels.values())) / len(fields)))

        canvas = paint.overlay_layer()
        canvas.push_clip_rect((left, middle - _ROW), (right - 4, middle + _ROW))
        for label, value in fields.items():
            if labels[label]:
                paint.text(canvas, left, middle, label, theme.quiet_text)
            paint.text(canvas, left + labels[label], middle, value, theme.text)
            left += labels[label] + self._widths[label] + gap
        canvas.pop_clip_rect()
