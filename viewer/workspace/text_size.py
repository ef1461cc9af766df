"""The size of the text, which the user can raise for a projector.

The panels scale the whole interface by this size, so larger text is laid out as if the window were
smaller. The zoom of the cells is still counted in physical pixels.
"""

from lifescope.viewer.workspace.dialogs import Notices
from lifescope.viewer.workspace.settings import Settings

_PERCENTAGES = 100, 125, 150, 175, 200, 250, 300
_LEAST_WIDTH, _LEAST_HEIGHT = 450, 300  # The room that the interface needs at 100%.


class TextSize:
    """The text size of one window: the saved size, or else the largest that the window can hold."""

    def __init__(self, settings: Settings, notices: Notices) -> None:
        self._settings, self._notices = settings, notices
        self._largest = float(_PERCENTAGES[-1])
        """The largest text size, in percent, at which the interface still fits the window."""

    def resize(self, width: float, height: float) -> None:
        """Record the window's size, in the canvas's logical pixels."""
        self._largest = min(100 * width / _LEAST_WIDTH, 100 * height / _LEAST_HEIGHT)

    @property
    def percent(self) -> int:
        """The size at which text is shown, as a percentage of the normal size."""
        most = min(self._settings.text_size, self._largest)
        return max((size for size in _PERCENTAGES if size <= most), default=_PERCENTAGES[0])

    def enlarge(self) -> None:
        larger = next((size for size in _PERCENTAGES if size > self.percent), self.percent)
        if larger > self._largest:
            self._notices.say("The window is too small for larger text")
        else:
            self._choose(larger)

    def reduce(self) -> None:
        self._choose(_PERCENTAGES[max(0, _PERCENTAGES.index(self.percent) - 1)])

    def reset(self) -> None:
        self._choose(_PERCENTAGES[0])

    def _choose(self, percent: int) -> None:
        self._settings.change(text_size=percent)
        self._notices.say(f"The text size is {percent}%")
