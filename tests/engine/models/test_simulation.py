"""Users' own models, with no window: stepping, resetting and drawing them."""

import sys
import threading
from dataclasses import dataclass, field

import matplotlib
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from gridkit import BoundedHexGrid, BoundedRectGrid
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import lifescope as ls
from lifescope.engine.models.field import Field
from lifescope.viewer.view import false_colour
from lifescope.viewer.view.colours import Colours
from lifescope.viewer.view.limits import Limits

RAMP = np.arange(12.0).reshape(3, 4)
WHITE = [255, 255, 255]


def add_one(array):
    array += 1


def as_matplotlib_would(values, name="viridis", **limits):
    shares = matplotlib.colors.Normalize(**limits)(values)
    return np.round(255 * matplotlib.colormaps[name](shares)[..., :3])


def assert_close(picture, expected):
    assert picture.shape == np.shape(expected)
    assert np.abs(picture.astype(int) - expected).max() <= 2


def test_a_step_returns_the_next_state_or_works_in_place():
    for step in (add_one, lambda array: array + 1):
        simulation = ls.Simulation(np.zeros((2, 2)), step).step(3)
        assert (simulation.generation, simulation.state.sum()) == (3, 12)
        for _ in range(2):
            assert (simulation.reset().generation, simulation.state.sum()) == (0, 0)
            assert simulation.step(2).state.sum() == 8


def test_parameters_are_passed_by_name_and_can_be_changed():
    parameters = {"by": (0, 9, 2), "times": (0.0, 2.0, 1)}
    simulation = ls.Simulation(0, lambda n, times, by: (n + by) * times, parameters=parameters)
    assert simulation.step().state == 2
    simulation.parameters["times"] = 0.5
    assert simulation.step().state == 2 and simulation.reset().parameters == {"by": 2, "times": 0.5}


@dataclass
class Herd:
    grass: np.ndarray = field(default_factory=lambda: np.zeros((4, 4)))
    animals: list = field(default_factory=list)

    def step(self):
        self.grass += 1
        self.animals.append(self)


def test_reset_reaches_a_step_that_ignores_its_argument():
    array, herd, pair = np.zeros((2, 2)), Herd(), {"u": np.zeros((4, 4))}
    herd.step()
    inner, grid = pair["u"][1:-1], BoundedRectGrid(np.zeros((2, 2)), crs=4326)
    cells = grid.data
    for state, step, total in [
        (array, lambda _: add_one(array), lambda: array.sum()),
        (herd, lambda _: herd.step(), lambda: herd.grass.sum() + len(herd.animals)),
        (pair, lambda _: add_one(inner), lambda: pair["u"].sum()),
        ((grid, 1), lambda _: add_one(cells), lambda: grid.data.sum()),
    ]:
        first, simulation = total(), ls.Simulation(state, step)
        simulation.step(2)
        later = total()
        simulation.reset()
        assert total() == first != later
        simulation.step(2)
        assert total() == later
    assert all(animal is herd for animal in herd.animals)


class Slotted:
    __slots__ = ("cells",)

    def step(self):
        self.cells = np.roll(self.cells, 1, 0)


def styles():
    """The same model as people write it: its state, its step, and its cells by their own name."""
    scope = {"np": np, "grid": RAMP.copy()}
    exec("def update(frame):\n global grid\n grid = np.roll(grid, 1, 0)", scope)
    yield scope["grid"], scope["update"], lambda: scope["grid"]

    def rebind(_):
        nonlocal cells
        cells = np.roll(cells, 1, 0)
        return cells

    cells = RAMP.copy()
    yield cells, rebind, lambda: cells

    def through_a_view(state):
        state[1][:] = np.roll(state[1], 1, 0)
        return list(state)

    padded = np.pad(RAMP, 1)
    yield [padded, padded[1:-1, 1:-1]], through_a_view, lambda: padded[1:-1, 1:-1]

    def in_the_table(_):
        table.iloc[:, :] = np.roll(table, 1, 0)

    table = pd.DataFrame(RAMP.copy())
    yield table, in_the_table, table.to_numpy
    slotted = Slotted()
    slotted.cells = RAMP.copy()
    yield slotted, lambda _: slotted.step(), lambda: slotted.cells


def test_every_style_is_reset_and_is_left_as_it_was_by_render():
    for state, step, cells in styles():
        simulation = ls.Simulation(state, step, lambda _, cells=cells: cells()).step(2)
        assert np.array_equal(cells(), np.roll(RAMP, 2, 0))
        simulation.reset().step()
        assert np.array_equal(cells(), np.roll(RAMP, 1, 0))
        ls.render(simulation, frames=2)
        assert np.array_equal(cells(), np.roll(RAMP, 1, 0))
        simulation.step()
        assert np.array_equal(cells(), np.roll(RAMP, 2, 0))


def test_reset_leaves_alone_a_state_that_was_returned():
    simulation = ls.Simulation(np.zeros((2, 2)), lambda array: array + 1)
    kept = simulation.step(3).state
    simulation.reset()
    assert kept.sum() == 12


def test_a_state_that_cannot_be_copied_runs_but_is_not_reset():
    simulation = ls.Simulation([threading.Lock(), 0], lambda state: [state[0], state[1] + 1])
    assert simulation.step(2).state[1] == 2
    with pytest.raises(ls.OptionError, match="cannot be copied"):
        simulation.reset()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: ls.Simulation(RAMP, 3), "step must be a function"),
        (lambda: ls.Simulation(RAMP, abs, parameters={"a": (0, 1)}), "low, high, start"),
        (lambda: ls.Simulation(RAMP, abs, parameters={"a": (0, 1, 2)}), "not between"),
        (lambda: ls.Simulation(RAMP, abs, measures=[sum]), "must be a dict"),
        (lambda: ls.Simulation(RAMP, lambda a: a[1:]).step(), r"from \(3, 4\) to \(2, 4\)"),
        (lambda: ls.Simulation(RAMP, lambda a: [a]).step(), "return the next array"),
        (lambda: ls.show(ls.Simulation(Herd(), Herd.step)), "use Simulation with a view="),
        (lambda: ls.show(ls.Simulation(RAMP, abs, measures={"all": abs})), "one number"),
        (lambda: ls.show(RAMP, add_one), "pass the function as step="),
        (lambda: ls.Simulation(RAMP, lambda a, t: a, parameters={"T": (0, 1, 1)}), "T=….*'t'"),
        (lambda: ls.Simulation(RAMP, lambda a, b: a), r"called as step\(state\)"),
        (lambda: ls.show(RAMP * 1j), "complex"),
        (lambda: ls.show(np.ones(5)), r"shape is \(5,\)"),
        (lambda: ls.show(np.ones((2, 2, 2, 2))), "time, row, column"),
        (lambda: ls.show([[1, 2], [3]]), "numpy cannot read"),
        (lambda: ls.show(None), "is not a world"),
        (lambda: ls.show([]), "empty"),
        (lambda: ls.show(RAMP, on_step=abs), "pass the function as step="),
        (lambda: ls.show(ls.load("glider"), step=abs), "its own way"),
        (lambda: ls.show(RAMP, block=False), "IPython"),
        (lambda: ls.render(RAMP, follow=True), "no pattern to follow"),
    ],
)
def test_mistakes_are_named_before_any_window_opens(call, cause):
    with pytest.raises(ls.OptionError, match=cause):
        call()


class Tensor:
    """As torch's is while it keeps gradients."""

    shape = 3, 4

    def __array__(self, *_, **__):
        raise RuntimeError("Can't call numpy() on Tensor that requires grad")

    def detach(self):
        return self

    def cpu(self):
        return RAMP


def test_whatever_converts_is_drawn_as_matplotlib_colours_it():
    things = [RAMP.astype(kind) for kind in ("f2", "f4", ">f8", "u1", "i1", "i8", "u8")]
    things += [np.asfortranarray(RAMP), RAMP.tolist(), RAMP[None], RAMP[..., None], Tensor()]
    things += [xr.DataArray(RAMP), pd.DataFrame(RAMP).convert_dtypes(), BoundedRectGrid(RAMP)]
    for thing in things:
        film = True if np.shape(thing) == (1, 3, 4) else None
        assert_close(ls.render(thing, cell_size=1, film=film), as_matplotlib_would(RAMP))
    limits = {"vmin": 2, "vmax": 7}
    picture = ls.render(RAMP, cell_size=3, cmap="magma", **limits)
    assert_close(picture, as_matplotlib_would(RAMP, "magma", **limits).repeat(3, 0).repeat(3, 1))
    part = ls.render(RAMP, cell_size=1, region=(1, 2, 3, 1))
    assert_close(part, as_matplotlib_would(RAMP)[2:, 1:])


@pytest.mark.parametrize(("name", "classes"), [("tab10", 10), ("tab20", 20), ("Set1", 9)])
def test_each_class_has_its_own_colour(name, classes, monkeypatch):
    values, limits = np.arange(classes)[None], {"vmin": 0, "vmax": classes}
    expected = as_matplotlib_would(values, name, **limits)
    assert_close(ls.render(values, cmap=name, cell_size=1, **limits), expected)
    monkeypatch.delitem(sys.modules, "matplotlib")
    assert_close(ls.render(values, cmap=name, cell_size=1, **limits), expected)
    colours = np.random.default_rng(1).integers(2, 256, size=(10 * classes, 3))
    assert_close(ls.render(np.arange(len(colours))[None], colors=colours, cell_size=1), [colours])


def test_bools_states_and_colours_of_their_own():
    assert ls.render([[True, False]], cell_size=1).tolist() == [[[0, 0, 0], WHITE]]
    states = ls.render([[0, 1]], cell_size=1, colors=["red", "lime", "blue"])
    assert states.tolist() == [[[255, 0, 0], [0, 255, 0]]]
    rgb = np.random.default_rng(1).integers(256, size=(5, 6, 3), dtype=np.uint8)
    for picture in (rgb, rgb / 255, rgb.astype(int)):
        assert_close(ls.render(picture, cell_size=1), rgb)
    assert ls.render(np.zeros((1, 1, 4)), cell_size=1).tolist() == [[WHITE]]
    assert ls.render(rgb, cell_size=1, film=True, frames=5).shape == (5, 6, 3, 3)


@pytest.mark.filterwarnings("error:::lifescope")
def test_missing_cells_are_background_and_do_not_count_for_the_limits():
    values, hole = RAMP.copy(), RAMP == 5
    expected = np.where(hole[..., None], 255, as_matplotlib_would(RAMP))
    for thing in (
        np.where(hole, np.nan, values),
        np.ma.array(np.where(hole, 999, values), mask=hole),
        BoundedRectGrid(np.where(hole, -9999, values).astype(int), nodata_value=-9999),
    ):
        assert_close(ls.render(thing, cell_size=1), expected)
    assert ls.render(np.full((1, 1), np.nan), cell_size=1).tolist() == [[WHITE]]
    extremes = [[-np.inf, -1.7e308, 1.7e308, np.inf]]
    assert_close(ls.render(extremes, cell_size=1), as_matplotlib_would([[0, 0, 1, 1]]))


@pytest.mark.parametrize("shape", ["flat", "pointy"])
def test_hexagons_lie_where_those_of_a_world_do(shape):
    cells = np.random.default_rng(1).integers(2, size=(6, 7))
    grid = BoundedHexGrid(cells, shape=shape)
    options = {"cell_size": 12, "colors": ["red", "blue"], "grid": False}
    world = ls.from_grid(grid, rule="B2/S34")
    assert_close(ls.render(grid, **options), ls.render(world, **options))


def test_a_step_that_lacks_its_return_is_pointed_out_once(caplog):
    def forgetful(array):
        array = array + 1

    ls.Simulation(RAMP.copy(), add_one).step(3)
    ls.Simulation(0 * RAMP, forgetful).step(3)
    assert not caplog.messages
    ls.Simulation(RAMP, forgetful).step(3)
    (notice,) = caplog.messages
    assert "lack a return" in notice


@pytest.mark.parametrize("thing", [ls.load("glider"), ls.Simulation(RAMP, abs)], ids=repr)
def test_a_misspelt_attribute_cannot_be_set(thing):
    with pytest.raises(AttributeError):
        thing.edges = "dead"


def test_a_film_too_large_to_hold_says_when_its_colours_shift(caplog):
    simulation = ls.Simulation(np.zeros((200, 200)), add_one, memory="4MB")
    frames = ls.render(simulation, frames=5, pixels=(20, 20))
    assert_close(frames[:, 9, 9], as_matplotlib_would(np.array([0, 1, 2, 2, 2])))
    (notice,) = caplog.messages
    assert "frame 3" in notice and "vmin and vmax" in notice


def test_a_recording_has_the_limits_of_every_frame():
    film = np.ones((100, 2, 2))
    film[50] = 2
    frames = ls.render(film, frames=100, cell_size=1, vmin=0)
    assert_close(frames, as_matplotlib_would(film, vmin=0))


def test_a_film_has_one_scale_and_leaves_the_state_as_it_was(tmp_path):
    for step in (add_one, lambda array: array + 1):
        array = RAMP.copy()
        frames = ls.render(array, step=step, generations=1, frames=3, every=2, cell_size=1)
        assert_close(frames, as_matplotlib_would(np.array([RAMP + n for n in (1, 3, 5)]), vmin=0))
        assert np.array_equal(array, RAMP)
    ls.render(np.random.default_rng(1).random((7, 5, 5)), tmp_path / "film.gif")
    assert Image.open(tmp_path / "film.gif").n_frames == 7


@given(st.integers(1, 70), st.integers(1, 70), st.integers(0, 5), st.integers(-40, 10))
def test_from_afar_a_texel_is_the_mean_of_its_cells(height, width, shift, corner):
    values = np.random.default_rng(height).random((height, width))
    values[values < 0.1] = np.nan
    field, side = Field.of(values), 1 << shift
    board, scale = field.topology.rect, false_colour.ColourScale(Colours(), Limits(0, 1))
    area = false_colour.area_for(board, ls.Rect(corner, corner, 45, 45), shift)
    raster = false_colour.raster_of(field, scale, area, shift)
    colours = np.dstack([as_matplotlib_would(values, vmin=0, vmax=1), 255 * np.ones_like(values)])
    colours[np.isnan(values)] = 0
    for row, column in np.ndindex(raster.texels.shape[:2]):
        top, left = raster.y - board.y + row * side, raster.x - board.x + column * side
        mean = colours[top : top + side, left : left + side].mean(axis=(0, 1))
        assert_close(raster.texels[row, column], mean)
