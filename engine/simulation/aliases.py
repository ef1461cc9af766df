"""The variable in which a step function keeps the state for itself, as animations often do:

    def update(frame):
        global grid
        grid = life(grid)

That variable has to follow the state, or the function would go on from before a reset.
"""

import dis
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple


class Alias(NamedTuple):
    get: Callable[[], Any]
    set: Callable[[Any], None]


def alias_in(step: Any, state: Any) -> Alias | None:
    """A global or nonlocal variable that holds this array now, and that `step` assigns to."""
    if not (hasattr(step, "__code__") and hasattr(state, "__array__")):
        return None
    cells = dict(zip(step.__code__.co_freevars, step.__closure__ or (), strict=True))
    for instruction in dis.get_instructions(step):
        name, scope = instruction.argval, step.__globals__
        if instruction.opname == "STORE_GLOBAL" and scope.get(name) is state:
            return Alias(partial(scope.get, name), partial(scope.__setitem__, name))
        if instruction.opname == "STORE_DEREF" and name in cells:
            place = cells[name], "cell_contents"
            with suppress(ValueError):  # It has no value yet.
                if getattr(*place) is state:
                    return Alias(partial(getattr, *place), partial(setattr, *place))
    return None
