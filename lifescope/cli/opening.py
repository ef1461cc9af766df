"""Opens the worlds and data that PATTERN and the options in `options.py` ask for."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lifescope.engine import create
from lifescope.engine.rules import RuleRequest
from lifescope.engine.system.errors import ChoiceError, FileError, OptionError
from lifescope.engine.system.memory import Budget
from lifescope.engine.world import World, automaton_of

if TYPE_CHECKING:
    from lifescope.engine.subjects import Subject

_PULSAR_BOARD = 17, 17
_ONLY_FOR_WORLDS = "rule", "size", "edges", "soup", "seed", "symmetry"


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


def open_subject(pattern: str | None, data: bool, **options: Any) -> "Subject":
    """Open what the command line asks to see: a world, or a file of data that is no pattern.

    An option that only a world can take, such as `--rule`, says that the file must be a pattern.
    """
    from lifescope.engine.data_files.opening import open_data, open_world_or_data

    for_worlds = [name for name in _ONLY_FOR_WORLDS if options[name] is not None]
    if data and for_worlds:
        raise OptionError(f"--{for_worlds[0]} is for a pattern; give either it or --data")
    if pattern is None or pattern == "-" or for_worlds:
        if data:
            raise OptionError("--data needs the name of a file, such as heat.npy")
        return open_world(pattern, **options)
    if data:
        return open_data(pattern, options["memory"])
    return open_world_or_data(pattern, engine=options["engine"], memory=options["memory"])


def open_within_one_budget(
    patterns: tuple[str, ...], options: dict[str, Any]
) -> tuple[list["Subject"], list[Path]]:
    """Open each PATTERN on the command line, so that together the worlds keep to `--memory`.

    Return the worlds and data that were opened. Also return the paths of any files with several
    patterns or variables to choose from, for the window to ask about.
    """
    budget = Budget.of(options["memory"])
    subjects: list[Subject] = []
    used = 0
    undecided: list[Path] = []
    # The window would ignore these options, so with any of them a `ChoiceError` is raised.
    is_overridden = any(options[name] is not None for name in ("rule", "size", "edges"))
    for pattern in patterns or (None,):
        options["memory"] = max(1, budget.limit - used)
        try:
            subject = open_subject(pattern, **options)
        except FileError as error:
            if (
                isinstance(error, ChoiceError)
                and pattern
                and Path(pattern).is_file()
                and not is_overridden
            ):
                undecided.append(Path(pattern))
                continue
            if len(patterns) > 1 and not subjects and not os.path.lexists(patterns[0]):
                # The first word may be a mistyped subcommand, which a usage error points out.
                raise click.UsageError(error.cause.partition(";")[0]) from None
            raise
        subjects.append(subject)
        if isinstance(subject, World):
            automaton_of(subject).allow(budget)
            used += automaton_of(subject).nbytes
        else:
            subject.budget = budget
    return subjects or [open_subject(None, **options | {"data": False})], undecided
