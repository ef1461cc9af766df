"""Option values, with the option's name in any complaint."""

from collections.abc import Callable
from typing import TypeVar

import click

from lifescope.engine.system import numbers
from lifescope.engine.system.errors import OptionError

Value = TypeVar("Value")


def _for_click(parse: Callable[[str], Value]) -> Callable[[str], Value]:
    def value(text: str) -> Value:
        try:
            return parse(text)
        except OptionError as error:
            raise click.BadParameter(str(error)) from None

    return value


count = _for_click(numbers.count)
number = _for_click(numbers.number)
size = _for_click(numbers.size)
region = _for_click(numbers.region)
