"""`lifescope list`"""

import click

from lifescope.engine import create, library
from lifescope.engine.rules.names import NAMES
from lifescope.engine.rules.tabulated import finding
from lifescope.engine.world import automaton_of


@click.command("list")
def listing() -> None:
    """Show the built-in patterns and rule names."""
    patterns = []
    for name in library.names():
        notes = automaton_of(create.built_in(name)).notes
        patterns.append((name, notes.comments[0] + (f" ({notes.author})" if notes.author else "")))
    page = click.HelpFormatter(max_width=120)
    with page.section("Patterns"):
        page.write_dl(patterns)
    with page.section("Rules"):
        page.write_dl(sorted(NAMES.items(), key=lambda row: row[0].lower()))
    with page.section("Rule tables"):
        page.write_text(", ".join(finding.names()))
        page.write_paragraph()
        page.write_text(f"Your own .rule files go in {finding.own_folder()}")
    click.echo(page.getvalue(), nl=False)
