"""LifeHistory and its kin: a two-state rule that remembers where cells have been.

The planes are the bits of the state. Odd states are alive: 1 on, 3 marked on, 5 start on. The
dead ones are 2 once on, 4 marked off, and 6, a wall that never changes and kills its neighbours.
"""

from dataclasses import dataclass
from functools import reduce

from lifescope.engine.rules.binary import Binary
from lifescope.engine.rules.circuit import Wire, cell, choose
from lifescope.engine.rules.rule import Rule
from lifescope.engine.rules.table import bit_at
from lifescope.engine.system.errors import RuleError


@dataclass(frozen=True)
class History(Rule):
    base: Binary

    def __post_init__(self) -> None:
        if self.base.has_b0:
            raise RuleError("has B0, which only two-state rules can have")

    @property
    def name(self) -> str:
        return ("Life" if self.base.name == "B3/S23" else self.base.name) + "History"

    @property
    def states(self) -> int:
        return 7

    @property
    def is_hexagonal(self) -> bool:
        return self.base.is_hexagonal

    def next_planes(self, offset_rows: int | None, true_cells: bool) -> list[Wire]:
        alive, twos, fours = (cell(plane, 0).at(0) for plane in range(3))
        walls = {dx: cell(1, dx) & cell(2, dx) for dx in (-1, 0, 1)}
        neighbours = self.base.neighbourhood.mask
        around = [walls[dx].at(dy) for dy in walls for dx in walls if neighbours & bit_at(dx, dy)]
        blocked = choose(alive, reduce(Wire.__or__, around), walls[0].at(0))
        lives = self.base.next_planes(offset_rows, true_cells)[0] & ~blocked

        # Birth takes 0 and 2 to 1, and 4 to 3. Death takes 1 to 2, and 3 and 5 to 4.
        changes = alive ^ lives
        marked = twos | fours
        return [
            lives,
            choose(changes, choose(alive, ~marked, fours), twos),
            choose(changes, alive & marked, fours),
        ]
