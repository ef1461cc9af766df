"""What the panels say of an identity, a census and an apgcode."""

import re

from lifescope.engine.analysis import Census
from lifescope.engine.analysis.identity import Identity
from lifescope.engine.system.errors import describe_count

_KINDS = {
    "xs": "{}-cell still life",
    "xp": "period {} oscillator",
    "xq": "period {} spaceship",
    "yl": "linear growth",
}


def kind_of(code: str) -> str:
    """For an object that has no name."""
    if found := re.match(r"(xs|xp|xq|yl)(\d+)", code.replace("ov_", "x")):
        return _KINDS[found[1]].format(found[2])
    return "irregular growth" if code.startswith("zz_") else "does not settle"


def lacking(what: str, rule: str) -> str:
    return f"There is no {what} in {rule}: it takes two states, a 3×3 neighbourhood and no B0."


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"


def census_summary(census: Census) -> str:
    generation, total = describe_count(census.generation), census.objects.total()
    if not census.is_settled:
        return f"Not settled by generation {generation}"
    if not total:
        return f"No cells are left at generation {generation}"
    return f"Settled at generation {generation} · {counted(total, 'object')}"


def facts_of(identity: Identity) -> list[tuple[str, str]]:
    """Each with its label. The kind, the name and the objects are not among them."""
    changes, period = identity.kind != "still life", identity.period
    moves = identity.displacement if any(identity.displacement or ()) else None
    settling = {"dies": "Dies at", "ash": "Settles at"}.get(identity.kind, "From")
    isotropic = None if identity.isotropic_rules == identity.rules else identity.isotropic_rules
    facts = {
        "Period": _spelt("{:,}", period if changes else None),
        "Speed": identity.speed,
        "Moves": _spelt("{} a period", moves),
        settling: _generation(identity.settles_at),
        "Looked to": _generation(identity.looked_to),
        "Heat": _spelt("{:,.1f}", identity.heat if changes else None),
        "Volatility": _spelt("{:.2f}", identity.volatility if changes else None),
        "Strict volatility": _spelt("{:.2f}", identity.strict_volatility if changes else None),
        "Mod": _spelt("{:,}", identity.mod if changes else None),
        "Least rule": identity.rules and identity.rules[0],
        "Greatest rule": identity.rules and identity.rules[1],
        "Least isotropic": isotropic and isotropic[0],
        "Greatest isotropic": isotropic and isotropic[1],
    }
    return [(label, text) for label, text in facts.items() if isinstance(text, str)]


def _spelt(form: str, value: object) -> str | None:
    return None if value is None else form.format(value)


def _generation(number: int | None) -> str | None:
    return None if number is None else f"generation {describe_count(number)}"
