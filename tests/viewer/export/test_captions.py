"""Pictures and films with a heading and legends, and bare pictures of several panels."""

import matplotlib
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lifescope as ls
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.simulation import model_of
from lifescope.engine.subjects import subject_of
from lifescope.engine.system.memory import Budget
from lifescope.engine.world import automaton_of
from lifescope.viewer.export.captions import Captions, PanelCaption
from lifescope.viewer.export.film import Film, FilmRequest
from lifescope.viewer.export.lettering import Lettering, _runs
from lifescope.viewer.export.model_frames import ModelFrames
from lifescope.viewer.export.world_frames import WorldFrames
from lifescope.viewer.view import false_colour
from lifescope.viewer.view.legends import Swatch, Swatches
from lifescope.viewer.view.themes import THEMES

RAMP = np.arange(96.0).reshape(8, 12)
FIRE = {"colors": {1: "red", 2: "navy"}, "labels": {1: "burning", 2: "burnt"}}


def frames_of(thing, **options):
    """Return the frames that would be drawn, with their captions and layout."""
    request = FilmRequest(Film(legend=True, **options), None, Budget.of())
    kind = WorldFrames if isinstance(thing, ls.World) else ModelFrames
    return list(kind(request, subject_of(thing, None, None)).frames())


def growing(**options):
    def step(heat, rng):  # A model that takes `rng` may be run twice for a film.
        return heat * 10

    view = [ls.Layer(RAMP, name="height"), ls.Layer(name="heat", cmap="magma", opacity=0.5)]
    return ls.Simulation(RAMP / 100, step, view, name="Plate", **options)


@pytest.mark.parametrize("theme", THEMES, ids=lambda theme: theme.name)
def test_the_cells_are_those_of_the_bare_picture_on_a_page_of_the_theme(theme):
    stack = [ls.Layer(RAMP), ls.Layer(np.eye(8, 12), **FIRE)]
    picture = ls.render(stack, cell_size=9, legend=True, theme=theme.name)
    ((left, top),) = frames_of(stack, cell_size=9)[0].layout.corners
    assert np.array_equal(picture[top:, left:][:72, :108], ls.render(stack, cell_size=9))
    assert picture[0, 0] / 255 == pytest.approx(theme.background)
    beside = set(map(tuple, picture[:, left + 108 :].reshape(-1, 3).tolist()))
    assert {(255, 0, 0), (0, 0, 128)} <= beside


def test_a_colour_bar_runs_through_matplotlibs_map_from_end_to_end():
    layout = frames_of(RAMP, cell_size=32)[0].layout
    ((left, top),) = layout.corners
    picture = ls.render(RAMP, cell_size=32, cmap="magma", legend=True)
    bar = picture[top : top + 256, left + 384 + 3 * layout.em // 2]
    assert np.abs(bar[::-1] - 255 * matplotlib.colormaps["magma"](range(256))[:, :3]).max() <= 1


def test_bare_panels_stand_side_by_side():
    left, right = ls.Layer(RAMP), ls.Layer(-RAMP, cmap="gray")
    picture = ls.render({"u": left, "v": right}, cell_size=2)
    assert np.array_equal(picture[:, :24], ls.render(left, cell_size=2))
    assert np.array_equal(picture[:, -24:], ls.render(right, cell_size=2))


def test_only_the_cells_and_the_generation_change_in_a_film():
    film = ls.render(growing(), frames=3, pixels=(400, 300), legend=True)
    layout = frames_of(growing(), frames=3, pixels=(400, 300), grid=False)[0].layout
    ((left, top),) = layout.corners
    assert film.shape == (3, 300, 400, 3)
    assert not np.ptp(film[:, top:, left + layout.view.width :], axis=0).any()
    assert np.ptp(film[:, :top], axis=0).any()


@pytest.mark.parametrize("memory", [None, 8000])
def test_a_films_colour_bar_covers_its_last_frame_whether_or_not_the_frames_fit(memory):
    simulation = growing(memory=memory)
    frames = frames_of(simulation, generations=1, frames=4, every=2)
    assert [one.captions.moment for one in frames] == [f"generation {n}" for n in (1, 3, 5, 7)]
    (panels,) = {one.captions.panels for one in frames}
    heat, height = panels[0].legends
    assert (heat.title, height.title) == ("heat", "height")
    assert heat.limits == pytest.approx((0, 0.95e7))
    assert model_of(simulation).generation == 0


def test_a_fixed_layer_is_coloured_once_in_a_film(monkeypatch):
    coloured, raster_of = [], false_colour.raster_of

    def counting(field, scale, area, *rest):
        coloured.append(area and np.shares_memory(field.values, RAMP))
        return raster_of(field, scale, area, *rest)

    monkeypatch.setattr(false_colour, "raster_of", counting)
    frames_of(growing(), frames=5)
    assert (coloured.count(True), coloured.count(False)) == (1, 5)


def test_a_series_is_captioned_with_its_dates_and_units():
    import xarray

    days = np.array(["2024-02-28", "2024-02-29"], "M8[ns]")
    series = xarray.DataArray([RAMP, RAMP], {"time": days}, ("time", "y", "x"), "t", {"units": "K"})
    captions = [one.captions for one in frames_of(series, frames=2)]
    assert [one.moment for one in captions] == ["2024-02-28", "2024-02-29"]
    assert captions[0].panels[0].legends[0].title == "t (K)"


@pytest.mark.parametrize(
    ("rule", "labels"),
    [
        ("Life", []),
        ("Brian's Brain", ["dead", "alive", "dying"]),
        ("WireWorld", ["empty", "electron head", "electron tail", "wire"]),
    ],
)
def test_a_worlds_legend_names_its_states(rule, labels):
    (panel,) = frames_of(ls.parse("3o!", rule=rule))[0].captions.panels
    assert [swatch.label for legend in panel.legends for swatch in legend.swatches] == labels


def test_a_loop_with_trails_counts_from_its_first_generation(tmp_path):
    world = ls.load("blinker")
    film = Film(theme="trails", legend=True)
    request = FilmRequest(film, tmp_path / "a.gif", automaton_of(world).budget)
    captions = [
        (one.captions.name, one.captions.moment) for one in WorldFrames(request, world).frames()
    ]
    assert captions == [("blinker", "generation 0"), ("blinker", "generation 1")]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    size=st.tuples(st.integers(60, 2000), st.integers(60, 2000)),
    cells=st.tuples(st.integers(1, 3000), st.integers(1, 3000)),
    panels=st.integers(1, 5),
    classes=st.integers(1, 20),
)
def test_panels_lie_apart_within_a_picture_of_any_size(size, cells, panels, classes):
    legend = Swatches("cover", (Swatch(0, "forest", (0, 99, 0, 255)),) * classes)
    captions = Captions((PanelCaption("u", (legend,)),) * panels, "Name", "generation 5")
    request = FilmRequest(Film(pixels=size, legend=True), None, Budget.of())
    layout = request.layout_for(captions, lambda: Rect(0, 0, *cells), None)
    rects = [Rect(*corner, layout.view.width, layout.view.height) for corner in layout.corners]
    assert layout.size == size and all(Rect(0, 0, *size).contains(one) for one in rects)
    assert not any(one.overlap(other) for n, one in enumerate(rects) for other in rects[:n])


def test_other_scripts_get_a_font_of_the_system_and_long_text_is_cut_short():
    (own, latin), (other, japanese) = _runs("Life: 生命ゲーム", False)
    assert (latin, japanese) == ("Life: ", "生命ゲーム") and own != other
    lettering = Lettering(20)
    short = lettering.shortened("生命ゲーム" * 50, 100)
    assert short.endswith("…") and 70 < lettering.width_of(short) <= 100


def test_legend_must_be_true_or_false():
    with pytest.raises(ls.OptionError, match="legend must be True or False, not"):
        ls.render(RAMP, legend="no")
