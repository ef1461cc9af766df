"""How a rule's states look: their colours, icons and names, whatever the theme.

    looks.py      the value that holds all three
    choosing.py   which looks a rule has: its file's, and ours for what that lacks
    sections.py   reads @COLORS and @NAMES; xpm.py reads @ICONS
    built_in.py   ours, for the rules that are built in
    shapes.py     the icons that we draw ourselves

`view/legible.py` then suits the colours to a theme. All is immutable, so any thread may use it.
"""

from lifescope.viewer.view.appearance.lookup import appearance_of
from lifescope.viewer.view.appearance.values import Appearance, Icons

__all__ = ["Appearance", "Icons", "appearance_of"]
