"""Zoomed out, a texel has the mean colour of its cells."""

import numpy as np
import pytest

import lifescope as ls
from lifescope.engine.grid import downsampling
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.world import automaton_of

PALETTE = np.random.default_rng(1).integers(0, 256, (256, 3), np.uint8)


def patchy_states(height, width, states):
    """Return random states that fill the left of the array, and are ever sparser to the right."""
    random = np.random.default_rng(states)
    is_full = random.random((height, width)) < np.linspace(1.1, 0, width) ** 6
    cells = random.integers(1, states, (height, width), np.uint8) * is_full
    cells[0, 0] = cells[-1, -1] = 1
    return cells


def assert_mean_colours(world, view, shift):
    raster = automaton_of(world).raster(view, shift, PALETTE)
    bounds = world.bounds
    cells = world.to_array()
    ys, xs = np.nonzero(cells)
    rows = np.array([(y + bounds.y - raster.y) >> shift for y in range(bounds.height)])[ys]
    columns = np.array([(x + bounds.x - raster.x) >> shift for x in range(bounds.width)])[xs]
    height, width, _ = raster.texels.shape
    held = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
    assert held.any() and (held.all() or not view.contains(bounds))
    sums = np.zeros((height, width, 4))
    weights = np.column_stack([PALETTE[cells[ys, xs]], np.ones(len(ys))])
    np.add.at(sums, (rows[held], columns[held]), weights[held])
    alpha = downsampling.COVERAGE[np.ceil(sums[..., 3:] * (255 / 4**shift)).astype(int)]
    means = sums[..., :3] / np.maximum(sums[..., 3:], 1)
    assert np.array_equal(raster.texels[..., 3:], alpha)
    assert np.abs(raster.texels[..., :3] - means * alpha / 255).max() <= 0.51


@pytest.mark.parametrize(("rule", "states"), [("LifeHistory", 7), ("/2/256", 256)])
@pytest.mark.parametrize(
    ("engine", "edges"),
    [("numpy", "dead"), ("numpy", "open"), ("hashlife", "open"), ("gpu", "dead")],
)
def test_every_universe_gives_the_mean_colours(engine, edges, rule, states):
    world = ls.from_array(patchy_states(141, 203, states), rule=rule, edges=edges, engine=engine)
    for shift in (1, 2, 3, 4, 5, 6, 7, 30, 70):
        for view in (world.bounds, Rect(world.bounds.x + 71, world.bounds.y + 37, 60, 500)):
            assert_mean_colours(world, view, shift)


@pytest.mark.parametrize("shape", [(3, 70_000), (70_000, 3)])
def test_a_thin_board_gives_the_mean_colours(shape):
    world = ls.from_array(patchy_states(*shape, 3), rule="/2/3", engine="numpy")
    for shift in (1, 5):
        assert_mean_colours(world, world.bounds, shift)


def test_a_sample_of_many_cells_keeps_stripes_mixed_and_a_lone_cells_colour(monkeypatch):
    monkeypatch.setattr(downsampling, "_MAX_CELLS", 1000)
    cells = np.zeros((250, 512), np.uint8)
    cells[::2, :256], cells[1::2, :256], cells[249, 500] = 40, 200, 99
    world = automaton_of(ls.from_array(cells, rule="/2/256", engine="numpy"))
    texels = world.raster(world.extent, 6, PALETTE).texels
    assert texels[:3, :4, :3].mean(axis=(0, 1)) == pytest.approx(PALETTE[[40, 200]].mean(0), abs=12)
    assert np.count_nonzero(texels[:, 4:, 3]) == 1
    assert texels[3, 7, :3] == pytest.approx(PALETTE[99] * (downsampling.COVERAGE[1] / 255), abs=1)
