"""Settles a pattern's rule, edges and position from what it says and what the user asks for."""

from dataclasses import dataclass, replace

from lifescope.engine.errors import Advice, OptionError, quoted
from lifescope.engine.pattern import LIFE, Pattern
from lifescope.engine.rules import Rule, parse_rule
from lifescope.engine.space.geometry import Rect
from lifescope.engine.space.topology import Surface, Topology, split_rule
from lifescope.engine.support.memory import Budget

EDGES = ("dead", "wrap", "open")


@dataclass(frozen=True)
class Overrides:
    rule: str | None = None
    size: tuple[int, int] | None = None
    edges: str | None = None

    def __post_init__(self) -> None:
        if self.edges not in (None, *EDGES):
            raise OptionError(
                f"there are no {quoted(str(self.edges))} edges; use {', '.join(EDGES)}"
            )
        if not isinstance(self.rule, str | None):
            raise OptionError(f'a rule is text, like "B3/S23" or "W30", not {self.rule!r}')
        self.rule_for(LIFE)

    @property
    def grid(self) -> Topology | None:
        """The one that the wished-for rule names."""
        return None if self.rule is None else split_rule(self.rule)[1]

    def rule_for(self, own: str) -> Rule:
        """Given the pattern's own rule."""
        own = split_rule(own)[0]
        if self.rule is None or self.rule.startswith(":"):
            return parse_rule(own)
        # Offset rows belong to the grid, so they outlast a change of rule.
        wished, rows = split_rule(self.rule)[0], "".join(own.partition("@")[1:])
        return parse_rule(wished if "@" in wished else wished + rows)

    def topology_for(self, own: Topology | None) -> Topology:
        """Given the pattern's own grid."""
        grid = self.grid or own or Topology()
        if self.edges == "open":
            if self.size:
                raise OptionError("open edges have no size", Advice.NO_SIZE_OR_DEAD_EDGES)
            return Topology()
        if self.size:
            named = self.grid or Topology()
            if named.width not in (0, self.size[0]) or named.height not in (0, self.size[1]):
                raise OptionError(f"the size contradicts the rule's grid {named}; give only one")
            grid = replace(grid, width=self.size[0], height=self.size[1])
        if self.edges is None:
            if grid.surface is Surface.SPHERE and grid.width != grid.height:
                raise OptionError("a sphere is square", Advice.SQUARE_OR_OTHER_EDGES)
            # Parsing brings a shift within a new size.
            return split_rule(str(grid))[1] or grid
        if grid.is_open:
            raise OptionError(f"{self.edges} edges need a board", Advice.GIVE_SIZE)
        surface = Surface.TORUS if self.edges == "wrap" else Surface.PLANE
        return Topology(surface, grid.width, grid.height)


def settle(pattern: Pattern, overrides: Overrides, name: str, budget: Budget) -> Pattern:
    rule = overrides.rule_for(pattern.rule)
    own = split_rule(pattern.rule)[1]
    topology = overrides.topology_for(own)
    cells = pattern.cells
    if cells.planes > 1 and (highest := cells.highest_state()) >= rule.states:
        raise OptionError(
            f"{name} has cells in state {highest}, but the last state of {rule.name} is "
            f"{rule.states - 1}; give a rule with more states"
        )
    is_resized = overrides.size and topology.rect != (own or Topology()).rect
    if (bounds := cells.bounds) and (is_resized or (overrides.grid and not topology.holds(bounds))):
        centred = Rect.centred(bounds.width, bounds.height)
        if not topology.holds(centred):
            raise OptionError(
                f"{name} is {bounds.width}×{bounds.height} and does not fit on a "
                f"{topology.width}×{topology.height} board; give a larger size"
            )
        cells = cells.blocks(budget, Advice.USE_PLANE).moved(
            centred.x - bounds.x, centred.y - bounds.y
        )
    elif bounds and not topology.holds(bounds):
        outside = (
            cells.population
            - cells.blocks(budget, Advice.USE_PLANE).cropped(topology.span(bounds)).population
        )
        raise OptionError(
            f"{name} has {outside:,} live cell{'s' * (outside != 1)} outside its grid {topology}",
            Advice.LARGER_SIZE_OR_PLANE,
        )
    return replace(pattern, cells=cells, rule=f"{rule.name}{topology}")
