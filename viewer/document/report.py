"""What the window is told of a world."""

from dataclasses import dataclass
from pathlib import Path

from lifescope.engine.automaton import Automaton
from lifescope.engine.cells.raster import BLANK, Raster
from lifescope.engine.pattern import Notes
from lifescope.engine.rules import Rule, spell
from lifescope.engine.space.geometry import Rect
from lifescope.engine.space.georeference import Place
from lifescope.engine.space.topology import Topology
from lifescope.viewer.view.lattice import Lattice


@dataclass(frozen=True)
class Report:
    """Taken at one generation, and never changed."""

    name: str
    path: Path | None
    notes: Notes
    rule: Rule
    topology: Topology
    lattice: Lattice
    place: Place | None
    generation: int
    population: int
    engine: str
    subject: Rect | None
    """The part of the picture that a fit shows: the board, or else the pattern."""
    raster: Raster = BLANK

    @classmethod
    def of(cls, world: Automaton, raster: Raster = BLANK) -> "Report":
        lattice, extent = Lattice.of(world), world.extent
        return cls(
            name=world.name,
            path=world.origin.path if world.origin else None,
            notes=world.notes,
            rule=world.rule,
            topology=world.topology,
            lattice=lattice,
            place=world.place if world.place and world.place.fits(world.topology) else None,
            generation=world.generation,
            population=world.population,
            engine=world.engine,
            subject=extent and lattice.picture_of(extent),
            raster=raster,
        )

    @property
    def rule_text(self) -> str:
        return spell(self.rule, self.topology)

    def state_at(self, x: int, y: int) -> int | None:
        """None when zoomed out too far to tell."""
        raster = self.raster
        row, column = y - raster.y, x - raster.x
        if raster.shift:
            return None
        inside = 0 <= row < raster.texels.shape[0] and 0 <= column < raster.texels.shape[1]
        return int(raster.texels[row, column]) if inside else 0
