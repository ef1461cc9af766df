"""The result of identifying a pattern, and its description in words."""

import math
from dataclasses import KW_ONLY, dataclass, field

_MOST_LISTED = 8  # The most kinds of object that a description lists.


@dataclass(frozen=True)
class Identity:
    """What a pattern settles into, as found by `World.identify`.

    An attribute that does not apply to the pattern is None. Two identities are equal if their first
    five attributes are. `str()` gives a summary in one line.

    Attributes
    ----------
    kind : str
        "still life", "oscillator", "spaceship", "gun", "puffer", "ash", "dies" or "unknown". Ash is
        a set of settled objects that move apart, so that the whole never repeats.
    period : int or None
        The number of generations in one cycle.
    displacement : tuple of int, or None
        The move (dx, dy) in one period, with x to the right and y downwards.
    apgcode : str or None
        The pattern's code on Catagolue, such as "xq4_153" for the glider.
    settles_at : int or None
        The first generation of the cycle, of the ash, or with no live cells.
    name : str or None
        The pattern's common name, such as "glider".
    speed : str or None
        The speed of a spaceship or a puffer, such as "c/4 diagonal".
    heat : float or None
        The average number of births and deaths in a generation.
    volatility : float or None
        The fraction of the cells that are ever alive which also change.
    strict_volatility : float or None
        The fraction of the cells that are ever alive which oscillate at the full period.
    mod : int or None
        The number of generations after which the shape recurs, even if rotated or reflected.
    rules : tuple of str, or None
        The minimum and maximum rules in which the pattern runs the same, within the narrowest
        family that has its own rule.
    isotropic_rules : tuple of str, or None
        The minimum and maximum isotropic rules in which the pattern runs the same.
    objects : dict or None
        The number of each object in the pattern, by apgcode. For a gun or a puffer, these are the
        objects that it makes in one period.
    object_names : dict or None
        The common names of those `objects` that have one, by apgcode.
    looked_to : int or None
        The last generation that was examined, if the kind is "unknown".

    Examples
    --------
    >>> import lifescope as ls
    >>> found = ls.load("glider").identify()
    >>> found.kind, found.period, found.displacement
    ('spaceship', 4, (1, 1))
    >>> found.apgcode, found.speed
    ('xq4_153', 'c/4 diagonal')
    """

    kind: str
    period: int | None = None
    displacement: tuple[int, int] | None = None
    apgcode: str | None = None
    settles_at: int | None = None
    _: KW_ONLY
    name: str | None = field(default=None, compare=False)
    speed: str | None = field(default=None, compare=False)
    heat: float | None = field(default=None, compare=False)
    volatility: float | None = field(default=None, compare=False)
    strict_volatility: float | None = field(default=None, compare=False)
    mod: int | None = field(default=None, compare=False)
    rules: tuple[str, str] | None = field(default=None, compare=False)
    isotropic_rules: tuple[str, str] | None = field(default=None, compare=False)
    objects: dict[str, int] | None = field(default=None, compare=False)
    object_names: dict[str, str] | None = field(default=None, compare=False)
    looked_to: int | None = field(default=None, compare=False)

    def __str__(self) -> str:
        if self.kind == "unknown":
            return f"unknown · looked as far as generation {self.looked_to or 0:,}"
        if self.kind == "dies":
            return f"dies at generation {self.settles_at:,}"
        is_emitter = self.kind in ("gun", "puffer")
        has_many_objects = not is_emitter and sum((self.objects or {}).values()) > 1
        parts = [
            self.kind,
            self.period and self.kind != "still life" and f"period {self.period:,}",
            self.displacement and any(self.displacement) and f"moves {self.displacement}",
            not has_many_objects and self.apgcode,
            self.settles_at is not None and f"from generation {self.settles_at:,}",
            self.name,
            self.speed,
            is_emitter and f"makes {self._listing()} a period",
            has_many_objects and self._listing(),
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
        """Return the objects as text, such as "8 × block, 6 × glider"."""
        counts = list((self.objects or {}).items())
        names = self.object_names or {}
        parts = [f"{count:,} × {names.get(code, code)}" for code, count in counts[:_MOST_LISTED]]
        if others := sum(count for _, count in counts[_MOST_LISTED:]):
            parts.append(f"{others:,} more")
        return ", ".join(parts)


def speed_of(displacement: tuple[int, int], period: int, is_hexagonal: bool = False) -> str | None:
    """Return a speed in Life's notation, such as `c/2` or `(2,1)c/6`, or None if nothing moves."""
    common = math.gcd(*displacement, period)
    short, long = sorted(abs(move) // common for move in displacement)
    if not long:
        return None
    per = f"c/{period // common}" if period > common else "c"
    if is_hexagonal:
        # Hexagons are stored sheared, so dx, dy and dx - dy are three equivalent axes.
        dx, dy = (move // common for move in displacement)
        short, _, long = sorted(map(abs, (dx, dy, dx - dy)))
    if short and short != long:
        return f"({long},{short}){per}"
    return f"{long if long > 1 else ''}{per}{' diagonal' if short else ''}"
