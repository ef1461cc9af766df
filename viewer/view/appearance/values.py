"""A rule's colours, icons and names, as its author gave them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

Rgb = tuple[int, int, int]
"""Red, green and blue in sRGB, each from 0 to 255."""
IconStack = NDArray[np.uint8]
"""A rule's square cell icons at one size, indexed `[icon, row, column, (red, green, blue)]`."""


@dataclass(frozen=True, eq=False)
class Icons:
    """The small images that a rule's cells are drawn with, one for each state from 1 up.

    The last icon also serves any higher states. Black pixels show the background.
    """

    stacks: tuple[IconStack, ...]
    """The rule's icons at each size that they come in, the smallest first."""
    is_grey: bool = True
    """Whether the icons are grey, and so are tinted with each state's colour."""

    def nearest(self, side: int) -> IconStack:
        """Return the rule's set of cell icons, at the smallest size of at least `side` pixels.

        If no size is that large, return the set at its largest size.
        """
        return next((stack for stack in self.stacks if stack.shape[1] >= side), self.stacks[-1])


@dataclass(frozen=True, eq=False)
class Appearance:
    """The colours, names and icons of a rule's states. Any state may lack any of them."""

    colours: Mapping[int, Rgb] = field(default_factory=dict)
    names: Mapping[int, str] = field(default_factory=dict)
    icons: Icons | None = None

    def describe(self, state: int) -> str:
        """Return a cell state's number and any name that it has, as in "state 3: wire"."""
        name = self.names.get(state)
        return f"state {state}: {name}" if name else f"state {state}"
