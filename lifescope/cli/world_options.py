"""PATTERN and the options that make a world of it, which the commands share."""

import sys
from collections.abc import Callable
from functools import reduce
from typing import Any

import click

from lifescope.cli import values
from lifescope.engine import create
from lifescope.engine.algorithms.auto import ENGINES
from lifescope.engine.placement import EDGES
from lifescope.engine.rules import RuleRequest
from lifescope.engine.system.errors import OptionError
from lifescope.engine.world import World

_PULSAR_BOARD = 17, 17

_OPTIONS = (
    click.option(
        "--rule", metavar="RULE", help="Replace the pattern's rule: B36/S23, HighLife, Fire.rule."
    ),
    click.option(
        "--size", type=values.size, metavar="WxH", help="A bounded board, the pattern centred."
    ),
    click.option(
        "--edges",
        type=click.Choice(EDGES, case_sensitive=False),
        help="By default what the pattern says; else wrap for a soup, dead with --size, or open.",
    ),
    click.option(
        "--soup",
        type=values.number,
        metavar="DENSITY",
        help="Random cells, 1024x1024 unless sized.",
    ),
    click.option("--seed", type=int, metavar="N", help="The same seed gives the same soup."),
    click.option(
        "--symmetry",
        metavar="NAME",
        help="Of a soup: C2, C4, D2_+, D2_x, D4_+, D4_x, D8, or in full, like D8_1.",
    ),
    click.option(
        "--engine", default="auto", metavar=f"[{'|'.join(ENGINES)}]", help="By default auto."
    ),
    click.option(
        "--memory",
        metavar="500MB",
        help="The budget for cells; by default half of RAM, or less in a container.",
    ),
)


def world_options(command: Callable[..., None]) -> Callable[..., None]:
    return click.argument("pattern", required=False)(options_alone(command))


def options_alone(command: Callable[..., None]) -> Callable[..., None]:
    """For a command that takes its patterns in its own way."""
    return reduce(lambda decorated, option: option(decorated), reversed(_OPTIONS), command)


def open_world(
    pattern: str | None,
    size: tuple[int, int] | None,
    soup: float | None,
    seed: int | None,
    symmetry: str | None,
    **options: Any,
) -> World:
    if soup is not None:
        if pattern is not None:
            raise OptionError("--soup makes its own cells; give either it or a pattern")
        width, height = size or (None, None)
        return create.soup(width, height, soup, seed, symmetry=symmetry or "C1", **options)
    for name, value in ("--seed", seed), ("--symmetry", symmetry):
        if value is not None:
            raise OptionError(f"{name} is for a soup; add --soup 0.5")
    if pattern == "-":
        if sys.stdin is None:
            raise OptionError("standard input is closed; give a file")
        return create.read(sys.stdin.buffer, "standard input", size=size, **options)
    if pattern is not None:
        return create.load(pattern, size=size, **options)
    if options["edges"] != "open" and RuleRequest.of(options["rule"]).grid is None:
        size = size or _PULSAR_BOARD
    return create.built_in("pulsar", size=size, **options)
