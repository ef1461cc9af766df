"""`lifescope` with no subcommand: opens patterns in the window."""

import gc
import os
from pathlib import Path
from typing import Any

import click

from lifescope.cli.options import open_world, world_options_without_pattern
from lifescope.engine.system.errors import ChoiceError, FileError
from lifescope.engine.system.memory import Budget
from lifescope.engine.world import World, automaton_of

_DEFAULT_PULSAR_SPEED = 1 / 0.3
_EXIT_WAIT_SECONDS = 0.3
_OTHER_COMMANDS = """\b
Other commands, each with its own --help:
  lifescope run      step with no window, and print a summary
  lifescope render   draw a PNG, a looping GIF or an MP4
  lifescope identify say what a pattern is, such as an oscillator or a gun
  lifescope census   count the objects that a pattern settles into
  lifescope search   run random soups, and count what they leave
  lifescope list     show the built-in patterns and rule names
  lifescope doctor   show versions, graphics adapters and each engine's speed
"""


@click.command(epilog=_OTHER_COMMANDS)
@click.argument("patterns", nargs=-1, metavar="[PATTERN]...")
@world_options_without_pattern
@click.option("--paused", is_flag=True, help="Start paused.")
@click.option(
    "--speed",
    type=float,
    metavar="N",
    help="Run at N generations a second. Give inf to run as fast as possible.",
)
@click.option(
    "--side-by-side",
    is_flag=True,
    help="Show up to 9 patterns at once. They pan, zoom and step together.",
)
@click.version_option(package_name="lifescope", message="lifescope %(version)s")
def view(
    patterns: tuple[str, ...], paused: bool, speed: float | None, side_by_side: bool, **options: Any
) -> None:
    """Watch each PATTERN in a tab: a file, a name, an apgcode, soup:ID, or - for standard input.

    With neither PATTERN nor --soup it shows the pulsar. Press H in the window for the keys.
    """
    worlds, undecided = _open_within_one_budget(patterns, options)
    if speed is None and not patterns and options["soup"] is None:
        speed = _DEFAULT_PULSAR_SPEED

    # Garbage collection during these large imports would delay the first frame.
    gc.disable()
    try:
        from lifescope.viewer.hosts import launch
        from lifescope.viewer.workspace.workspace import LaunchOptions

        app = launch.open_window(LaunchOptions(worlds, paused, speed, side_by_side))
    finally:
        gc.enable()
    del worlds  # Closing a tab must be able to free its world.
    app.workspace.opener.open(undecided, in_new_tabs=len(undecided) < len(patterns))
    app.run(_EXIT_WAIT_SECONDS)


def _open_within_one_budget(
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
