"""What a command or a side panel can require of a tab, such as a world or a model.

A command *applies* to a tab that has what the command needs, and the window shows no other
commands. A command that applies may be unavailable for the moment, as Cut is with no selection.
"""

from collections.abc import Callable
from dataclasses import dataclass

from lifescope.viewer.document.document import Document
from lifescope.viewer.document.tools import Tool


@dataclass(frozen=True)
class Need:
    """What a command requires of a tab, such as a world, and the message for a tab without it."""

    is_met_by: Callable[[Document], object]
    reason: str
    """The message that tells the user why a command does not apply to a tab.

    In it, `{name}` stands for the command, and `{kind}` for what the tab shows, such as "a world".
    """

    def refusal(self, name: str, document: Document) -> str:
        """Return a message that says why the command `name` does not suit the tab `document`."""
        return self.reason.format(name=f'"{name.removesuffix("…")}"', kind=_kind_of(document))


def _kind_of(document: Document) -> str:
    if document.editor:
        return "a world"
    frames = document.latest.frames
    return "a simulation" if not frames else "one array" if frames == 1 else "a stack of frames"


def _can_be_painted(document: Document) -> bool:
    return not document.painter or bool(document.painter.paintable)


def _has_time(document: Document) -> bool:
    """Return whether the tab can be stepped, or is side by side with others that step together."""
    return document.latest.frames != 1 or document.player is not document.own_player


def _has_model_controls(document: Document) -> bool:
    report = document.latest
    has_layer_rows = any(layer.name for layer in report.layers)
    return document.parameters is not None and (has_layer_rows or not report.frames)


NOTHING = Need(lambda _: True, "")
WORLD = Need(lambda tab: tab.editor, "{name} works only on a world, and this tab shows {kind}")
TIME = Need(_has_time, "{name} needs a simulation or several frames, and this tab shows {kind}")
CHANGES = Need(
    lambda tab: not tab.latest.frames, "This tab shows {kind}, which has no changes to undo or redo"
)
PAINT = Need(_can_be_painted, "This tab shows {kind} with no layer that can be painted")
OTHER_TOOLS = Need(
    lambda tab: _can_be_painted(tab) or tab.tools.tool is not Tool.PAN,
    "Dragging always pans in this tab, because it has nothing that can be painted",
)
MEASURES = Need(
    lambda tab: tab.parameters and tab.parameters.measure_names,
    "This tab has no measures to save; pass measures= to Simulation",
)
MODEL_CONTROLS = Need(
    _has_model_controls, "{name} needs a simulation or named layers, and this tab shows {kind}"
)
