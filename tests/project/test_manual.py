"""The manual names all that is public and nothing else, and its links and snippets work."""

import dataclasses
import inspect
import re

import pytest
from helpers.manual import snippets
from helpers.paths import ROOT

import lifescope as ls
from lifescope.cli import dispatch

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def listed(heading):
    """What is in backticks in the first column of that section of the reference."""
    reference = (ROOT / "docs/reference.md").read_text("utf-8")
    section = reference.partition(f"## {heading}\n")[2].partition("\n## ")[0]
    first_cells = re.findall(r"^\| (`.*?) \|", section, re.MULTILINE)
    return {name for cell in first_cells for name in re.findall(r"`(.*?)`", cell)}


def parameters_of(function):
    parameters = inspect.signature(function).parameters.values()
    return [one.replace(annotation=one.empty) for one in parameters if one.name != "self"]


def as_listed(owner, name):
    thing = getattr(owner, name, None)
    return f"{name}{inspect.Signature(parameters_of(thing))}" if callable(thing) else name


def members_of(kind):
    if dataclasses.is_dataclass(kind):
        return [field.name for field in dataclasses.fields(kind)]
    return getattr(kind, "_fields", None) or [name for name in dir(kind) if name[0] != "_"]


CLASSES = ["World", "Simulation", "Identity", "Findings", "Rect"]
ERRORS = {name for name in ls.__all__ if name.endswith("Error")}
FUNCTIONS = set(ls.__all__) - ERRORS - set(CLASSES) | {"Simulation"}


def test_the_reference_has_every_function_with_its_defaults_and_every_error():
    assert listed("Functions") == {as_listed(ls, name) for name in (*FUNCTIONS, "__version__")}
    assert listed("Errors") == ERRORS


@pytest.mark.parametrize("name", CLASSES)
def test_the_reference_has_every_member(name):
    kind = getattr(ls, name)
    assert listed(name) == {as_listed(kind, member) for member in members_of(kind)}


def test_the_reference_explains_every_parameter():
    methods = (
        getattr(kind, name) for kind in (ls.World, ls.Simulation) for name in members_of(kind)
    )
    functions = [*(getattr(ls, name) for name in FUNCTIONS), *filter(callable, methods)]
    assert listed("Parameters") == {one.name for own in functions for one in parameters_of(own)}


def test_the_manual_has_every_command_and_option():
    manual = "".join(page.read_text("utf-8") for page in PAGES[2:])
    for name, command in {"": dispatch.view, **dispatch._COMMANDS}.items():
        assert f"lifescope {name}" in manual
        for option in (one for one in command.params if one.param_type_name == "option"):
            assert any(re.search(rf"{flag}\b", manual) for flag in option.opts), option.opts


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings
            ]


def test_the_tours_snippets_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shown = []
    monkeypatch.setattr(
        ls, "show", lambda thing, **how: shown.append(ls.render(thing, generations=3, **how))
    )
    exec("\n".join(snippets("tour.md")), {})
    assert len(shown) == 2 and all(picture.std() for picture in shown)
