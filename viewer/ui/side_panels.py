"""The table of side panels, which is the only place where one is registered.

`actions.py` makes each panel's key, menu item and help row from this table, and `panels/side.py`
draws the one that is open. `panels/__init__.py` gives the steps for adding a panel.
"""

from collections.abc import Callable
from dataclasses import dataclass

from lifescope.viewer.document import needs
from lifescope.viewer.document.needs import Need
from lifescope.viewer.workspace.workspace import Workspace


@dataclass(frozen=True)
class SidePanel:
    """The description of one side panel, which can open to the right of the view of the cells."""

    name: str
    """The side panel's heading, which is also the value of `Workspace.panel` while it is open."""
    label: str
    """The name of this side panel in its menu and in the list of keyboard shortcuts."""
    key: str
    """The keyboard shortcut that opens the side panel, written as in `Action.keys`."""
    contents: str
    """The code that draws the side panel: "module:function" or "module:Class", within `panels/`.

    The code is named and not imported, because the menu commands must work without a GUI library.
    """
    need: Need = needs.WORLD
    """What a tab must have, such as a world, for the side panel to be offered in it."""
    menu: str = "Explore"
    """The title of the menu that lists the side panel."""
    command: Callable[[Workspace], object] | None = None
    """The function that this side panel's shortcut and menu item call.

    If it is None, they simply open or close the panel.
    """
    starts_with_field: bool = False
    """Whether this side panel has a text field at its top, which the panel's shortcut focuses.

    The shortcut then never closes the panel. Esc closes it instead, provided that
    `Workspace.cancel` lists the panel.
    """


SIDE_PANELS = (
    SidePanel(
        "Library",
        "Pattern library",
        "Ctrl+L",
        "library:LibraryPanel",
        starts_with_field=True,
    ),
    SidePanel(
        "Rule",
        "Change the rule",
        "Ctrl+U",
        "rule:RulePanel",
        starts_with_field=True,
    ),
    SidePanel("Population", "Population plot", "Ctrl+P", "population:draw"),
    SidePanel("Comments", "Pattern comments", "I", "comments:draw"),
    SidePanel(
        "Identity",
        "Identify the pattern",
        "F6",
        "analysis:draw_identity",
        command=Workspace.identify,
    ),
    SidePanel(
        "Census",
        "Take a census",
        "F7",
        "analysis:draw_census",
        command=Workspace.take_census,
    ),
    SidePanel("Search", "Soup search", "F8", "search:SearchPanel"),
    SidePanel("Model", "Model sliders and plots", "M", "model:draw", need=needs.MODEL_CONTROLS),
    SidePanel("Welcome", "Welcome", "F1", "welcome:draw", menu="Help"),
)
"""Every side panel, in the order of the menus."""
