"""`lifescope run`"""

import json
from typing import Any

import click

from lifescope.cli import process, rescue, values
from lifescope.cli.progress import Stepping
from lifescope.cli.world_options import open_world, world_options
from lifescope.engine import formats
from lifescope.engine.system.atomic import expanded
from lifescope.engine.system.errors import printable
from lifescope.engine.world import World, automaton_of


@click.command()
@world_options
@click.option(
    "-g",
    "--generations",
    type=values.count,
    required=True,
    metavar="N",
    help='1000, 1e9 or "2**100".',
)
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    help="Save as .rle, .mc, .cells, .lif, .npy, .npz or .tif.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the summary as one JSON object.")
def run(generations: int, output: str | None, as_json: bool, **options: Any) -> None:
    """Step PATTERN with no window, and print a summary."""
    world = open_world(**options)
    if output is None:
        Stepping(world, generations).run()
    else:
        own = automaton_of(world)
        target = expanded(output)
        formats.check_savable(target, own.rule, own.topology, own.georeference)
        with process.stop_signals_raise():
            rescue.step_and_save(world, generations, target)
        if caveat := formats.caveat(target, own.rule, own.topology, own.notes):
            process.tell(printable(caveat))
    summary = _summary(world)
    click.echo(json.dumps(summary) if as_json else _as_line(summary))


def _summary(world: World) -> dict[str, Any]:
    summary = {
        "generation": world.generation,
        "population": world.population,
        "bounds": world.bounds,
        "rule": world.rule,
        "engine": world.engine,
        "seconds": round(automaton_of(world).seconds, 6),
    }
    return summary | {"seed": world.soup.seed} if world.soup else summary


def _as_line(summary: dict[str, Any]) -> str:
    box = summary["bounds"]
    parts = [
        "generation {generation:,} · population {population:,}",
        f"{box.width}×{box.height} at ({box.x}, {box.y})" if box else "empty",
        "{rule} · seed {seed}" if "seed" in summary else "{rule}",
        "{seconds:.4f} s on {engine}",
    ]
    return " · ".join(parts).format(**summary)
