"""The colours, icons and names that a rule gives to its states, whatever the theme.

Read `values.py` first.

    values.py    `Appearance`, which holds all three, and `Icons`
    lookup.py    `appearance_of`, and the readers of a rule file's @COLORS, @NAMES and @ICONS
    built_in.py  lifescope's own appearances, for the rules that are built in
    shapes.py    the icons that lifescope draws itself

`view/contrast.py` then adapts the colours to a theme. Everything here is immutable, so any thread
may use it.
"""

from lifescope.viewer.view.appearance.lookup import appearance_of
from lifescope.viewer.view.appearance.values import Appearance, Icons, Rgb

__all__ = ["Appearance", "Icons", "Rgb", "appearance_of"]
