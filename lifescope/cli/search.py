"""`lifescope search`: runs random soups, and prints the objects that they leave."""

import json
import shlex
import time
from collections.abc import Iterator
from contextlib import nullcontext

import click

from lifescope.cli import process
from lifescope.cli.options import count_type
from lifescope.cli.progress import notices_above
from lifescope.engine.formats import apgcode
from lifescope.engine.rules import LIFE
from lifescope.engine.search.coordinator import Search
from lifescope.engine.search.findings import Findings
from lifescope.engine.search.soups import SYMMETRIES
from lifescope.engine.system.cluster import on_cluster
from lifescope.engine.system.errors import OptionError, printable
from lifescope.engine.system.progress import progress_bar

_RAREST, _COMMONEST = 25, 10  # How many kinds of object to print from each end of a long list.


@click.command()
@click.option(
    "--soups",
    type=count_type,
    required=True,
    metavar="N",
    help='Search N soups in all. N may be written like 1000, 1e6 or "2**20".',
)
@click.option(
    "--root",
    metavar="TEXT",
    help="Start every soup's ID with TEXT, so that the same TEXT gives the same soups. By default "
    "it is random.",
)
@click.option(
    "--rule",
    default="Life",
    metavar="RULE",
    help="Search in this rule. It must have two states and a 3x3 neighbourhood, and must not bring "
    "empty space to life (B0). The default is Life.",
)
@click.option(
    "--symmetry",
    default="C1",
    metavar="NAME",
    help=f"Give the soups one of these symmetries: {', '.join(SYMMETRIES)}. The default, C1, means "
    "no symmetry.",
)
@click.option(
    "--workers",
    type=int,
    metavar="N",
    help="Run N worker processes. The default is one for each core.",
)
@click.option(
    "--cluster",
    metavar="ADDRESS",
    help="Run the search on the Dask cluster whose scheduler is at ADDRESS.",
)
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    help="Save the results to FILE as the search runs. If FILE already holds this search, carry on "
    "from where it stopped.",
)
@click.option("--json", "as_json", is_flag=True, help="Print everything as one JSON object.")
def search(
    soups: int,
    root: str | None,
    rule: str,
    symmetry: str,
    workers: int | None,
    cluster: str | None,
    output: str | None,
    as_json: bool,
) -> None:
    """Run apgsearch's random soups until they settle, and count the objects that they leave."""
    if cluster is not None and workers is not None:
        raise OptionError("a cluster has its own workers", "leave out --workers or --cluster")
    running = Search(soups, root, rule, symmetry, output)
    earlier = running.totals.soups
    timed_from = earlier, time.perf_counter()
    if 0 < earlier < soups:
        process.tell(f"carrying on after {earlier:,} soups")

    def report() -> None:
        findings = running.findings()
        rate = (findings.soups - timed_from[0]) / (time.perf_counter() - timed_from[1])
        lines = _lines(findings, rate, rule)
        click.echo(json.dumps(findings.as_json()) if as_json else "\n".join(map(printable, lines)))

    def on_tick() -> None:
        nonlocal timed_from
        done = running.totals.soups
        # The rate is timed from the first results, since the workers may start by compiling.
        if timed_from[0] == earlier < done < soups:
            timed_from = done, time.perf_counter()
        bar.update(done - bar.n)

    try:
        with (
            process.stop_signals_raise(),
            nullcontext() if cluster is None else on_cluster(cluster) as executor,
            progress_bar(soups, " soups", earlier) as bar,
            notices_above(bar),
        ):
            running.run(executor, workers, on_tick)
    except BaseException as error:
        # What was found before a stop or a failure is still worth having.
        if running.totals.soups > earlier:
            report()
            if output and isinstance(error, KeyboardInterrupt | SystemExit):
                process.tell(
                    f"saved {running.totals.soups:,} soups; run the same command to carry on"
                )
        raise
    report()


def _lines(findings: Findings, rate: float, rule: str) -> Iterator[str]:
    """Yield the lines to print for a soup search's results. `rule` is as the user spelled it."""
    yield from _objects(findings)
    if findings.longest_lived:
        yield ""
        yield "Longest-lived"
        for soup, lifespan in findings.longest_lived[:5]:
            yield f"{lifespan:>9,} generations  {soup}"
    if rarest := next(iter(findings.samples.values()), None):
        option = [] if findings.rule == LIFE.name else ["--rule", rule]
        yield ""
        yield f"To watch one: {shlex.join(['lifescope', rarest[0], *option])}"
    parts = [
        f"{findings.soups:,} soup{'s' * (findings.soups != 1)}",
        f"{findings.objects.total():,} objects of {len(findings.objects):,} kinds",
        *([f"{findings.unsettled:,} grew or did not settle"] if findings.unsettled else []),
        f"{findings.rule} {findings.symmetry}",
        f"root {findings.root}",
        *([f"{rate:,.{0 if rate >= 10 else 2}f} soups/s"] if rate else []),
    ]
    yield " · ".join(parts)


def _objects(findings: Findings) -> Iterator[str]:
    """Yield a table of the objects that a soup search found, rarest first, with a soup for each."""
    codes = list(findings.objects)
    if not codes:
        return
    hidden = max(len(codes) - _RAREST - _COMMONEST, 0)
    shown = codes[:_RAREST] + codes[_RAREST + hidden :]
    digits = max(len(f"{findings.objects[codes[-1]]:,}"), len("Count"))
    soup_width = max(len(findings.samples[code][0]) for code in shown)
    yield f"{'Count':>{digits}}  {'Soup':{soup_width}}  Object"
    for number, code in enumerate(shown):
        if hidden and number == _RAREST:
            yield f"{'…':>{digits}}  {hidden:,} more kinds, which --json and -o list"
        name = f" ({findings.names[code]})" if code in findings.names else ""
        count, soup = findings.objects[code], findings.samples[code][0]
        full_code = apgcode.with_rule(code, findings.rule)
        yield f"{count:>{digits},}  {soup:{soup_width}}  {full_code}{name}"
