"""`lifescope census`: counts the objects that a pattern settles into."""

import json
from typing import Any

import click

from lifescope.cli import process
from lifescope.cli.opening import open_world
from lifescope.cli.options import count_type, world_options
from lifescope.engine.analysis import Census, take_census
from lifescope.engine.analysis.census import MAX_GENERATIONS
from lifescope.engine.system.numbers import whole_number
from lifescope.engine.world import automaton_of


@click.command()
@world_options
@click.option(
    "--max-generations",
    type=count_type,
    default=str(MAX_GENERATIONS),
    metavar="N",
    help="Give up if the pattern has not settled after N generations. The default is "
    f"{MAX_GENERATIONS:,}. The census gives up sooner if the pattern grows large.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the answer as one JSON object.")
def census(max_generations: int, as_json: bool, **options: Any) -> None:
    """Run PATTERN until it settles, and count its objects by apgcode."""
    if options["pattern"] is None and options["soup"] is None:
        raise click.UsageError("Missing argument PATTERN")
    limit = whole_number(max_generations, "the number of generations", least=1)
    world = open_world(**options)
    automaton = automaton_of(world)
    found = take_census(automaton.snapshot(), automaton.budget, limit=limit)
    seed = {"seed": world.soup.seed} if world.soup else {}
    if as_json:
        click.echo(json.dumps({"generation": found.generation, "objects": found.objects} | seed))
    else:
        heading = " · ".join([_heading(found), *(f"seed {number}" for number in seed.values())])
        click.echo("\n".join([heading, *_table(found)]))
        if "PATHOLOGICAL" in found.objects:
            process.tell("the pattern may yet settle; try a larger --max-generations")


def _heading(found: Census) -> str:
    total = found.objects.total()
    state = "settled at" if found.is_settled else "not settled by"
    return f"{state} generation {found.generation:,} · {total:,} object{'s' * (total != 1)}"


def _table(found: Census) -> list[str]:
    digits = len(f"{max(found.objects.values(), default=0):,}")
    width = max(map(len, found.names.values()), default=-2) + 2
    return [
        f"{count:>{digits},}  {found.names.get(code, ''):{width}}{code}"
        for code, count in found.objects.items()
    ]
