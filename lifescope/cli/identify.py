"""`lifescope identify`: tells what kind of pattern it is given."""

import json
from dataclasses import asdict
from typing import Any

import click

from lifescope.cli.opening import open_world
from lifescope.cli.options import count_type, world_options
from lifescope.engine.system.choices import IDENTIFY_GENERATIONS


@click.command()
@world_options
@click.option(
    "--max-generations",
    type=count_type,
    default=str(IDENTIFY_GENERATIONS),
    metavar="N",
    help="Give up if there is no answer after N generations. "
    f"The default is {IDENTIFY_GENERATIONS:,}. "
    "A large pattern is given fewer.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the answer as one JSON object.")
def identify(max_generations: int, as_json: bool, **options: Any) -> None:
    """Say whether PATTERN ends as a still life, oscillator, spaceship, gun, puffer or ash."""
    if options["pattern"] is None and options["soup"] is None:
        raise click.UsageError("Missing argument PATTERN")
    world = open_world(**options)
    identity = world.identify(max_generations)
    seed = {"seed": world.soup.seed} if world.soup else {}
    line = " · ".join([str(identity), *(f"seed {number}" for number in seed.values())])
    click.echo(json.dumps(asdict(identity) | seed) if as_json else line)
