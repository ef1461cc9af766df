"""What the renderer needs to draw one generation of a world or a model."""

from dataclasses import dataclass, replace

from lifescope.engine.automaton import Automaton
from lifescope.engine.grid.raster import BLANK, Raster
from lifescope.engine.grid.topology import Topology
from lifescope.engine.rules import Rule
from lifescope.viewer.view.lattice import Lattice
from lifescope.viewer.view.trails import Trails


@dataclass(frozen=True, kw_only=True)
class Drawable:
    """A raster of the cells in view, with all that is needed to place and colour it.

    It is immutable and refers to no world or model, so it can go to another thread or process.
    """

    topology: Topology
    lattice: Lattice
    raster: Raster = BLANK
    rule: Rule | None = None
    """The rule whose colours and icons the cells get. Without one, `raster` must be coloured."""
    mask: Raster | None = None
    """A raster of the cells that a mask excludes from the board, for the same view as `raster`.

    It is drawn only for a world, and not for a model.
    """

    @staticmethod
    def of(automaton: Automaton, raster: Raster = BLANK) -> "Drawable":
        """Return a drawable of a raster that was taken from this world."""
        return Drawable(
            topology=automaton.topology,
            lattice=Lattice.of(automaton),
            raster=raster,
            rule=automaton.rule,
        )

    def with_trails(self, trails: Trails, generation: int) -> "Drawable":
        """Return a copy in which cells that died lately leave fading trails. Models get none."""
        if self.rule is None:
            return self
        return replace(self, raster=trails.added_to(self.raster, generation, self.rule.states))

    def state_at(self, x: int, y: int) -> int | None:
        """Return the state that the raster shows for a cell.

        Return None if the raster is zoomed out, or holds colours in place of states.
        """
        raster = self.raster
        if raster.shift or raster.is_coloured:
            return None
        row, column = y - raster.y, x - raster.x
        height, width = raster.texels.shape
        return int(raster.texels[row, column]) if 0 <= row < height and 0 <= column < width else 0
