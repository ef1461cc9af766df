"""`lifescope`, with no subcommand."""

from typing import Any

import click

from lifescope.cli.world_options import open_world, world_options

_BARE_SPEED = 1 / 0.3
_PATIENCE_SECONDS = 0.3
_OTHER_COMMANDS = """\b
Other commands, each with its own --help:
  lifescope run      step with no window, and print a summary
  lifescope render   draw a PNG, a looping GIF or an MP4
  lifescope identify tell a still life, an oscillator or a spaceship
  lifescope list     show the built-in patterns and rule names
  lifescope doctor   show versions, adapters and each engine's speed
"""


@click.command(epilog=_OTHER_COMMANDS)
@world_options
@click.option("--paused", is_flag=True, help="Start paused.")
@click.option("--speed", type=float, metavar="N", help="Generations a second; inf for flat out.")
@click.version_option(package_name="lifescope", message="lifescope %(version)s")
def view(paused: bool, speed: float | None, **options: Any) -> None:
    """Watch PATTERN in a window: a file, a built-in name, an apgcode, or - for standard input.

    With neither PATTERN nor --soup it shows the pulsar. Press H in the window for the keys.
    """
    world = open_world(**options)
    if speed is None and options["pattern"] is None and options["soup"] is None:
        speed = _BARE_SPEED

    from lifescope.viewer.hosts import launch

    app = launch.in_window(world, paused, speed)
    app.model.documents.offer_recovery()
    app.run(_PATIENCE_SECONDS)
