"""Layers are coloured and composited as matplotlib does it, and their legends are true."""

import pickle
import subprocess
import sys
from enum import Enum

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib import colors as mpl
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

import lifescope as ls
from lifescope.engine.subjects import subject_of
from lifescope.viewer.view import legends
from lifescope.viewer.view.colours import Colours
from lifescope.viewer.view.compositor import Compositor
from lifescope.viewer.view.false_colour import ColourScale
from lifescope.viewer.view.limits import Limits
from lifescope.viewer.view.themes import THEMES

_chance = np.random.default_rng(1)
SIGNED = _chance.normal(1, 3, (12, 16))
SIGNED[0, :2] = np.nan, 0
CODES = _chance.integers(4, size=SIGNED.shape)
PHOTO = _chance.integers(256, size=(*SIGNED.shape, 4), dtype=np.uint8)
CLASSES = {1: "red", 3: (0, 0.4, 1, 0.5)}
NORMS = {
    "even": lambda: mpl.Normalize(-2, 5),
    "log": lambda: "log",
    "log with a limit": lambda: mpl.LogNorm(vmin=0.5),
    "symmetric log": lambda: mpl.SymLogNorm(0.1),
    "power": lambda: mpl.PowerNorm(0.5, vmin=0),
    "two slopes": lambda: mpl.TwoSlopeNorm(0),
    "centred": lambda: mpl.CenteredNorm(),
    "asinh": lambda: mpl.AsinhNorm(),
    "boundaries": lambda: mpl.BoundaryNorm([-3, 0, 0.5, 1, 6], 256),
    "functions": lambda: mpl.FuncNorm((lambda x: np.cbrt(x), lambda x: x**3)),
}


def in_matplotlib(*images):
    """Return the pixels of `imshow(array, **options)` for each pair in turn, a pixel to a cell."""
    height, width = images[0][0].shape[:2]
    canvas = FigureCanvasAgg(Figure((width, height), dpi=1, facecolor="white"))
    axes = canvas.figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    for array, options in images:
        axes.imshow(array, interpolation="nearest", **options)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())[..., :3].astype(int)


def drawn(thing, **options):
    model, colours = subject_of(thing, None, None), Colours.of(**options)
    fields = model.fields()
    return Compositor(model, colours).draw(fields, colours, THEMES[0], fields[0].board, 0)


def on_white(drawable):
    texels = drawable.raster.texels.astype(int)
    return texels[..., :3] + 255 - texels[..., 3:]


def assert_close(picture, expected, most=1):
    assert picture.shape == expected.shape and np.abs(picture - expected).max() <= most


def as_classes(codes):
    listed = mpl.ListedColormap([CLASSES.get(code, "none") for code in range(4)])
    return codes, {"cmap": listed, "vmin": -0.5, "vmax": 3.5}


@pytest.mark.parametrize("opacity", [1, 0.4])
@pytest.mark.parametrize("norm", NORMS.values(), ids=NORMS)
def test_a_norm_gives_matplotlibs_pixels(norm, opacity):
    ours = drawn(ls.Layer(SIGNED, cmap="magma", norm=norm(), opacity=opacity))
    expected = in_matplotlib((SIGNED, {"cmap": "magma", "norm": norm(), "alpha": opacity}))
    assert_close(on_white(ours), expected, 2)


@pytest.mark.parametrize("norm", NORMS.values(), ids=NORMS)
def test_a_colour_bar_has_each_numbers_colour_at_that_numbers_position(norm):
    given = norm()
    before, picture = getattr(given, "vmax", None), drawn(SIGNED, norm=given)
    bar = pickle.loads(pickle.dumps(picture.layers[0].legend))
    assert getattr(given, "vmax", None) == before and pickle.dumps(Colours.of(norm=given))
    assert [bar.number_at(0), bar.number_at(1)] == pytest.approx(bar.limits)
    inside = (SIGNED > bar.limits.low) & (SIGNED < bar.limits.high)  # noqa: SIM300
    bands = [int(bar.position_of(number) * len(bar.colours)) for number in SIGNED[inside]]
    assert_close(np.array(bar.colours)[bands], picture.raster.texels[inside].astype(int), 4)
    positions = [bar.position_of(float(tick.text)) for tick in bar.ticks]
    assert len(positions) >= 3 and positions == pytest.approx([one.position for one in bar.ticks])


def test_a_rendered_stack_gives_matplotlibs_pixels():
    stack = [
        ls.Layer(SIGNED, cmap="terrain", vmin=-2),
        ls.Layer(PHOTO, opacity=0.3),
        ls.Layer(CODES, colors=CLASSES),
        ls.Layer(SIGNED[::-1], cmap="Blues", norm="log", opacity=0.5),
    ]
    images = [
        (SIGNED, {"cmap": "terrain", "vmin": -2}),
        (PHOTO, {"alpha": 0.3}),
        as_classes(CODES),
        (SIGNED[::-1], {"cmap": "Blues", "norm": "log", "alpha": 0.5}),
    ]
    expected = in_matplotlib(*((array, options | {"origin": "lower"}) for array, options in images))
    # Both programs round to bytes after each layer.
    assert_close(ls.render(stack, cell_size=1, origin="lower").astype(int), expected, 3)


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i8", "u8", "f2", "f4", "f8"])
def test_classes_give_matplotlibs_pixels_in_any_dtype(dtype):
    assert_close(
        on_white(drawn(CODES.astype(dtype), colors=CLASSES)), in_matplotlib(as_classes(CODES))
    )


_NUMBERS = st.integers(-3, 3) | st.sampled_from([0.1, 0.5, -9999, 2**20])


@settings(derandomize=True, max_examples=60)
@given(st.sets(_NUMBERS, min_size=1), st.lists(_NUMBERS, min_size=1), st.sampled_from("ifd"))
def test_a_cell_is_coloured_only_if_its_value_is_exactly_a_listed_code(codes, values, dtype):
    classes = {code: (number, 2, 3) for number, code in enumerate(codes)}
    values = [int(one) for one in values] if dtype == "i" else values
    texels = drawn(np.array([values], dtype), colors=classes).raster.texels[0]
    assert texels.tolist() == [
        [*classes[one], 255] if one in classes else [0] * 4 for one in values
    ]


RED, BLUE, BLACK, WHITE = (255, 0, 0, 255), (0, 0, 255, 255), (0, 0, 0, 255), (255,) * 4


@pytest.mark.parametrize(
    ("options", "swatches"),
    [
        (
            {"colors": {2: "r", 0: "none", 1: "b"}, "labels": {2: "a"}},
            [(2, "a", RED), (1, "1", BLUE)],
        ),
        ({"colors": ["r", "b"], "labels": ["a", "b"]}, [(0, "a", RED), (1, "b", BLUE)]),
        ({"colors": ["r", "b"], "labels": {1: "b", -1: "a"}}, [(-1, "a", RED), (1, "b", BLUE)]),
        ({"cmap": "gray", "labels": {1: "a", 5: "b"}}, [(1, "a", BLACK), (5, "b", WHITE)]),
        ({"colors": {Enum("Cover", "tree").tree: "r"}}, [(1, "tree", RED)]),
        ({"labels": {3: "a"}}, [(3, "a", (31, 119, 180, 255))]),
    ],
)
def test_classes_have_named_swatches_whether_the_layer_or_show_gives_them(options, swatches):
    for picture in (drawn(CODES, **options), drawn(ls.Layer(CODES, **options))):
        assert list(picture.layers[0].legend.swatches) == swatches


def test_the_colours_given_to_show_fill_in_only_what_a_layer_leaves_out():
    layers = [
        ls.Layer(SIGNED, cmap="gray", vmax=1),
        ls.Layer(SIGNED),
        ls.Layer(CODES, colors=CLASSES),
    ]
    own, bare, classes = (one.legend for one in drawn(layers, cmap="bwr", vmin=0, vmax=2).layers)
    assert (own.limits, own.colours[0]) == ((0, 1), BLACK)
    assert (bare.limits, bare.colours[0]) == ((0, 2), BLUE) and len(classes.swatches) == 2


def test_bools_have_two_swatches():
    legend = drawn(CODES > 1, cmap="gray").layers[0].legend
    assert legend.swatches == ((False, "False", BLACK), (True, "True", WHITE))


def test_false_is_transparent_in_an_upper_layer_of_bools():
    mask = CODES == 1
    below, both = drawn(SIGNED), drawn([ls.Layer(SIGNED), ls.Layer(mask)])
    assert np.array_equal((below.raster.texels != both.raster.texels).any(axis=2), mask)


@pytest.mark.parametrize(
    ("limits", "norm", "texts"),
    [
        ((0.0, 1.0), None, "0 0.2 0.4 0.6 0.8 1"),
        ((0, 2), None, "0 1 2"),
        ((-0.3, 0.3), None, "-0.3 -0.2 -0.1 0 0.1 0.2 0.3"),
        (
            (101325.0, 101325.004),
            None,
            "101325 + 0 0.0005 0.001 0.0015 0.002 0.0025 0.003 0.0035 0.004",
        ),
        ((2**62, 2**62 + 3), None, "4.61168601842739e+18 + 4 5 6 7"),
        ((-1.7e308, 1.7e308), None, "-1.5e308 -1e308 -5e307 0 5e307 1e308 1.5e308"),
        ((0.001, 20.0), "log", "0.001 0.01 0.1 1 10"),
        ((1e-22, 3.0), "log", "1e-20 1e-15 1e-10 1e-5 1"),
        ((2.0, 60.0), "log", "2 5 10 20 50"),
        ((2.0, 4.0), "log", "2 2.5 3 3.5 4"),
        ((0.0, 9.0), mpl.BoundaryNorm([0, 1, 2.5, 9], 256), "0 1 2.5 9"),
        ((-2.0, 2.0), mpl.CenteredNorm(), "-2 -1.5 -1 -0.5 0 0.5 1 1.5 2"),
        ((0.0, 100.0), mpl.TwoSlopeNorm(13), "0 5 10 13 50 80 100"),
        ((0.0, 1.0), mpl.NoNorm(), "0 0.2 0.4 0.6 0.8 1"),
    ],
)
def test_ticks_are_round_and_suit_the_scale(limits, norm, texts):
    scale = ColourScale(Colours.of(norm=norm), Limits(*limits))
    bar = legends.legend_of("", scale, scale.limits.is_whole, False)
    assert " ".join([bar.offset, *(tick.text for tick in bar.ticks)]).strip() == texts


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"norm": "sqrt"}, 'norm must be "log"'),
        ({"norm": "log", "vmin": 0}, "above 0"),
        ({"norm": mpl.LogNorm(1, 2), "vmin": 1}, "only once"),
        ({"norm": "log", "colors": CLASSES}, "leave out norm"),
        ({"norm": mpl.FuncNorm((np.log, np.exp))}, "give it a vmin and a vmax"),
        ({"colors": {"tree": "green"}}, "keys of colors must be numbers"),
        ({"colors": {}}, "empty"),
        ({"labels": "tree"}, "dict of names"),
        ({"origin": "bottom"}, '"upper" or "lower"'),
    ],
)
def test_bad_colouring_is_refused(options, words):
    with pytest.raises(ls.OptionError, match=words):
        drawn(SIGNED, **options)


def test_a_world_takes_a_dict_of_colours_but_no_lower_origin():
    world, options = ls.from_array([[0, 1, 2]], rule="/2/3"), {"cell_size": 1, "grid": False}
    picture = ls.render(world, colors={2: "blue"}, region=tuple(world.bounds), **options)
    assert picture.tolist() == [[[255, 255, 255], [0, 0, 255]]]
    with pytest.raises(ls.OptionError, match="for arrays and simulations"):
        ls.render(world, origin="lower")


def test_a_log_scale_needs_no_matplotlib():
    script = """
import sys
from lifescope.viewer.view import colours, false_colour, legends, limits
scale = false_colour.ColourScale(colours.Colours.of(norm="log"), limits.Limits(1, 100))
assert legends.legend_of("", scale, False, False).ticks and "matplotlib" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("labels", [None, ["bare", "grass", "tree", "fire"]])
@pytest.mark.parametrize("argument", ["cmap", "colors"])
def test_a_boundary_norm_with_one_whole_number_in_each_band_makes_classes(argument, labels):
    names, norm = ["black", "blue", "white", "red"], mpl.BoundaryNorm(np.arange(5) - 0.5, 4)
    cmap = mpl.ListedColormap(names)
    palette = {argument: cmap if argument == "cmap" else names}
    ours = drawn(ls.Layer(CODES * 1.0, norm=norm, labels=labels, **palette))
    assert_close(on_white(ours), in_matplotlib((CODES, {"cmap": cmap, "norm": norm})), 0)
    codes, texts, colours = zip(*ours.layers[0].legend.swatches, strict=True)
    assert (codes, texts) == ((0, 1, 2, 3), tuple(labels or "0123"))
    assert colours[:3] == (BLACK, BLUE, WHITE)


@pytest.mark.parametrize(("values", "start"), [(SIGNED, -0.5), (CODES * 1.0, 0)])
def test_bands_of_a_quantity_keep_their_colour_bar(values, start):
    norm = mpl.BoundaryNorm(np.arange(5) + start, 256)
    assert isinstance(drawn(values, norm=norm).layers[0].legend, legends.ColourBar)


def test_a_named_layer_of_bools_has_one_swatch_unless_both_values_are_listed():
    def legend(**options):
        return drawn(ls.Layer(CODES > 1, name="wall", **options)).layers[0].legend

    for options in {"cmap": "gray"}, {"colors": {True: "white"}}:
        assert legend(**options) == legends.Swatches("", ((True, "wall", WHITE),))
    assert len(legend(colors={False: "red", True: "blue"}).swatches) == 2


def test_a_panels_title_stands_for_the_key_of_its_only_layer():
    view = {"Homes": ls.Layer("a"), "Named": ls.Layer("a", name="b")}
    view["Stack"] = ["a", ls.Layer(SIGNED, name="c")]
    layers = drawn(ls.Simulation({"a": CODES}, dict, view)).layers
    assert [one.legend.title for one in layers] == ["Homes", "b", "a", "c"]
