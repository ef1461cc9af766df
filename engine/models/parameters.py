"""A model's parameters, each with the range of its slider."""

from collections.abc import Mapping, Sequence
from itertools import islice
from numbers import Integral, Real
from typing import Any, NamedTuple

from lifescope.engine.system.errors import OptionError, describe_value, quoted

_LARGEST_SLIDER_VALUE = 1e38  # Sliders have single precision.


class Parameter(NamedTuple):
    """The minimum, maximum and initial value of a model's parameter.

    The parameter takes only integer values if all three numbers are integers.
    """

    low: float
    high: float
    start: float

    @property
    def is_whole(self) -> bool:
        return isinstance(self.start, int)


def parse_parameters(given: Mapping[str, Sequence[float]] | None) -> dict[str, Parameter]:
    """Check the user's `parameters=` for a model, and return each as a `Parameter`, by name."""
    example = '{"feed": (0.0, 0.1, 0.055)}'
    return {
        name: _parameter(name, value) for name, value in items_by_name(given, "parameters", example)
    }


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
    try:
        numbers = list(islice(value, 4))
    except TypeError:
        numbers = []
    if len(numbers) != 3 or not all(map(_suits_a_slider, numbers)):
        raise OptionError(
            f"the parameter {quoted(name)} must be (low, high, start), not {describe_value(value)}"
        )
    kind = int if all(isinstance(number, Integral) for number in numbers) else float
    parameter = low, high, start = Parameter(*map(kind, numbers))
    if not (low <= start <= high and low < high):
        raise OptionError(
            f"the parameter {quoted(name)} starts at {start:g}, which is not between {low:g} and "
            f"{high:g}; give (low, high, start)"
        )
    return parameter
