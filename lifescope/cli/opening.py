"""Makes the worlds that PATTERN and the options in `options.py` ask for."""

import os
import sys
from pathlib import Path
from typing import Any

import click

from lifescope.engine import create
from lifescope.engine.rules import RuleRequest
from lifescope.engine.system.errors import ChoiceError, FileError, OptionError
from lifescope.engine.system.memory import Budget
from lifescope.engine.world import World, automaton_of

_PULSAR_BOARD = 17, 17


def open_world(
    pattern: str | None,
    size: tuple[int, int] | None,
    soup: float | None,
    seed: int | None,
    symmetry: str | None,
    **options: Any,
) -> World:
    """Make the world that the command line asks for, by default the built-in pulsar."""
    if soup is not None:
        if pattern is not None:
            raise OptionError("--soup makes its own cells; give either --soup or a pattern")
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


def open_within_one_budget(
    patterns: tuple[str, ...], options: dict[str, Any]
) -> tuple[list[World], list[Path]]:
    """Open the patterns so that together they keep to `--memory`.

    Return the worlds, and the paths of any zips with several patterns, for the window to ask about.
    """
    budget = Budget.of(options["memory"])
    worlds: list[World] = []
    undecided: list[Path] = []
    # The window would ignore these options, so with any of them such a zip is an error.
    is_overridden = any(options[name] is not None for name in ("rule", "size", "edges"))
    for pattern in patterns or (None,):
        options["memory"] = max(1, budget.limit - sum(automaton_of(one).nbytes for one in worlds))
        try:
            worlds.append(open_world(pattern, **options))
        except FileError as error:
            if (
                isinstance(error, ChoiceError)
                and pattern
                and Path(pattern).is_file()
                and not is_overridden
            ):
                undecided.append(Path(pattern))
                continue
            if len(patterns) > 1 and not worlds and not os.path.lexists(patterns[0]):
                # It may be a command that was mistyped, which a usage error points out.
                raise click.UsageError(error.cause.partition(";")[0]) from None
            raise
        automaton_of(worlds[-1]).allow(budget)
    return worlds or [open_world(None, **options)], undecided
