"""Larger than Life from its definition, a neighbour at a time, and random rules to try it on."""

from collections import Counter
from dataclasses import dataclass

SHAPES = "MNC2BD+X*#HA3GL@W"


def weight_of(shape, dx, dy, r):
    """Return the weight of the cell at (dx, dy) in the neighbourhood of range r with this
    letter.
    """
    if shape == "G":
        return (r + 1 - abs(dx)) * (r + 1 - abs(dy))
    if shape == "L":
        return abs(dx) <= (2 * r + 1 + dy if dy < 0 else 2 * r - dy)
    straight, diagonal = dx == 0 or dy == 0, abs(dx) == abs(dy)
    return {
        "M": True,
        "N": abs(dx) + abs(dy) <= r,
        "C": dx**2 + dy**2 <= r**2 + r,
        "2": dx**2 + dy**2 <= r**2,
        "B": (dx + dy) % 2,
        "D": (dx + dy + 1) % 2,
        "+": straight,
        "X": diagonal,
        "*": straight or diagonal,
        "#": 1 in (abs(dx), abs(dy)),
        "H": abs(dx - dy) <= r,
        "A": straight or dx == dy,
        "3": (dx == 0 and dy < 0) or (dy == 0 and dx < 0) or dx == dy > 0,
    }[shape]


@dataclass
class Rule:
    text: str
    states: int
    weights: dict
    values: list
    birth: set
    survival: set

    @property
    def is_triangular(self):
        return self.text.endswith("L")


def random_rule(draw, shape, r, may_fill_space=False):
    """Return a random rule with a neighbourhood from `SHAPES`, using the `random.Random` `draw`."""
    states = draw.choice([2, 2, 3, 5, 256])
    is_mcell = draw.random() < 0.4
    middle = is_mcell and draw.random() < 0.5
    across = 2 * r if shape == "L" else r
    offsets = [(dx, dy) for dy in range(-r, r + 1) for dx in range(-across, across + 1)]
    values = [0, 1] + [0] * (states - 2)
    code = shape
    if shape == "W":
        digits = draw.choice([1, 2])
        sign = 16**digits // 2
        weights = {at: draw.randrange(-sign // 3, sign) for at in offsets} | {(0, r): 1}
        code += "".join(f"{w if w >= 0 else sign - w:0{digits}X}" for w in weights.values())
        if states < 256 and draw.random() < 0.6:
            values = [draw.randrange(3), *(draw.randrange(1, 16) for _ in range(states - 1))]
            code += "," + "".join(f"{value:X}" for value in values)
    elif shape == "@":
        weights = {at: draw.randrange(2) for at in offsets if at != (0, 0)} | {(r, 0): 1}
        code += f"{int(''.join(map(str, weights.values())), 2):0{len(weights) // 4}X}"
        weights[0, 0] = middle
    else:
        weights = {at: int(weight_of(shape, *at, r)) for at in offsets}
        weights[0, 0] = middle + (weights[0, 0] if shape == "G" else 0)
    if shape in "@W":
        code += draw.choice(["", "H", "L"])

    empty = values[0] * sum(weights.values())
    most = max(1, sum(weights.values()) * max(values) * 3 // 4)

    def spans(count):
        ends = sorted(draw.randint(0, most) for _ in range(2 * count))
        return list(zip(ends[::2], ends[1::2], strict=True))

    def members(spans):
        return {count for first, last in spans for count in range(first, last + 1)}

    count = 1 if is_mcell else draw.choice([1, 4, 40])
    birth, survival = spans(count), spans(count)
    if empty in members(birth) and not may_fill_space:
        return (
            random_rule(draw, shape, r) if draw.random() < 0.9 else random_rule(draw, shape, r + 1)
        )
    if is_mcell:
        counts = "M{},S{}..{},B{}..{}".format(int(middle), *survival[0], *birth[0])
    else:
        counts = "S{},B{}".format(*(",".join(f"{a}-{b}" for a, b in s) for s in (survival, birth)))
    text = f"R{r},C{states},{counts},N{code}"
    return Rule(text, states, weights, values, members(birth), members(survival))


def step(cells, rule, generations, board=None, wraps=False, masked=()):
    """Return `{(x, y): state}` after some generations.

    `board` is (x, y, width, height), or None for the plane.
    """
    left, top, width, height = board or (0, 0, 0, 0)
    empty = rule.values[0] * sum(rule.weights.values())
    for _ in range(generations):
        sums = Counter()
        for (x, y), state in cells.items():
            if not (value := rule.values[state] - rule.values[0]):
                continue
            for (dx, dy), weight in rule.weights.items():
                for is_odd in range(1 + rule.is_triangular):
                    seer_x, seer_y = x - dx - left, (y + dy if is_odd else y - dy) - top
                    if wraps:
                        seer_x, seer_y = seer_x % width, seer_y % height
                    if not rule.is_triangular or (seer_x + seer_y) % 2 == is_odd:
                        sums[seer_x + left, seer_y + top] += weight * value
        across, down = range(left, left + width), range(top, top + height)
        places = {(x, y) for x, y in {*sums, *cells} if not board or (x in across and y in down)}
        if empty in rule.birth:
            places = {(x, y) for x in across for y in down}
        following = {}
        for at in places.difference(masked):
            state = cells.get(at, 0)
            if state < 2 and empty + sums[at] in (rule.survival if state else rule.birth):
                following[at] = 1
            elif 0 < state < rule.states - 1:
                following[at] = state + 1
        cells = following
    return cells
