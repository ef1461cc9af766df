"""The status bar: facts about the active tab, progress to a far generation, and basic keys."""

from lifescope.viewer.ui import actions
from lifescope.viewer.ui.panels import paint
from lifescope.viewer.view.themes import Theme
from lifescope.viewer.workspace import status_text
from lifescope.viewer.workspace.workspace import Workspace

_ROW_HEIGHT, _HINT_ROW_HEIGHT = 30, 20
_ONE_ROW_WIDTH = 1200  # In a narrower window, the hint about keys gets a row of its own.
_MARGIN, _GAP, _LABEL_GAP = 14, 20, 6
_DISPENSABLE = "Array", "Engine", "Zoom", "Step", "Speed", "Rule", "Live"
"""The status bar's fields that are dropped when room is short, in the order in which they go."""


class StatusBar:
    def __init__(self) -> None:
        # The width of each value in the last frame. It is kept when the value loses a digit or two,
        # so that the fields after it do not jitter.
        self._widths: dict[str, float] = {}

    @staticmethod
    def height(width: float) -> int:
        """Return the status bar's height in a window of this width, both in logical pixels."""
        return _ROW_HEIGHT if width >= _ONE_ROW_WIDTH else _ROW_HEIGHT + _HINT_ROW_HEIGHT

    def draw(self, workspace: Workspace, width: float, height: float) -> None:
        theme, canvas = workspace.theme, paint.overlay_layer()
        top = height - self.height(width)
        canvas.add_rect_filled((0, top), (width, top + 1), paint.packed(theme.grid))
        if jump := workspace.player.jump:
            end = jump.fraction * width, top + 3
            canvas.add_rect_filled((0, top), end, paint.packed(theme.accent))
        middle = top + _ROW_HEIGHT / 2

        left, right = _MARGIN, width - _MARGIN
        fields = self._fit(status_text.status_fields(workspace), right - left)
        hint, report = actions.hint(workspace), workspace.report
        has_room = self._width_without_labels + paint.width_of(hint) <= right - left
        is_crowded = bool(report.layers and (workspace.pointer or report.date))
        if self.height(width) != _ROW_HEIGHT:
            paint.text(canvas, left, middle + _HINT_ROW_HEIGHT, hint, theme.quiet_text)
        elif has_room and not (fields.keys() & {"Selection", "Paste"} or jump or is_crowded):
            # The hint is left out when the fields need the room, or are likely to grow into it.
            right -= paint.width_of(hint)
            paint.text(canvas, right, middle, hint, theme.quiet_text)
        self._draw_fields(fields, theme, left, right, middle)

    @property
    def _width_without_labels(self) -> float:
        return sum(width + _GAP for width in self._widths.values())

    def _fit(self, fields: dict[str, str], room: float) -> dict[str, str]:
        """Return those of the status bar's `{label: text}` fields that fit in a width of `room`.

        The width of each text is stored, for use when the fields are drawn.
        """
        self._widths = {label: self._widths.get(label, 0) for label in fields}
        for label, value in fields.items():
            needed, previous = paint.width_of(value), self._widths[label]
            self._widths[label] = previous if previous - _GAP < needed < previous else needed
        room -= paint.width_of(next(iter(fields))) + _LABEL_GAP  # The first label always stays.
        for label in _DISPENSABLE:
            if self._width_without_labels > room:
                self._widths.pop(label, None)
        return {label: fields[label] for label in self._widths}

    def _draw_fields(
        self, fields: dict[str, str], theme: Theme, left: float, right: float, middle: float
    ) -> None:
        """Draw the status bar's labelled values, such as the population, from `left` to `right`."""
        # When room is short, labels are dropped from the right, where the values are clear alone.
        label_widths = {label: paint.width_of(label) + _LABEL_GAP for label in fields}
        room = right - left - sum(self._widths.values())
        for label in reversed(fields):
            if sum(label_widths.values()) + _GAP * len(fields) > room:
                label_widths[label] = 0
        gap = min(_GAP, max(8, (room - sum(label_widths.values())) / len(fields)))

        canvas = paint.overlay_layer()
        for label, value in fields.items():
            if label_widths[label]:
                paint.text(canvas, left, middle, label, theme.quiet_text)
            if (room := right - left - label_widths[label]) < self._widths[label]:
                value = paint.shortened(value, room, paint.FONT_SIZE) if room > _GAP else ""
            paint.text(canvas, left + label_widths[label], middle, value, theme.text)
            left += label_widths[label] + self._widths[label] + gap
