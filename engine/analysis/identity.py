"""What `identify` says of a pattern."""

import math
from dataclasses import KW_ONLY, dataclass, field

_MOST_LISTED = 8  # Kinds of object.


@dataclass(frozen=True)
class Identity:
    """What does not apply is None. Two are equal if their first five fields are."""

    kind: str
    """One of: still life, oscillator, spaceship, gun, puffer, ash, dies, unknown."""
    period: int | None = None
    displacement: tuple[int, int] | None = None
    """In a period."""
    apgcode: str | None = None
    settles_at: int | None = None
    """The first generation of the cycle, of the ash, or with no cells."""
    _: KW_ONLY
    name: str | None = field(default=None, compare=False)
    speed: str | None = field(default=None, compare=False)
    heat: float | None = field(default=None, compare=False)
    """Births and deaths in a generation, on average."""
    volatility: float | None = field(default=None, compare=False)
    """The share that change, of the cells that ever live."""
    strict_volatility: float | None = field(default=None, compare=False)
    """The share that have the full period."""
    mod: int | None = field(default=None, compare=False)
    """Generations until the shape recurs, turned or not."""
    rules: tuple[str, str] | None = field(default=None, compare=False)
    """The least and the greatest in which it works, of its own rule's family."""
    isotropic_rules: tuple[str, str] | None = field(default=None, compare=False)
    objects: dict[str, int] | None = field(default=None, compare=False)
    """By apgcode: what it consists of, or what a gun or a puffer makes in a period."""
    object_names: dict[str, str] | None = field(default=None, compare=False)
    """Of those that have one."""
    looked_to: int | None = field(default=None, compare=False)
    """The last generation that was looked at, if it is unknown."""

    def __str__(self) -> str:
        if self.kind == "unknown":
            return f"unknown · looked as far as generation {self.looked_to or 0:,}"
        if self.kind == "dies":
            return f"dies at generation {self.settles_at:,}"
        is_source = self.kind in ("gun", "puffer")
        is_field = not is_source and sum((self.objects or {}).values()) > 1
        parts = [
            self.kind,
            self.period and self.kind != "still life" and f"period {self.period:,}",
            self.displacement and any(self.displacement) and f"moves {self.displacement}",
            not is_field and self.apgcode,
            self.settles_at is not None and f"from generation {self.settles_at:,}",
            self.name,
            self.speed,
            is_source and f"makes {self._listing()} a period",
            is_field and self._listing(),
        ]
        if self.kind != "still life":
            parts += [
                self.heat is not None and f"heat {self.heat:,.1f}",
                self.volatility is not None and f"volatility {self.volatility:.2f}",
                self.mod and f"mod {self.mod:,}",
            ]
        parts.append(self.rules and "rules {} to {}".format(*self.rules))
        return " · ".join(part for part in parts if isinstance(part, str))

    def _listing(self) -> str:
        counts = list((self.objects or {}).items())
        names = self.object_names or {}
        parts = [f"{count:,} × {names.get(code, code)}" for code, count in counts[:_MOST_LISTED]]
        if others := sum(count for _, count in counts[_MOST_LISTED:]):
            parts.append(f"{others:,} more")
        return ", ".join(parts)


def speed_of(displacement: tuple[int, int], period: int, is_hexagonal: bool = False) -> str | None:
    """As people write it: `c/2`, `c/4 diagonal`, `(2,1)c/6`."""
    common = math.gcd(*displacement, period)
    short, long = sorted(abs(move) // common for move in displacement)
    if not long:
        return None
    per = f"c/{period // common}" if period > common else "c"
    if is_hexagonal:
        # Of sheared hexagons, whose six directions are all alike.
        dx, dy = (move // common for move in displacement)
        short, _, long = sorted(map(abs, (dx, dy, dx - dy)))
    if short and short != long:
        return f"({long},{short}){per}"
    return f"{long if long > 1 else ''}{per}{' diagonal' if short else ''}"
