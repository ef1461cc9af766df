"""A command starts quickly because it imports only the modules that it uses."""

import sys

import pytest
from helpers.scripts import python

import lifescope as ls

COMMAND = """
import sys
from lifescope.cli import execute
assert execute({arguments!r}) == 0
print(*sys.modules, file=sys.stderr)
"""

NOT_FOR_A_PATTERN = {
    *("numba", "numpy.ma", "PIL", "tqdm", "wgpu"),
    *("importlib.metadata", "secrets", "xml", "zipfile"),
    "lifescope.engine.algorithms.gpu.process",
    "lifescope.engine.algorithms.larger_than_life",
    "lifescope.engine.data_files",
    "lifescope.engine.models",
    "lifescope.engine.search.coordinator",
    "lifescope.engine.simulation",
    "lifescope.engine.sweeping",
    "lifescope.viewer",
}
NOT_FOR_STEPPING = {*NOT_FOR_A_PATTERN, "lifescope.engine.analysis"}


def imported_by(script):
    """Return the modules that a script lists, apart from any that Python starts with."""
    done = python(script, check=True)
    return set(done.stderr.split()) - set(python("import sys; print(*sys.modules)").stdout.split())


def imported_by_command(*arguments):
    return imported_by(COMMAND.format(arguments=[str(one) for one in arguments]))


@pytest.mark.parametrize("option", ["--version", "--help"])
def test_the_version_and_the_help_need_no_numpy(option):
    assert not {"numpy", "psutil", "tqdm", "lifescope.viewer"} & imported_by_command(option)


@pytest.mark.parametrize("file", ["a.rle", "a.mc", "a.rle.gz"])
def test_running_a_file_imports_only_what_steps_it(file, tmp_path):
    ls.load("acorn").save(tmp_path / file)
    assert not NOT_FOR_STEPPING & imported_by_command("run", tmp_path / file, "-g", 1)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems ask psutil about the cores")
def test_running_a_pattern_needs_no_psutil():
    assert "psutil" not in imported_by_command("run", "acorn", "-g", 1)


def test_running_life_imports_no_parser_of_rule_tables():
    parsers = {f"lifescope.engine.rules.tables.{name}" for name in ("transitions", "tree")}
    assert not parsers & imported_by_command("run", "acorn", "-g", 1)


def test_running_a_rule_table_imports_only_what_steps_it():
    assert not NOT_FOR_STEPPING & imported_by_command("run", "wireworld-clock", "-g", 1)


def test_a_script_that_steps_imports_no_more_than_the_command():
    script = "import sys, lifescope as ls; ls.load('acorn').step(1)\n"
    imported = imported_by(script + "print(*sys.modules, file=sys.stderr)")
    assert not {*NOT_FOR_STEPPING, "click"} & imported


@pytest.mark.parametrize("command", ["identify", "census"])
def test_studying_a_pattern_adds_only_the_analysis(command):
    script = COMMAND.format(arguments=[command, "glider"])
    imported = imported_by("import sys; sys.modules['llvmlite'] = None" + script)
    assert "lifescope.engine.analysis" in imported and not NOT_FOR_A_PATTERN & imported
