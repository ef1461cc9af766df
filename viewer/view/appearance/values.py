"""A rule's colours, icons and names, as its author gave them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

Rgb = tuple[int, int, int]
IconStack = NDArray[np.uint8]
"""Square pictures, `[icon, row, column, (red, green, blue)]`."""


@dataclass(frozen=True, eq=False)
class Icons:
    """For the states from 1, with the last repeating. Black is the background."""

    stacks: tuple[IconStack, ...]
    """The same icons at several sizes, from the smallest."""
    is_grey: bool = True
    """If so, brightness blends the background into the state's colour. Otherwise they are shown
    as they are."""

    def nearest(self, side: int) -> IconStack:
        """The smallest that need not be enlarged, or else the largest."""
        return next((stack for stack in self.stacks if stack.shape[1] >= side), self.stacks[-1])


@dataclass(frozen=True, eq=False)
class Appearance:
    """Each may leave out any state."""

    colours: Mapping[int, Rgb] = field(default_factory=dict)
    names: Mapping[int, str] = field(default_factory=dict)
    icons: Icons | None = None

    def describe(self, state: int) -> str:
        name = self.names.get(state)
        return f"state {state}: {name}" if name else f"state {state}"
