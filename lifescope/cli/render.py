"""`lifescope render`: draws a picture or a film with no display."""

import os
import re
from pathlib import Path
from typing import Any

import click

from lifescope.cli import process
from lifescope.cli.opening import open_subject
from lifescope.cli.options import count_type, data_option, region_type, size_type, world_options
from lifescope.cli.progress import BackgroundStepper
from lifescope.engine.system.atomic import expanded
from lifescope.engine.system.errors import FileError, OptionError
from lifescope.engine.system.memory import Budget
from lifescope.engine.system.progress import progress_bar
from lifescope.engine.world import World
from lifescope.viewer.export.film import Film, FilmRequest
from lifescope.viewer.view.colours import Colours
from lifescope.viewer.view.themes import THEMES

_COMMA = re.compile(r",(?![^(]*\))")  # Commas inside rgb(0, 96, 192) do not match.


@click.command()
@world_options
@data_option
@click.option(
    "-g",
    "--generations",
    type=count_type,
    default="0",
    metavar="N",
    help="Step N generations before the first frame. The default is 0.",
)
@click.option(
    "-o",
    "--output",
    required=True,
    metavar="FILE",
    help="Write to FILE, which must end in .png, .gif or .mp4.",
)
@click.option(
    "--frames",
    type=int,
    metavar="K",
    help="Draw K frames in a GIF or an MP4. The default is one period of a periodic pattern, 60 "
    "frames of any other, and the whole of a series of data.",
)
@click.option(
    "--every",
    type=count_type,
    default="1",
    metavar="N",
    help="Step N generations between frames. The default is 1.",
)
@click.option(
    "--fps", type=float, default=10, metavar="F", help="Play F frames a second. The default is 10."
)
@click.option(
    "--pixels",
    type=size_type,
    metavar="WxH",
    help="Make the picture W pixels wide and H high. By default the size suits the pattern.",
)
@click.option(
    "--region",
    type=region_type,
    metavar="X,Y,W,H",
    help="Show the rectangle of cells that is W wide and H high, with its top left cell at (X, Y).",
)
@click.option("--follow", is_flag=True, help="Keep the pattern in the middle of each frame.")
@click.option(
    "--theme",
    default="light",
    metavar=f"[{'|'.join(theme.name for theme in THEMES)}]",
    help="Choose the colours of the background, the grid and the cells. The default is light.",
)
@click.option(
    "--legend",
    is_flag=True,
    help="Add the name, the generation or date, and a legend or colour bar.",
)
@click.option("--cell-size", type=int, metavar="N", help="Draw each cell exactly N pixels wide.")
@click.option("--no-grid", is_flag=True, help="Leave out the grid lines.")
@click.option(
    "--colors",
    metavar="C,C,...",
    help="Give a colour to each state, starting with state 0, such as white,#0060c0.",
)
def render(
    generations: int, output: str, no_grid: bool, legend: bool, colors: str | None, **options: Any
) -> None:
    """Draw PATTERN as a PNG, a looping GIF or an MP4. No display is needed.

    PATTERN may also be a GeoTIFF, NetCDF file, .npy file or image that holds data.
    """
    from lifescope.viewer.export import pipeline

    names = "frames", "every", "fps", "pixels", "region", "follow", "theme", "cell_size"
    colours = Colours.of(colors=None if colors is None else _COMMA.split(colors))
    chosen = {name: options.pop(name) for name in names}
    film = Film(**chosen, grid=False if no_grid else None, colours=colours, legend=legend)
    target = expanded(output)
    pipeline.check(FilmRequest(film, target, Budget.of(options["memory"])))
    if options["pattern"] == "-" and _is_standard_input(target):
        raise FileError(f"{target} is {pipeline.OWN_INPUT}")
    subject = open_subject(**options)
    if isinstance(subject, World):
        pipeline.check_world(subject, target, film)
        if subject.soup and options["seed"] is None:
            click.echo(f"seed {subject.soup.seed}")
        BackgroundStepper(subject, generations).run()
    else:
        assert subject.origin and subject.length, "the command line opens data only from files"
        if os.path.exists(target) and target.samefile(subject.origin.path):  # noqa: PTH110
            raise FileError(f"{target} is the file that holds the data; draw it under another name")
        if generations >= subject.length:
            raise OptionError(
                f"the last frame of {subject.name} is {subject.length - 1:,}",
                "give a smaller -g, or --rule if the file is a pattern",
            )
        subject.generation = generations
    with process.stop_signals_raise(), progress_bar(1, " frames") as bar:

        def show(done: int, count: int) -> None:
            bar.total = count
            bar.update()

        pipeline.render(subject, target, film, show)


def _is_standard_input(path: Path) -> bool:
    try:
        return os.path.samestat(path.stat(), os.fstat(0))
    except OSError:
        return False
