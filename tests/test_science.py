"""What a script asks of a world: counts, frames, rectangles, rules and comparisons."""

import inspect

import pytest

import lifescope as ls


@pytest.mark.parametrize("make", [ls.load, ls.parse, ls.soup, ls.from_array, ls.from_grid])
def test_help_shows_every_option_by_name(make):
    assert {"rule", "edges", "engine", "memory"} <= inspect.signature(make).parameters.keys()
