"""`lifescope list`: prints the names of the built-in patterns and rules."""

import io

import click

from lifescope.engine import formats
from lifescope.engine.formats import library
from lifescope.engine.rules.names import NAMES
from lifescope.engine.rules.tables import rule_folders
from lifescope.engine.system.memory import Budget


@click.command("list")
def listing() -> None:
    """Show the built-in patterns and rule names."""
    page = click.HelpFormatter(max_width=120)
    with page.section("Patterns"):
        for kind in library.KINDS:
            names = [name for name, its_kind in library.kinds().items() if its_kind == kind]
            with page.section(kind):
                page.write_dl([(name, _description(name)) for name in names])
    with page.section("Rules"):
        page.write_dl(sorted(NAMES.items(), key=lambda row: row[0].lower()))
    with page.section("Rule tables"):
        page.write_text(", ".join(rule_folders.findable_names()))
        page.write_paragraph()
        page.write_text(f"Your own .rule files go in {rule_folders.user_rules_folder()}")
    click.echo(page.getvalue(), nl=False)


def _description(name: str) -> str:
    context = formats.ReadContext(name, Budget.of())
    return formats.read(io.BytesIO(library.contents(name)), context).notes.comments[0]
