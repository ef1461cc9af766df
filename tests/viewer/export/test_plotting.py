"""`plot`, compared with what matplotlib draws when it is called directly."""

import io
import sys

import gridkit
import numpy as np
import pytest
import xarray
from matplotlib import colors, pyplot
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

import lifescope as ls

VALUES = np.random.default_rng(1).lognormal(size=(6, 8))
CODES = np.random.default_rng(2).choice([0, 3, 4, 90], (6, 8))
GAPS = np.where(CODES, VALUES, np.nan)


def new_axes():
    return FigureCanvasAgg(Figure((2, 1.5), dpi=80)).figure.add_axes((0, 0, 1, 1), frameon=False)


def pixels(axes):
    axes.set_axis_off()
    axes.figure.canvas.draw()
    return np.asarray(axes.figure.canvas.buffer_rgba(), int)[..., :3]


def colour_at(axes, points):
    columns, rows = axes.transData.transform(points).astype(int).T
    return pixels(axes)[::-1][rows, columns]


@pytest.mark.parametrize(
    ("values", "options"),
    [
        (VALUES, {}),
        (GAPS, {"cmap": "terrain", "vmin": 0.5, "vmax": 2, "origin": "lower"}),
        (CODES, {"cmap": "tab10"}),
        (VALUES - 0.3, {"norm": "log"}),
        (VALUES, {"norm": colors.TwoSlopeNorm(1), "cmap": "RdBu"}),
        (VALUES, {"norm": colors.PowerNorm(0.5)}),
        (VALUES, {"norm": colors.BoundaryNorm([0, 0.5, 1, 9], 256)}),
        (np.random.default_rng(3).random((6, 8, 4)), {}),
    ],
)
def test_plot_and_render_have_the_pixels_of_imshow(values, options):
    ours, theirs = ls.plot(values, new_axes(), legend=False, **options), new_axes()
    rendered = ls.render(values, cell_size=20, **options)
    theirs.imshow(values, **options)
    assert np.abs(pixels(ours) - pixels(theirs)).max() <= 2
    assert np.abs(rendered - pixels(theirs))[10::20, 10::20].max() <= 2
    assert (ours.get_xlim(), ours.get_ylim()) == (theirs.get_xlim(), theirs.get_ylim())


def test_classes_over_a_map_have_its_extent_a_colour_bar_and_a_legend():
    terrain = ls.Layer(gridkit.BoundedRectGrid(VALUES, bounds=(20, 10, 100, 70)), name="$ a $")
    labels = {3: "_low", 90: r"$\bad$"}
    fire = ls.Layer(CODES, colors={90: "red", 3: "blue"}, labels=labels, opacity=0.5)
    theirs = new_axes()
    theirs.imshow(VALUES)
    theirs.imshow(np.dstack([CODES == 90, 0 * CODES, CODES == 3, np.isin(CODES, [3, 90]) / 2]))
    ours = ls.plot([terrain, fire], new_axes(), legend=False)
    assert np.abs(pixels(ours) - pixels(theirs)).max() <= 2

    axes = ls.plot([terrain, fire], Figure(layout="constrained").add_subplot())
    assert axes.axis() == (20, 100, 10, 70)
    bar = axes.images[0].colorbar.ax
    assert bar.get_ylabel() == "$ a $" and bar.get_ylim() == (VALUES.min(), VALUES.max())
    assert {text.get_text() for text in axes.get_legend().get_texts()} == set(labels.values())
    axes.figure.savefig(io.BytesIO(), format="svg")


@pytest.mark.parametrize("shape", ["pointy", "flat"])
def test_hexagons_are_those_of_gridkit(shape):
    grid = gridkit.BoundedHexGrid(VALUES, shape=shape)
    (hexagons,) = ls.plot(grid, new_axes(), legend=False).collections
    corners = np.array([path.vertices[:6] for path in hexagons.get_paths()])
    cells = grid.cell_at_point(corners.mean(axis=1))
    assert np.array_equal(hexagons.get_array(), grid.value(cells))
    gaps = np.linalg.norm(corners[:, :, None] - grid.cell_corners(cells)[:, None], axis=3)
    assert gaps.min(axis=1).max() < 1e-9


def test_uneven_coordinates_are_drawn_as_xarray_draws_them():
    data = xarray.DataArray(VALUES, {"depth": [0, 1, 2, 4, 8, 16], "km": np.arange(8) * 5})
    theirs = data.plot(ax=new_axes(), add_colorbar=False).axes
    assert np.abs(pixels(ls.plot(data, new_axes(), legend=False)) - pixels(theirs)).max() <= 1


def test_panels_take_or_make_axes():
    view = {"u": ls.Layer(0), "v": ls.Layer(1)}
    simulation = ls.Simulation((VALUES, CODES), lambda state: state[::-1], view).step()
    made = ls.plot(simulation)
    pyplot.close(made[0].figure)
    assert [axes.get_title() for axes in made] == ["u", "v"]
    assert np.array_equal(made[0].images[0].get_array(), CODES)
    given = Figure().subplots(2, 1, squeeze=False)
    assert ls.plot(simulation, given) is given
    with pytest.raises(ls.OptionError, match="2 panels to draw, but ax has 1"):
        ls.plot(simulation, given[0, 0])


@pytest.mark.parametrize("rule", ["Life", "B2/S34H"])
def test_a_worlds_cells_lie_at_their_coordinates(rule):
    world = ls.parse("x = 0, y = 0\nbo$2bo$3o!", rule=rule)
    y, x = np.mgrid[-2:3, -2:3].reshape(2, -1) + np.array(world.bounds[1::-1])[:, None] + 1
    points = np.column_stack([x - y / 2, y * 0.75**0.5] if rule.endswith("H") else [x, y])
    is_black = colour_at(ls.plot(world, new_axes()), points)[:, 0] == 0
    assert is_black.tolist() == [bool(world[row, column]) for row, column in zip(y, x, strict=True)]


@pytest.mark.parametrize("rule", ["Life", "B2/S34H", "WireWorld"])
def test_a_huge_world_is_a_small_image_in_which_lone_cells_show(rule):
    world = ls.parse("o!", rule=rule)
    world[10**9, 10**9] = 1
    (image,) = ls.plot(world, new_axes()).images
    assert max(image.get_array().shape) <= 1025
    assert (image.get_array().min(axis=2) < 255).sum() == 2


def test_a_world_too_far_out_for_floats_is_counted_from_its_corner():
    world = ls.parse("!")
    world[0, 10**17] = 1
    axes = ls.plot(world, new_axes())
    assert axes.get_xlim() == (-0.5, 4.5) and axes.get_xlabel() == f"x − {10**17 - 2:,}"


def test_the_extra_is_named_if_matplotlib_is_missing(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ls.OptionError, match=r"pip install \"\.\[plot\]\""):
        ls.plot(VALUES)


@pytest.mark.parametrize(
    ("shape", "count", "layout"),
    [((10, 40), 2, (2, 1)), ((9, 9), 2, (1, 2)), ((40, 10), 4, (1, 4))],
)
def test_wide_panels_are_stacked_and_others_stand_side_by_side(shape, count, layout):
    axes = ls.plot({str(number): ls.Layer(np.ones(shape)) for number in range(count)})[0]
    pyplot.close(axes.figure)
    assert axes.get_subplotspec().get_topmost_subplotspec().get_geometry()[:2] == layout


@pytest.mark.parametrize("name", ["a.pdf", "a.SVG"])
def test_render_points_to_plot_for_a_vector_format(name, tmp_path):
    with pytest.raises(ls.FileError, match=r"ls\.plot"):
        ls.render(VALUES, tmp_path / name)
