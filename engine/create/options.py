"""The options that every way of making a world takes."""

from typing import TypedDict

from lifescope.engine.algorithms.factory import check_engine
from lifescope.engine.grid.topology import SIDE_DIGITS
from lifescope.engine.overrides import Overrides
from lifescope.engine.rules.notation import GivenRule, RuleRequest
from lifescope.engine.system.errors import Advice, LimitError, OptionError, quoted
from lifescope.engine.system.memory import Budget
from lifescope.engine.system.numbers import whole_number


class WorldOptions(TypedDict, total=False):
    """The keyword arguments that every function which makes a world accepts.

    The public functions, such as `load`, spell them out in their signatures so that `help` shows
    each one.
    """

    rule: GivenRule | None
    edges: str | None
    engine: str
    memory: int | str | None


Size = int | tuple[int, int] | None


def parse_options(options: WorldOptions, size: Size = None) -> tuple[Overrides, str, Budget]:
    """Check and parse the user's options for a new world.

    Return the requested rule, size and edges (`Overrides`), the engine name and the memory budget.
    """
    engine = options.get("engine", "auto")
    check_engine(engine)
    overrides = Overrides(
        RuleRequest.of(options.get("rule")), parse_size(size), options.get("edges")
    )
    return overrides, engine, Budget.of(options.get("memory"))


def parse_size(size: Size) -> tuple[int, int] | None:
    """Return a grid's (width, height) in cells from one number or two. None gives None."""
    if size is None:
        return None
    sides = size if isinstance(size, tuple | list) else (size, size)
    if len(sides) != 2:
        raise OptionError(f"the size must be (width, height), not {quoted(size)}")
    width, height = whole_number(sides[0], "the width", 1), whole_number(sides[1], "the height", 1)
    if max(width, height) >= 10**SIDE_DIGITS:
        raise LimitError(
            f"a grid's width or height can have at most {SIDE_DIGITS} digits", Advice.SMALLER_SIZE
        )
    return width, height
