"""The axes of the plots of a model's measures."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from lifescope.viewer.ui import plot_axes
from lifescope.viewer.ui.panels.measures import line_colours
from lifescope.viewer.view.limits import Limits
from lifescope.viewer.view.themes import theme_named


def line(values):
    return SimpleNamespace(xs=np.arange(len(values), dtype=float), ys=np.array(values, float))


def share_of_height(values, **model):
    axis = plot_axes.value_axis([line(values)], 5, **model)
    return np.ptp(values) / (axis.high - axis.low)


def diffused(heat, measure, steps=2000):
    measured = []
    for _ in range(steps):
        heat = 0.6 * heat + 0.1 * sum(np.roll(heat, by, axis) for by in (-1, 1) for axis in (0, 1))
        measured.append(float(measure(heat)))
    return measured


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_rounding_noise_on_a_conserved_total_looks_flat_and_a_slow_leak_does_not(dtype):
    is_float32 = dtype == np.float32
    totals = diffused(np.random.default_rng(1).random((32, 32)).astype(dtype), np.sum)
    assert 0 < share_of_height(totals, is_float32=is_float32) < 0.002
    leak = 1 - np.linspace(0, 1e-3 if is_float32 else 1e-8, len(totals))
    assert share_of_height(totals * leak, is_float32=is_float32) > 0.8
    ripple = 1 + 2e-5 * np.sin(np.arange(len(totals)))
    assert share_of_height(totals * ripple, is_float32=is_float32) > 0.8


@pytest.mark.parametrize("total", [1e-3, -0.05, 1, 30, -700, 1e5, 6e6, 1e12])
def test_a_float32_total_looks_flat_whatever_value_it_is_conserved_at(total):
    heat = np.random.default_rng(1).uniform(-1, 1, (32, 32))
    heat = (heat - heat.mean() + total / heat.size).astype(np.float32)
    model = {"is_float32": True, "cells": Limits(float(heat.min()), float(heat.max()))}
    assert share_of_height(diffused(heat, np.sum, 300), **model, cell_count=heat.size) < 0.01


def test_small_real_changes_in_a_model_of_signed_cells_do_not_look_flat():
    model = {"is_float32": True, "cells": Limits(-1.0, 1.0), "cell_count": 4096}
    walk = np.random.default_rng(1).integers(-1, 2, 300).cumsum()
    for values in np.linspace(2e-4, 1e-4, 300), 1e-3 + 1e-6 * walk, (2000 + walk) / 4096:
        assert share_of_height(values.astype(np.float32), **model) > 0.8


def test_noise_about_zero_looks_flat_but_small_units_and_counts_do_not():
    cells = Limits(-1.0, 1.0)
    assert share_of_height([0, 3e-15, -2e-15], cells=cells) < 0.002
    assert share_of_height([3e-20, 2e-20, 0], cells=cells) > 0.8
    assert share_of_height([4_000_000, 4_000_001], is_float32=True) > 0.8


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        ([0, 65536], "0 20,000 40,000 60,000"),
        ([0, 1], "0 1"),
        ([0.1, 0.35], "0.1 0.2 0.3"),
        ([101325.001, 101325.003], "101,325.001 101,325.002 101,325.003"),
        ([0, 3e-9], "0 1e-09 2e-09 3e-09"),
        ([np.nan, np.inf], "-1 0 1"),
    ],
)
def test_ticks_are_round_numbers(values, labels):
    assert list(plot_axes.value_axis([line(values)], 4).ticks.values()) == labels.split()


@seed(1)
@given(st.lists(st.floats(), min_size=1, max_size=3), st.integers(2, 9), st.booleans())
def test_an_axis_spans_its_values_and_each_label_gives_its_tick(values, most_ticks, is_float32):
    low, high, ticks = plot_axes.value_axis([line(values)], most_ticks, is_float32)
    assert all(low <= value <= high for value in values if abs(value) < plot_axes.LARGEST)
    assert 2 <= len(set(ticks.values())) == len(ticks) <= max(most_ticks, 5)
    for tick, label in ticks.items():
        assert abs(float(label.replace(",", "")) - tick) < (high - low) / 100


def test_a_line_has_its_classs_colour_even_if_another_line_has_no_class():
    green, blue, light = (0, 100, 0, 255), (25, 90, 210, 255), theme_named("light")
    bare, grass, water, moss = colours = line_colours((None, green, blue, green), light)
    assert np.allclose([grass, water], np.divide([green[:3], blue[:3]], 255))
    assert min(np.abs(np.subtract(one, water)).max() for one in (bare, moss)) > 0.2
    assert len(set(colours)) == 4 and len(set(line_colours((None,) * 12, light))) == 12
