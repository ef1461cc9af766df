"""`lifescope render`: draws a picture or a film with no display."""

import os
import re
from pathlib import Path
from typing import Any

import click

from lifescope.cli import process
from lifescope.cli.options import count_type, open_world, region_type, size_type, world_options
from lifescope.cli.progress import BackgroundStepper, progress_bar
from lifescope.engine.system.atomic import expanded
from lifescope.engine.system.errors import FileError
from lifescope.engine.system.memory import Budget
from lifescope.viewer.export.film import Film, FilmRequest
from lifescope.viewer.view.colours import Colours
from lifescope.viewer.view.themes import THEMES

_COMMA = re.compile(r",(?![^(]*\))")  # Commas inside rgb(0, 96, 192) do not match.


@click.command()
@world_options
@click.option(
    "-g",
    "--generations",
    type=count_type,
    default="0",
    metavar="N",
    help="Start this far on.",
)
@click.option("-o", "--output", required=True, metavar="FILE", help="A .png, .gif or .mp4.")
@click.option("--frames", type=int, metavar="K", help="By default one period, or else 60.")
@click.option(
    "--every", type=count_type, default="1", metavar="N", help="Generations between frames."
)
@click.option("--fps", type=float, default=10, metavar="F", help="Frames a second, by default 10.")
@click.option("--pixels", type=size_type, metavar="WxH", help="By default what suits the pattern.")
@click.option("--region", type=region_type, metavar="X,Y,W,H", help="The cells to show.")
@click.option("--follow", is_flag=True, help="Keep the pattern in the middle.")
@click.option(
    "--theme",
    default="light",
    metavar=f"[{'|'.join(theme.name for theme in THEMES)}]",
    help="By default light.",
)
@click.option("--cell-size", type=int, metavar="N", help="Exactly this many pixels a cell.")
@click.option("--no-grid", is_flag=True, help="Leave out the grid lines.")
@click.option("--colors", metavar="C,C,...", help="One for each state, such as white,#0060c0.")
def render(
    generations: int, output: str, no_grid: bool, colors: str | None, **options: Any
) -> None:
    """Draw PATTERN as a PNG, a looping GIF or an MP4. No display is needed."""
    from lifescope.viewer.export import pipeline

    names = "frames", "every", "fps", "pixels", "region", "follow", "theme", "cell_size"
    colours = Colours.of(colors=None if colors is None else _COMMA.split(colors))
    chosen = {name: options.pop(name) for name in names}
    film = Film(**chosen, grid=False if no_grid else None, colours=colours)
    target = expanded(output)
    pipeline.check(FilmRequest(film, target, Budget.of(options["memory"])))
    if options["pattern"] == "-" and _is_standard_input(target):
        raise FileError(f"{target} is {pipeline.OWN_INPUT}")
    world = open_world(**options)
    pipeline.check_world(world, target, film)
    if world.soup and options["seed"] is None:
        click.echo(f"seed {world.soup.seed}")
    BackgroundStepper(world, generations).run()
    with process.stop_signals_raise(), progress_bar(1, " frames") as bar:

        def show(done: int, count: int) -> None:
            bar.total = count
            bar.update()

        pipeline.render(world, target, film, show)


def _is_standard_input(path: Path) -> bool:
    try:
        return os.path.samestat(path.stat(), os.fstat(0))
    except OSError:
        return False
