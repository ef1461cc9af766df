"""LifeHistory and its kin: a two-state rule that remembers where cells have been.

The planes are the bits of the state. Odd states are alive: 1 on, 3 marked on, 5 start on. The
dead ones are 2 once on, 4 marked off, and 6, a wall that never changes and kills its neighbours.
"""

from functools import reduce

from lifescope.engine.errors import RuleError
from lifescope.engine.rules.binary import Binary
from lifescope.engine.rules.circuit import Wire, cell, choose
from lifescope.engine.rules.rule import Rule
from lifescope.engine.rules.table import bit_at


class History(Rule):
    states = 7
    planes = 3

    def __init__(self, base: Binary) -> None:
        if base.has_b0:
            raise RuleError("has B0, which only two-state rules can have")
        self.base = base
        self.name = ("Life" if base.name == "B3/S23" else base.name) + "History"

    @property
    def is_hexagonal(self) -> bool:
        return self.base.is_hexagonal

    def next_planes(self) -> list[Wire]:
        alive, twos, fours = (cell(plane, 0).at(0) for plane in range(3))
        walls = {dx: cell(1, dx) & cell(2, dx) for dx in (-1, 0, 1)}
        neighbours = self.base.neighbourhood.mask
        around = [walls[dx].at(dy) for dy in walls for dx in walls if neighbours & bit_at(dx, dy)]
        blocked = choose(alive, reduce(Wire.__or__, around), walls[0].at(0))
        lives = self.base.next_planes()[0] & ~blocked

        # Birth takes 0 and 2 to 1, and 4 to 3. Death takes 1 to 2, and 3 and 5 to 4.
        changes, marked = alive ^ lives, twos | fours
        return [
            lives,
            choose(changes, choose(alive, ~marked, fours), twos),
            choose(changes, alive & marked, fours),
        ]
