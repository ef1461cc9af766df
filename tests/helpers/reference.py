"""Life the slow, plain way, for tests to compare with. It shares no stepping code with the engine.

Cells are `{(x, y): state}`. A rule here has `states`, a `suffix` that picks its `NEIGHBOURS`, and
`next_state(state, around)`, and its `str` is lifescope's spelling.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

import lifescope as ls
from lifescope.engine.world import automaton_of

MOORE = [(dx, dy) for dy in (-1, 0, 1) for dx in (-1, 0, 1) if dx or dy]
NEIGHBOURS = {
    "": MOORE,
    "H": [step for step in MOORE if step not in ((1, -1), (-1, 1))],
    "V": [(dx, dy) for dx, dy in MOORE if not (dx and dy)],
}


@dataclass(frozen=True)
class Rule:
    """A Life-like, Generations or History rule, by its counts for birth and survival."""

    birth: frozenset
    survival: frozenset
    suffix: str = ""
    states: int = 2
    history: bool = False

    def __str__(self):
        birth, survival = ("".join(map(str, sorted(part))) for part in (self.birth, self.survival))
        if self.states > 2 and not self.history:
            return f"{survival}/{birth}/{self.states}{self.suffix}"
        return f"B{birth}/S{survival}{self.suffix}{'History' * self.history}"

    def next_state(self, state, around):
        if self.history:
            return self._next_history_state(state, around)
        if state == 0:
            return int(around.count(1) in self.birth)
        if state == 1 and around.count(1) in self.survival:
            return 1
        return (state + 1) % self.states

    def _next_history_state(self, state, around):
        count = sum(other % 2 for other in around)
        if state % 2:
            return state if count in self.survival and 6 not in around else {1: 2}.get(state, 4)
        return {0: 1, 2: 1, 4: 3, 6: 6}[state] if count in self.birth else state


@dataclass(frozen=True)
class Super:
    base: Rule
    states = 26

    def __str__(self):
        return f"{self.base}Super"

    @property
    def suffix(self):
        return self.base.suffix

    def next_state(self, state, around):
        live = [other for other in around if other % 2]
        if 6 in around and (state in (7, 8) or state >= 13):
            return 0
        if state % 2:
            survives = len(live) in self.base.survival and 6 not in around
            return state if survives else {1: 2, 3: 4, 5: 4, 7: 8, 9: 10, 11: 12}.get(state, 0)
        if state != 6 and len(live) in self.base.birth:
            return {4: 3, 8: 7}.get(state) or self._child_of(set(live))
        changes = {
            14: (True, 0),
            16: (live or 14 in around, 14),
            18: (22 in around, 22),
            20: (18 in around, 18),
            22: (20 in around, 20),
            24: (live or 14 in around or 18 in around, 18),
        }
        applies, new = changes.get(state, (False, 0))
        return new if applies else state

    def _child_of(self, parents):
        for colour in range(9, 26, 2):
            if parents in ({colour}, {3 if colour >= 13 else 7, colour}):
                return colour
        return 13 if parents and all(one == 7 or one >= 13 for one in parents) else 1


@dataclass(frozen=True)
class Investigator(Super):
    states = 21

    def __str__(self):
        return f"{self.base}Investigator"

    def next_state(self, state, around):
        if state > 1:
            return {6: 7, 7: 6, 10: 11, 11: 10, 12: 13, 13: 12, 19: 20, 20: 19}.get(state, state)
        alive = {1, 2, 4, 6, 8, 10, 12, 15, 16, *((18, 20) if state else (17, 19))}
        count = sum(other in alive for other in around)
        if state:
            return int(count in self.base.survival and not {2, 3, 6, 7, 14, 16} & set(around))
        if {8, 9, 12, 13, 14} & set(around):
            return 1
        return int(count in self.base.birth and (1 in around or not {15, 16} & set(around)))


@dataclass(frozen=True)
class Scrambled:
    """A rule with no symmetry. In one case out of `rarity`, a cell takes a state at random."""

    states: int
    suffix: str
    rarity: int = 2
    fills_space: bool = False

    def __str__(self):
        # The cached table may have been made while a fixture hid the rules of other tests.
        self.made().register()
        return self.made().name

    @cache  # noqa: B019
    def made(self):
        """Return this rule as a table from `make_rule`."""
        kind = {"": "moore", "V": "von neumann", "H": "hexagonal"}[self.suffix]
        clockwise = [(0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1)]
        ring = [step for step in clockwise if step in NEIGHBOURS[self.suffix]]
        places = [ring.index(step) for step in NEIGHBOURS[self.suffix]]
        name = f"Scrambled{self.states}{self.suffix}-{self.rarity}-{self.fills_space}"

        def function(cell, neighbours):
            return self.next_state(cell, [neighbours[place] for place in places])

        return ls.make_rule(function, self.states, kind, name)

    def next_state(self, state, around):
        if not (state or any(around)):
            return int(self.fills_space)
        draw, new = divmod(hash((state, *around)), self.states)
        return state if draw % self.rarity else new


LIFE = Rule(frozenset({3}), frozenset({2, 3}))


def step(cells, rule, generations=1, size=(0, 0), wrap=False):
    """Return the cells after some generations on a grid of `size`, where a side of 0 is endless."""

    def place(position):
        folded = tuple(
            (n + side // 2) % side - side // 2 if side else n
            for n, side in zip(position, size, strict=True)
        )
        return folded if wrap or folded == position else None

    steps = NEIGHBOURS[rule.suffix]
    for _ in range(generations):
        near = {place((x + dx, y + dy)) for x, y in cells for dx, dy in [(0, 0), *steps]} - {None}
        following = {
            (x, y): rule.next_state(
                cells.get((x, y), 0), [cells.get(place((x + dx, y + dy)), 0) for dx, dy in steps]
            )
            for x, y in near
        }
        cells = {position: state for position, state in following.items() if state}
    return cells


def frames(array, rule, generations, wrap=False, mask=False):
    """Return every generation of a board as one array. The rule may have B0, but not be History."""
    height, width = array.shape
    found = [np.where(mask, 0, array)]
    for _ in range(generations):
        cells = found[-1]
        alive = np.pad(cells == 1, 1, "wrap" if wrap else "constant")
        count = sum(
            alive[1 + dy : 1 + dy + height, 1 + dx : 1 + dx + width].astype(np.uint8)
            for dx, dy in NEIGHBOURS[rule.suffix]
        )
        born = np.isin(count, list(rule.birth))
        survives = (cells == 1) & np.isin(count, list(rule.survival))
        following = np.where(cells == 0, born, np.where(survives, 1, (cells + 1) % rule.states))
        found.append(np.where(mask, 0, following))
    return np.array(found)


def from_array(array, left, top):
    rows, columns = np.nonzero(array)
    places = zip(columns.tolist(), rows.tolist(), strict=True)
    return {(left + x, top + y): int(array[y, x]) for x, y in places}


def cells_of(world):
    """Return a world's cells as `{(x, y): state}`."""
    extent = automaton_of(world).extent
    return from_array(world.to_array(), extent.x, extent.y) if extent else {}


def bounds_of(cells):
    if not cells:
        return None
    xs, ys = zip(*cells, strict=True)
    return min(xs), min(ys), max(xs) - min(xs) + 1, max(ys) - min(ys) + 1


def to_rle(cells, rule, generation=0):
    left, top, width, height = bounds_of(cells) or (0, 0, 0, 0)
    two_state = set(cells.values()) <= {1}

    def token(state):
        if two_state:
            return "bo"[state]
        prefix, letter = divmod(state - 1, 24)
        return "." if state == 0 else " pqrstuvwxy"[prefix].strip() + chr(ord("A") + letter)

    rows = [
        "".join(token(cells.get((left + x, top + y), 0)) for x in range(width))
        for y in range(height)
    ]
    header = f"#CXRLE Pos={left},{top} Gen={generation}\nx = {width}, y = {height}, rule = {rule}\n"
    return header + "$\n".join(rows) + "!\n"


def world_of(cells, rule="B3/S23", generation=0, **options):
    return ls.parse(to_rle(cells, rule, generation), **options)


def random_cells(seed, left, top, width, height, states=2, density=0.4):
    random = np.random.default_rng(seed)
    array = (random.random((height, width)) < density).astype(np.uint8)
    if states > 2:
        others = random.integers(1, states, array.shape, dtype=np.uint8)
        array = np.where(random.random(array.shape) < 0.3, array * others, array)
    return from_array(array, left, top)


def state_of(world):
    return world.rule, world.generation, cells_of(world)
