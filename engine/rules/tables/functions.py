"""`make_rule`, which turns a Python function into a rule by calling it on every neighbourhood."""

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
    """Make a rule from a function that gives a cell's next state.

    The function is called at once for every possible case, and never again, so the rule runs at
    full speed on every engine. For the same reason the function cannot be random or keep a count;
    use `Simulation` for that.

    Parameters
    ----------
    function : callable
        `function(cell, neighbours)` returns the cell's next state. `cell` is its present state, and
        `neighbours` is a tuple of its neighbours' states, clockwise from north.
    states : int, default 2
        The number of states. There can be up to 6 with the Moore neighbourhood, 10 with the
        hexagonal one, and 27 with von Neumann's.
    neighbourhood : {"moore", "von neumann", "hexagonal"}, default "moore"
        The neighbours that the function is given: eight, four or six.
    name : str, optional
        The rule's name, which `rule=` also takes from then on. By default it is the function's
        name, or for a lambda a name made from what the rule does.

    Returns
    -------
    rule
        A value for any `rule=` argument. It has `name`, `states`, and `save(path)`, which writes a
        `.rule` file that Golly can run too.

    Raises
    ------
    OptionError
        If the function is random, or returns something that is not a state.
    LimitError
        If the rule has too many cases to tabulate.

    Examples
    --------
    >>> import lifescope as ls
    >>> def spread(cell, neighbours):
    ...     return cell or any(neighbours)
    >>> rule = ls.make_rule(spread, neighbourhood="von neumann", name="Spread")
    >>> rule.name, rule.states
    ('Spread', 2)
    >>> ls.parse("o!", rule=rule).step(2).population
    13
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
        raise OptionError(
            f"a rule's name must be made of letters, digits, _ and -, not {quoted(name)}"
        )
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
    """Call a user's rule function on every possible neighbourhood, and return the new states.

    The result is an array with an axis for the cell's own state, and one for each neighbour's.
    """
    # Looking the answer up in a dict accepts True, 1.0 and numpy's numbers, and nothing invalid.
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
    _check_is_deterministic(function, table)
    # A rare random event may never show in the answers, and so would never happen in a run.
    if _random_states(function) != random_states:
        raise OptionError("the function draws random numbers", _CANNOT_BE_RANDOM)
    return table


def _random_states(function: RuleFunction) -> list[str]:
    """Return the state, as text, of each random generator that a rule function might draw from.

    Those are Python's and numpy's global generators, and any that `function` holds.
    """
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


def _check_is_deterministic(function: RuleFunction, table: np.ndarray) -> None:
    """Call a user's rule function again on some neighbourhoods, to check that it is not random.

    Raise `OptionError` if an answer differs from the one in `table`. Otherwise one draw of a random
    function would be fixed in the table, as a quite different rule.
    """
    cases = np.random.default_rng(0).integers(len(table), size=(_CASES_ASKED_TWICE, table.ndim))
    for cell, *around in cases.tolist():
        if function(cell, tuple(around)) != table[cell, *around]:
            raise OptionError(
                f"the function gave two answers for cell {cell} with neighbours {tuple(around)}",
                _CANNOT_BE_RANDOM,
            )
