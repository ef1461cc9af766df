"""What the renderer needs to draw one generation of a world or a model."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from lifescope.engine.automaton import Automaton
from lifescope.engine.grid.raster import BLANK, Raster
from lifescope.engine.grid.topology import Topology
from lifescope.engine.rules import Rule
from lifescope.viewer.view.lattice import Lattice
from lifescope.viewer.view.legends import ShownLayer
from lifescope.viewer.view.trails import Trails


class PanelImage(NamedTuple):
    """The raster of one of a model's panels, in which its layers are laid one over another."""

    title: str
    layers: tuple[int, ...]
    """The panel's layers from the bottom up, as indices into `Drawable.layers`."""
    raster: Raster


@dataclass(frozen=True, kw_only=True)
class Drawable:
    """A raster of the cells in view, with all that is needed to place and colour it.

    It is immutable and refers to no world or model, so it can go to another thread or process.
    """

    topology: Topology
    lattice: Lattice
    raster: Raster = BLANK
    rule: Rule | None = None
    """The rule whose colours and icons the cells get, or None if `raster` is already RGBA."""
    mask: Raster | None = None
    """A raster of the cells that the user's mask excludes from a world, such as a map's sea.

    It covers the same view as `raster`. The mask is drawn only if `rule` is set, which it is not
    for a model's array.
    """
    panels: tuple[PanelImage, ...] = ()
    """The RGBA pixels and the title of each of a model's panels (views shown side by side).

    A world has no panels. For a model, the attribute `raster` holds the same pixels as the first
    item of this tuple.
    """
    layers: tuple[ShownLayer, ...] = ()
    """A model's layers, hidden ones included, with their legends. A world has none."""
    date: str = ""
    """The date of the frame that a model shows, or a caption such as "band 1", or else ""."""

    @staticmethod
    def of(automaton: Automaton, raster: Raster = BLANK) -> "Drawable":
        """Bundle `raster`, an image of a world's cells, with that world's grid and rule."""
        return Drawable(
            topology=automaton.topology,
            lattice=Lattice.of(automaton),
            raster=raster,
            rule=automaton.rule,
        )

    def split(self) -> list["Drawable"]:
        """Split a picture of a model into one picture for each panel (views shown side by side).

        A picture of a world has no panels, so the result for it is `[self]`.
        """
        return [replace(self, raster=one.raster, panels=(one,)) for one in self.panels] or [self]

    def with_trails(self, trails: Trails, generation: int) -> "Drawable":
        """Return a copy of this `Drawable` in which recently dead cells leave fading trails.

        A model's `Drawable`, which has no rule, is returned unchanged.
        """
        if self.rule is None:
            return self
        return replace(self, raster=trails.added_to(self.raster, generation, self.rule.states))

    def state_at(self, x: int, y: int) -> int | None:
        """Return the state of cell `(x, y)` in `self.raster`, the image of the cells in view.

        Return None if the raster is zoomed out, or holds colours in place of states.
        """
        raster = self.raster
        if raster.shift or raster.is_coloured:
            return None
        row, column = y - raster.y, x - raster.x
        height, width = raster.texels.shape
        return int(raster.texels[row, column]) if 0 <= row < height and 0 <= column < width else 0
