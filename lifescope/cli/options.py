"""The options that several subcommands share: PATTERN, and those that make a world of it.

`lifescope --help` imports this module, so it must not import numpy, even indirectly.
"""

from collections.abc import Callable
from functools import reduce
from typing import TypeVar

import click

from lifescope.engine.system import numbers
from lifescope.engine.system.choices import EDGES, ENGINES
from lifescope.engine.system.errors import Advice, OptionError

COMMAND_LINE_ADVICE = {
    Advice.MORE_MEMORY: "raise --memory",
    Advice.GIVE_SIZE: "give --size",
    Advice.SMALLER_SIZE: "try a smaller --size",
    Advice.LARGER_SIZE_OR_PLANE: "give a larger --size, or --edges open",
    Advice.NO_SIZE_OR_DEAD_EDGES: "drop --size, or use --edges dead",
    Advice.SQUARE_OR_OTHER_EDGES: "give one number as the size, or choose other --edges",
    Advice.USE_PLANE: "try --edges open",
    Advice.USE_AUTO: "use --engine auto",
    Advice.USE_CPU: "--engine numba needs no GPU",
    Advice.USE_HASHLIFE: "use --engine hashlife",
    Advice.KNOWN_PATTERN: "`lifescope list` shows the names",
    Advice.GIVE_AS_RULE: "give it to --rule, together with a pattern or --soup",
    Advice.OPEN_AS_PATTERN: "to open a pattern, leave out --data",
}
"""The text that the command line prints for each `Advice` at the end of an error message.

It names options such as `--size` in place of Python arguments.
"""


Value = TypeVar("Value")


def _for_click(parse: Callable[[str], Value]) -> Callable[[str], Value]:
    """Wrap a parser as a click type, so that its errors name the option."""

    def value(text: str) -> Value:
        try:
            return parse(text)
        except OptionError as error:
            raise click.BadParameter(str(error)) from None

    return value


count_type = _for_click(numbers.count)
number_type = _for_click(numbers.number)
size_type = _for_click(numbers.size)
region_type = _for_click(numbers.region)


_OPTIONS = (
    click.option(
        "--rule",
        metavar="RULE",
        help="Replace the pattern's rule with a rule string (B36/S23), a named rule (HighLife) or "
        "a rule file (Fire.rule).",
    ),
    click.option(
        "--size",
        type=size_type,
        metavar="WxH",
        help="Put the pattern in the centre of a board that is W cells wide and H high. One number "
        "makes a square board.",
    ),
    click.option(
        "--edges",
        type=click.Choice(EDGES, case_sensitive=False),
        help="Set the edges, where open means the unbounded plane. The default is what the pattern "
        "specifies. Otherwise it is wrap for a soup, dead with --size, and open for anything else.",
    ),
    click.option(
        "--soup",
        type=number_type,
        metavar="DENSITY",
        help="Start from random cells, with this fraction alive, such as 0.3. The soup is "
        "1024x1024 unless you give --size.",
    ),
    click.option(
        "--seed",
        type=int,
        metavar="N",
        help="Seed the soup, so that the same N gives the same cells. By default the seed is "
        "random.",
    ),
    click.option(
        "--symmetry",
        metavar="NAME",
        help="Make the soup symmetric. NAME is C2, C4, D2_+, D2_x, D4_+, D4_x or D8, or one of "
        "apgsearch's full names, such as D8_1.",
    ),
    click.option(
        "--engine",
        default="auto",
        metavar=f"[{'|'.join(ENGINES)}]",
        help="Choose the engine that steps the cells. The default, auto, picks the fastest for the "
        "pattern.",
    ),
    click.option(
        "--memory",
        metavar="500MB",
        help="Limit the memory that the cells may use. The default is half of the machine's RAM, "
        "or less in a container.",
    ),
)


def world_options(command: Callable[..., None]) -> Callable[..., None]:
    """Decorate a click command with the argument PATTERN and the options that set up a world."""
    return click.argument("pattern", required=False)(world_options_without_pattern(command))


def world_options_without_pattern(command: Callable[..., None]) -> Callable[..., None]:
    """Decorate a click command with the options that set up a world, but no PATTERN argument."""
    return reduce(lambda decorated, option: option(decorated), reversed(_OPTIONS), command)


data_option = click.option(
    "--data",
    is_flag=True,
    help="Show a GeoTIFF, a .npy file or an image as data, even if it could be a pattern.",
)
"""The decorator that adds `--data` to a command that can show data as well as worlds."""
