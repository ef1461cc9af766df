"""The neighbourhoods of Larger than Life rules, as a weight for each cell within range."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.system.errors import RuleError, quoted

Weights = NDArray[np.int32]
"""`[dy, dx]`, with the cell itself in the middle."""

_SHAPES: dict[str, Callable[[Any, Any, int], Any]] = {
    "M": lambda x, y, r: np.maximum(abs(x), abs(y)) <= r,
    "N": lambda x, y, r: abs(x) + abs(y) <= r,
    "C": lambda x, y, r: x * x + y * y <= r * r + r,
    "2": lambda x, y, r: x * x + y * y <= r * r,
    "B": lambda x, y, r: (x + y) % 2 == 1,
    "D": lambda x, y, r: (x + y) % 2 == 0,
    "+": lambda x, y, r: x * y == 0,
    "X": lambda x, y, r: abs(x) == abs(y),
    "*": lambda x, y, r: (x * y == 0) | (abs(x) == abs(y)),
    "#": lambda x, y, r: (abs(x) == 1) | (abs(y) == 1),
    "H": lambda x, y, r: abs(x - y) <= r,
    "A": lambda x, y, r: (x * y == 0) | (x == y),
    "3": lambda x, y, r: ((x * y == 0) & (x + y < 0)) | ((x == y) & (x >= 0)),
    "G": lambda x, y, r: (r + 1 - abs(x)) * (r + 1 - abs(y)),
    "L": lambda x, y, r: abs(x) <= np.where(y < 0, 2 * r + 1 + y, 2 * r - y),
}
_MOST_RADIUS = {"L": 250, "G": 50}
# "@B97DAC", "W1913203A1" or "W1913203A1,013", and perhaps H or L after any of them.
_SPELLED_OUT = re.compile(r"(?:@(?P<cells>[\dA-F]+)|W(?P<weights>[\dA-F]+)(,[\dA-F]+)?)[HL]?")


@dataclass(frozen=True)
class Neighbourhood:
    radius: int
    code: str
    """What follows the N of a rule, in capitals."""

    def check(self, states: int) -> None:
        most = _MOST_RADIUS.get(self.code, 500)
        if not 1 <= self.radius <= most:
            raise RuleError(f"has the range {self.radius}, but R goes from 1 to {most}")
        if self.code in _SHAPES:
            return
        if not (match := _SPELLED_OUT.fullmatch(self.code)):
            raise RuleError(
                f"has no neighbourhood {quoted('N' + self.code, 12)}",
                f"follow N with one of {''.join(_SHAPES)}, or with @ or W and hex digits",
            )
        cells = (2 * self.radius + 1) ** 2
        if match["cells"] and len(match["cells"]) != cells // 4:
            raise RuleError(f"needs {cells // 4} hex digits after N@")
        if match["weights"] and len(match["weights"]) not in (cells, 2 * cells):
            raise RuleError(f"needs {cells} or {2 * cells} hex digits after NW")
        if self.state_weights and len(self.state_weights) != states:
            raise RuleError(f"needs a weight for each of its {states} states, after those of NW")

    @property
    def is_hexagonal(self) -> bool:
        return self.code in ("A", "3") or self.code.endswith("H")

    @property
    def is_triangular(self) -> bool:
        """Whether the weights are upside down for the cells whose x + y is odd."""
        return self.code.endswith("L")

    @property
    def reach(self) -> int:
        """Sideways. Up and down it is the radius."""
        return self.radius * (2 if self.code == "L" else 1)

    @property
    def state_weights(self) -> tuple[int, ...]:
        """Empty if, as usual, only state 1 counts."""
        return tuple(int(digit, 16) for digit in self.code.partition(",")[2].rstrip("HL"))

    @property
    def weights(self) -> Weights:
        """The middle has whatever weight continues the shape, since that is quickest to sum."""
        return _weights(self)

    def weight_of_middle(self, is_counted: bool) -> int:
        """The one that a rule's counts are written for, given its M."""
        own = int(self.weights[self.radius, self.reach])
        if self.code.startswith("W"):
            return own
        return is_counted + (own if self.code == "G" else 0)


@lru_cache(maxsize=8)
def _weights(shape: Neighbourhood) -> Weights:
    radius = shape.radius
    side = 2 * radius + 1
    if not (match := _SPELLED_OUT.fullmatch(shape.code)):
        y, x = np.ogrid[-radius : radius + 1, -shape.reach : shape.reach + 1]
        return np.array(_SHAPES[shape.code](x, y, radius), np.int32)
    if match["cells"]:
        flags = [int(bit) for digit in match["cells"] for bit in f"{int(digit, 16):04b}"]
        flags.insert(len(flags) // 2, 0)
        return np.array(flags, np.int32).reshape(side, side)
    digits = match["weights"]
    each = len(digits) // side**2
    numbers = np.array([int(digits[at : at + each], 16) for at in range(0, len(digits), each)])
    # The top bit is the sign, and the others are the magnitude.
    sign = 1 << (4 * each - 1)
    return np.where(numbers & sign, sign - numbers, numbers).astype(np.int32).reshape(side, side)
