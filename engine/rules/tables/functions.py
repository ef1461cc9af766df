"""Rules written in Python. The function is tabulated at once, and never called again."""

import random
import re
from collections.abc import Callable
from itertools import product

import numpy as np

from lifescope.engine.rules.tables import rule_file, tree
from lifescope.engine.rules.tables.diagram import MAX_STATES, NEIGHBOUR_OFFSETS, C, Diagram
from lifescope.engine.rules.tables.table_rule import TableRule, digest_of
from lifescope.engine.system.errors import LimitError, OptionError, describe_count, quoted
from lifescope.engine.system.numbers import whole_number
from lifescope.engine.system.variables import bound_arguments, owner_of, variables_of

MAX_CASES = 1 << 24
_CASES_ASKED_TWICE = 2000

RuleFunction = Callable[[int, tuple[int, ...]], int]

_NEIGHBOURHOODS = {"moore": "Moore", "vonneumann": "vonNeumann", "hexagonal": "hexagonal"}
_NAME = re.compile(r"[A-Za-z0-9][\w+-]{0,99}", re.ASCII)
_CANNOT_BE_RANDOM = "a rule cannot be random, so run a step function with ls.Simulation"
_USE_SIMULATION = "use fewer states, or run a step function of your own with ls.Simulation"


def make_rule(
    function: RuleFunction, states: int = 2, neighbourhood: str = "moore", name: str | None = None
) -> TableRule:
    """A rule that every engine runs, from `function(cell, neighbours)`, which gives the new state.

    `neighbours` is a tuple of states, clockwise from north. `neighbourhood` is "moore",
    "von neumann" or "hexagonal". Any `rule=` takes the result, and its `save` writes a file for
    Golly. The name is by default the function's; a lambda's is made from what the rule does.
    """
    if not callable(function):
        raise OptionError(f"make_rule takes a function f(cell, neighbours), not {quoted(function)}")
    states = whole_number(states, "the number of states", least=2)
    kind = _NEIGHBOURHOODS.get(re.sub(r"[\s_-]", "", str(neighbourhood).lower()))
    if kind is None:
        known = '"moore", "von neumann" or "hexagonal"'
        raise OptionError(f"there is no neighbourhood {quoted(neighbourhood)}; use {known}")
    if name is None and _NAME.fullmatch(getattr(function, "__name__", "")):
        name = function.__name__
    if not (name is None or (isinstance(name, str) and _NAME.fullmatch(name))):
        raise OptionError(f"a rule's name is letters, digits, _ and -, not {quoted(name)}")
    ring = NEIGHBOUR_OFFSETS[kind]
    cases = states ** (len(ring) + 1)
    if states > MAX_STATES or cases > MAX_CASES:
        raise LimitError(
            f"{describe_count(states)} states with {len(ring)} neighbours make "
            f"{describe_count(cases)} cases, and at most {MAX_CASES:,} can be tabulated",
            _USE_SIMULATION,
        )

    inputs = [C, *ring]
    order = [offset for offset in tree.ORDERS[8] if offset in inputs]
    outcomes = _outcomes(function, states, len(ring)).transpose(list(map(inputs.index, order)))
    text = tree.write(Diagram.of_outcomes(order, outcomes))
    if kind == "hexagonal":
        text += "\n@ICONS\nhexagons\n"
    if rule_file.is_too_long(text):
        raise LimitError("this rule is too irregular to fit in a .rule file", _USE_SIMULATION)
    rule = TableRule.of(f"@RULE {name or 'Custom_' + digest_of(text)}\n\n{text}")
    rule.register()
    return rule


def _outcomes(function: RuleFunction, states: int, neighbours: int) -> np.ndarray:
    """With an axis for the cell, and then one for each neighbour."""
    # Looking an answer up lets through True, 1.0 and numpy's numbers, and no other value.
    as_state = {state: state for state in range(states)}
    outcomes = bytearray()
    random_states = _random_states(function)
    for cell in range(states):
        for around in product(range(states), repeat=neighbours):
            answer = function(cell, around)
            try:
                outcomes.append(as_state[answer])
            except (KeyError, TypeError):
                raise OptionError(
                    f"the function gave {quoted(answer)} for cell {cell} with neighbours {around}",
                    f"return a state from 0 to {states - 1}",
                ) from None
    table = np.frombuffer(outcomes, np.uint8).reshape([states] * (neighbours + 1))
    _check_is_steady(function, table)
    # An event that is rare enough never shows in the answers, and would never happen in a run.
    if _random_states(function) != random_states:
        raise OptionError("the function draws random numbers", _CANNOT_BE_RANDOM)
    return table


def _random_states(function: RuleFunction) -> list[str]:
    """Describe the states of the two global random generators, and of any that `function` holds."""
    held = [variable.value for variable in variables_of(function)]
    held += bound_arguments(function)
    held += getattr(owner_of(function), "__dict__", {}).values()
    states: list[object] = [random.getstate(), np.random.get_state()]
    for one in held:
        if type(one) in (random.Random, np.random.RandomState):
            states.append(one.__getstate__())
        elif isinstance(one, np.random.Generator):
            states.append(one.bit_generator.state)
    return list(map(repr, states))


def _check_is_steady(function: RuleFunction, table: np.ndarray) -> None:
    """One draw of a random function would be frozen into the table, as another rule altogether."""
    cases = np.random.default_rng(0).integers(len(table), size=(_CASES_ASKED_TWICE, table.ndim))
    for cell, *around in cases.tolist():
        if function(cell, tuple(around)) != table[cell, *around]:
            raise OptionError(
                f"the function gave two answers for cell {cell} with neighbours {tuple(around)}",
                _CANNOT_BE_RANDOM,
            )
