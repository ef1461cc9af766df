"""The model's numbers as the title and the status bar word them."""

import math
from decimal import Decimal

from lifescope.viewer.model.model import Model
from lifescope.viewer.model.player import FLAT_OUT, Player
from lifescope.viewer.model.worker import Report

_LONGEST_RULE = 30
_EXACT_BELOW = 10**13


def title(report: Report) -> str:
    generation = report.generation if report.generation < _EXACT_BELOW else count(report.generation)
    return f"{report.name} · generation {generation} · lifescope"


def status_fields(model: Model) -> dict[str, str]:
    report, scale = model.report, model.camera.view.scale
    rule = report.rule
    return {
        "Generation": count(report.generation),
        "Population": count(report.population),
        "Rule": rule if len(rule) <= _LONGEST_RULE else f"{rule[:14]}…{rule[-14:]}",
        "Speed": _speed(model.player),
        "Zoom": f"{_rounded(scale)}:1" if scale >= 1 else f"1:{_rounded(1 / scale)}",
        "Engine": report.engine,
    }


def count(number: int) -> str:
    return f"{number:,}" if number < _EXACT_BELOW else _in_brief(number)


def _in_brief(number: int) -> str:
    return f"{Decimal(number):.3e}".replace("+", "")


def _rounded(number: float) -> str:
    if number >= 10**7:
        return _in_brief(round(number))
    return count(round(number)) if number >= 10 else f"{number:.2g}"


def _speed(player: Player) -> str:
    """With the real rate too, where the engine sets it."""
    wanted = "max" if player.speed == FLAT_OUT else f"{_rounded(player.speed)}/s"
    if player.speed > 2**16 and math.frexp(player.speed)[0] == 0.5:
        wanted = f"2^{math.log2(player.speed):.0f}/s"
    actual = player.actual_speed
    if actual is None or actual + 1 >= 0.75 * player.speed:
        return wanted
    return f"{wanted} ({_rounded(float(f'{actual:.2g}'))}/s)"
