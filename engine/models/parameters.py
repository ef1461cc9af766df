"""A model's parameters, each of which the window shows as a slider, a checkbox or a choice."""

from collections.abc import Mapping, Sequence
from itertools import islice
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from lifescope.engine.system.errors import OptionError, describe_value, quoted

_LARGEST_SLIDER_VALUE = 1e38  # Sliders have single precision.


class Slider(NamedTuple):
    """The minimum, maximum and initial value of a parameter that is a number.

    The parameter takes only integer values if all three numbers are integers.
    """

    low: float
    high: float
    start: float

    @property
    def is_whole(self) -> bool:
        return isinstance(self.start, int)


class Checkbox(NamedTuple):
    """A model's parameter that is true or false."""

    start: bool


class Choice(NamedTuple):
    """A parameter that is one of several strings, and starts as the first."""

    options: tuple[str, ...]

    @property
    def start(self) -> str:
        return self.options[0]


Parameter = Slider | Checkbox | Choice
GivenParameters = Mapping[str, Sequence[float] | bool | Sequence[str]]


def parse_parameters(given: GivenParameters | None) -> dict[str, Parameter]:
    """Check the user's `parameters=` for a model, and return each as a `Parameter`, by name."""
    example = '{"feed": (0.0, 0.1, 0.055)}'
    return {
        name: _parameter(name, value) for name, value in items_by_name(given, "parameters", example)
    }


def as_given(parameters: Mapping[str, Parameter]) -> dict[str, Any]:
    """Return plain data from which `parse_parameters` makes these parameters again."""
    return {
        name: tuple(one) if isinstance(one, Slider) else one[0] for name, one in parameters.items()
    }


def check_values(parameters: Mapping[str, Parameter], values: Mapping[str, Any]) -> None:
    """Raise `OptionError` unless each of `values` names a parameter, and is of its kind.

    A number may lie outside the range of its slider.
    """
    for name, value in values.items():
        if name not in parameters:
            known = ", ".join(map(quoted, parameters))
            way_out = f"choose from {known}" if known else "add it to parameters="
            raise OptionError(f"the simulation has no parameter {quoted(name)}", way_out)
        parameter, is_number = parameters[name], isinstance(value, Real | np.bool_)
        if isinstance(parameter, Choice):
            fits = isinstance(value, str) and value in parameter.options
            wanted = f"one of {', '.join(map(quoted, parameter.options))}"
        elif isinstance(parameter, Checkbox):
            fits, wanted = is_number and value in (0, 1), "True or False"
        else:
            fits, wanted = is_number, "a number"
        if not fits:
            raise OptionError(f"the parameter {quoted(name)} must be {wanted}, not {quoted(value)}")


def items_by_name(given: object, what: str, example: str) -> list[tuple[str, Any]]:
    """Return the items of the user's dict, or raise `OptionError` unless its keys are text.

    The error calls the argument `what`, and shows `example` as a valid one. If `given` is None,
    return an empty list.
    """
    if given is None:
        return []
    if not (isinstance(given, Mapping) and all(isinstance(name, str) for name in given)):
        raise OptionError(f"{what} must be a dict like {example}, not {describe_value(given)}")
    return list(given.items())


def _suits_a_slider(number: Any) -> bool:
    is_real = isinstance(number, Real)
    return is_real and bool(abs(number) < _LARGEST_SLIDER_VALUE)


def _parameter(name: str, value: Any) -> Parameter:
    if isinstance(value, bool | np.bool_):
        return Checkbox(bool(value))
    is_list = isinstance(value, list | tuple)
    if is_list and value and all(isinstance(option, str) for option in value):
        return Choice(tuple(dict.fromkeys(value)))
    try:
        numbers = list(islice(value, 4))
    except TypeError:
        numbers = []
    if len(numbers) != 3 or not all(map(_suits_a_slider, numbers)):
        raise OptionError(
            f"the parameter {quoted(name)} must be (low, high, start), True or False, or a list "
            f"of strings, not {describe_value(value)}"
        )
    kind = int if all(isinstance(number, Integral) for number in numbers) else float
    parameter = low, high, start = Slider(*map(kind, numbers))
    if not (low <= start <= high and low < high):
        raise OptionError(
            f"the parameter {quoted(name)} starts at {start:g}, which is not between {low:g} and "
            f"{high:g}; give (low, high, start)"
        )
    return parameter
