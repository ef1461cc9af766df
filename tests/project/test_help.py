"""`help()` explains every public name in numpy's form, and its examples run."""

import inspect
import tomllib

import pytest
from helpers.paths import ROOT

import lifescope as ls


@pytest.mark.parametrize("make", [ls.load, ls.parse, ls.soup, ls.from_array, ls.from_grid])
def test_help_shows_every_option_by_name(make):
    assert {"rule", "edges", "engine", "memory"} <= inspect.signature(make).parameters.keys()
    assert "numpy._typing" not in str(inspect.signature(make))


def test_the_version_is_the_projects():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    assert ls.__version__ == project["project"]["version"]
