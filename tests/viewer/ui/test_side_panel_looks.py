"""How the side panels look, and how they fit into a small window."""

import numpy as np
from helpers.offscreen_window import OffscreenWindow

import lifescope as ls
from lifescope.viewer.ui.panels import side
from lifescope.viewer.ui.side_panels import SIDE_PANELS


def test_every_panel_draws_in_the_smallest_window_beside_a_world_or_a_model():
    drawn = set()
    for shown in ls.load("block"), ls.Simulation(np.eye(9), lambda cells: cells):
        with OffscreenWindow(shown, (450, 300)) as window:
            for panel in SIDE_PANELS:
                window.press(panel.key)
                drawn.add(window.workspace.panel)
                assert not window.workspace.notices.failure, panel.name
    assert drawn >= {panel.name for panel in SIDE_PANELS}


def test_the_library_leaves_most_of_the_window_to_the_cells():
    assert side.width("Library", 1280) < 0.27 * 1280


def test_an_unticked_box_and_a_field_are_white_inside():
    def step(array, rng, wraps):
        return array

    simulation = ls.Simulation(np.eye(9), step, parameters={"wraps": False}, seed=1)
    with OffscreenWindow(simulation, (450, 400)) as window:
        top, left, height = window.app._panels.view_area()
        is_white = window.picture()[top : top + height, left:].min(axis=2) == 255
    assert is_white[:, :40].sum() > 200 and is_white[:, 120:].sum() > 1500


def test_a_panel_scrolls_in_a_short_window_and_its_field_keeps_the_focus():
    with OffscreenWindow(ls.load("block"), (450, 500)) as window:
        window.press("Ctrl+U")
        window.canvas.set_logical_size(450, 300)
        top, left, _ = window.app._panels.view_area()
        window.point(left + 100, top + 20)
        heading = np.s_[top + 15 : top + 35, left + 5 : left + 80]
        before = window.picture()[heading]
        assert window.app._panels.is_typing
        wheel = {"event_type": "wheel", "x": left + 100, "y": top + 20, "dx": 0, "dy": 300}
        window.app._on_event(wheel)
        assert (window.picture(3)[heading] != before).any()
