"""What the window is told of a world or a simulation."""

from dataclasses import dataclass, field

from lifescope.engine.automaton import Automaton
from lifescope.engine.formats.origin import Origin
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.georeference import Georeference
from lifescope.engine.grid.raster import BLANK, Raster
from lifescope.engine.pattern_data import Notes, inverted_area
from lifescope.engine.rules import Rule, spell
from lifescope.viewer.document.population import Plot
from lifescope.viewer.document.world_timeline import Past
from lifescope.viewer.view.drawable import Drawable
from lifescope.viewer.view.lattice import Lattice


@dataclass(frozen=True, kw_only=True)
class Report(Drawable):
    """Taken at one generation, and never changed."""

    name: str
    georeference: Georeference | None
    generation: int
    subject: Rect | None
    """The part of the picture that a fit shows: the board, or else the pattern."""
    origin: Origin | None = None
    past: Past = field(default_factory=Past)
    nbytes: int = 0
    """What the world and its past cannot do without."""

    @property
    def position(self) -> int:
        """On the timeline."""
        return self.generation

    @property
    def last_position(self) -> int:
        return self.past.furthest

    @property
    def has_rows_and_columns(self) -> bool:
        """Whether its board is still that of the array that it came from."""
        return bool(self.georeference and self.georeference.fits(self.topology))

    @property
    def map_georeference(self) -> Georeference | None:
        """While the board has the size of the map that it came from."""
        return (
            self.georeference
            if self.has_rows_and_columns and self.georeference and self.georeference.bounds
            else None
        )


@dataclass(frozen=True, kw_only=True)
class WorldReport(Report):
    notes: Notes
    rule: Rule
    population: int
    engine: str
    plot: Plot | None = None
    """Only while the window asks for it."""
    selected: tuple[Rect, int] | None = None
    """Likewise, a selection and its population."""

    @classmethod
    def of(cls, automaton: Automaton, raster: Raster = BLANK) -> "WorldReport":
        lattice, extent = Lattice.of(automaton), automaton.extent
        return cls(
            name=automaton.name,
            origin=automaton.origin,
            notes=automaton.notes,
            rule=automaton.rule,
            topology=automaton.topology,
            lattice=lattice,
            georeference=automaton.georeference,
            generation=automaton.generation,
            population=automaton.population,
            engine=automaton.engine,
            subject=extent and lattice.picture_of(extent),
            raster=raster,
        )

    @property
    def rule_text(self) -> str:
        return spell(self.rule, self.topology)

    @property
    def is_inverted(self) -> bool:
        """Whether the raster is the complement of the cells that the population counts."""
        return inverted_area(self.rule, self.topology, self.generation) is not None
