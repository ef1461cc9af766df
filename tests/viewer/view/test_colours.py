"""What `cmap`, `colors`, `vmin` and `vmax` mean."""

import pickle
import subprocess
import sys

import cmap
import matplotlib
import numpy as np
import pytest
from matplotlib.colors import ListedColormap, to_rgb

import lifescope as ls
from lifescope.engine.world import automaton_of
from lifescope.viewer.view.colours import Colours
from lifescope.viewer.view.themes import THEMES

LIGHT = THEMES[0]


@pytest.fixture
def without_matplotlib(monkeypatch):
    monkeypatch.delitem(sys.modules, "matplotlib")
    monkeypatch.delitem(sys.modules, "matplotlib.colors")


def states_in(colours, rule):
    rule = automaton_of(ls.from_array([[0]], rule=rule)).rule
    return colours.of_states(LIGHT, rule)[: rule.states].tolist()


@pytest.mark.usefixtures("without_matplotlib")
@pytest.mark.parametrize("name", ["viridis", "RdBu_r", "coolwarm", "gray", "tab10", "hot"])
def test_a_named_map_has_matplotlibs_colours(name, caplog):
    expected = 255 * matplotlib.colormaps[name](range(matplotlib.colormaps[name].N))[:, :3]
    assert np.abs(Colours.of(name).ramp() - expected).max() <= 1
    assert not caplog.records


@pytest.mark.usefixtures("without_matplotlib")
def test_colours_are_spelt_as_in_matplotlib():
    spellings = [*"bgrcmykw", "tab:grey", "C3", "0.25", "1", "ForestGreen", "#f80", "#12345678"]
    spellings += [(1, 0, 0), (0.2, 0.4, 1), np.array([0.2, 0.4, 1, 0.5])]
    expected = np.round(255 * np.array([to_rgb(one) for one in spellings]))
    assert np.array_equal(Colours.of(colors=spellings).listed, expected)
    assert Colours.of(colors=[(255, 128, 0)]).listed == ((255, 128, 0),)


def test_maps_may_be_objects_and_the_result_is_a_plain_value():
    by_name = Colours.of("magma", vmax=np.float32(3))
    for one in (matplotlib.colormaps["magma"], cmap.Colormap("magma")):
        assert {pickle.loads(pickle.dumps(Colours.of(one, vmax=3)))} == {by_name}
    assert np.array_equal(Colours().ramp(), Colours.of("viridis").ramp())
    listed = ListedColormap(["white", "xkcd:red", "k"])
    assert states_in(Colours.of(listed), "/2/3") == [[255] * 3, [229, 0, 0], [0] * 3]
    assert states_in(Colours.of(colors=listed), "/2/3") == states_in(Colours.of(listed), "/2/3")


def test_listed_colours_spread_evenly_over_numbers():
    ramp = Colours.of(colors=["black", "red", "white"]).ramp().tolist()
    assert [ramp[at] for at in (0, len(ramp) // 2, -1)] == [[0] * 3, [255, 0, 0], [255] * 3]
    assert ramp[64] == pytest.approx([128, 0, 0], abs=1)


def test_a_map_spreads_over_a_worlds_states_between_the_limits():
    assert [red for red, *_ in states_in(Colours.of("gray"), "/2/4")] == [0, 85, 170, 255]
    limited = Colours.of("gray", vmin=1, vmax=3)
    assert [red for red, *_ in states_in(limited, "/2/5")] == [0, 0, 128, 255, 255]


def test_states_beyond_the_list_keep_the_themes_colours():
    listed = states_in(Colours.of(colors=["red", "blue"]), "/2/4")
    assert listed == [[255, 0, 0], [0, 0, 255], *states_in(Colours(), "/2/4")[2:]]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"cmap": "virdis"}, "is not a colour map"),
        ({"cmap": 3}, "is not a colour map"),
        ({"cmap": np.sin}, "is not a colour map"),
        ({"cmap": "gray", "colors": ["red"]}, "only one"),
        ({"colors": "red"}, "must be a list"),
        ({"colors": []}, "must be a list"),
        ({"colors": ["red", "blurple!"]}, "not a colour"),
        ({"colors": ["none"]}, "not a colour"),
        ({"colors": (1, 0, 0)}, "not a colour"),
        ({"colors": [(300, 0, 0)]}, "not a colour"),
        ({"colors": np.zeros((2, 9, 9))}, "not a colour"),
        ({"vmin": "1"}, "finite number"),
        ({"vmax": np.nan}, "finite number"),
        ({"vmin": 2, "vmax": 2}, "below vmax"),
    ],
)
def test_bad_colours_are_refused_in_one_line(options, words):
    with pytest.raises(ls.OptionError, match=words) as caught:
        Colours.of(**options)
    assert len(str(caught.value)) < 120


def test_the_library_is_loaded_only_when_colours_are_asked_for():
    script = "import sys, lifescope.viewer.view.colours as c; c.Colours.of(); print(*sys.modules)"
    assert b"cmap" not in subprocess.check_output([sys.executable, "-c", script]).split()
