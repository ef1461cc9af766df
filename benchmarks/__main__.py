"""Prints the tables of docs/performance.md. Exits with 1 if a target is missed."""

import os
import platform
import sys

import click
from llvmlite import binding

from benchmarks import files, gpu, hashlife, rules, stepping, window

SECTIONS = {
    "stepping": stepping,
    "rules": rules,
    "hashlife": hashlife,
    "gpu": gpu,
    "files": files,
    "window": window,
}


@click.command()
@click.argument("sections", nargs=-1, type=click.Choice(list(SECTIONS)))
def main(sections: tuple[str, ...]) -> None:
    processor = f"{os.cpu_count()} {binding.get_host_cpu_name()} cores ({platform.machine()})"
    click.echo(f"{processor}, {platform.system()}, Python {platform.python_version()}")
    missed = False
    for name in sections or SECTIONS:
        click.echo(f"\n### {name.capitalize()}\n")
        click.echo("| Work | lifescope | Beside | Result | Target |\n|---|---|---|---|---|")
        for row in SECTIONS[name].rows():
            click.echo(row)
            missed |= not row.met
    sys.exit(missed)


main()
