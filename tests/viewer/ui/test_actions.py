"""The tables of actions and side panels, and the manual's table of keys."""

import numpy as np
import pytest
from helpers.paths import ROOT

import lifescope as ls
from lifescope.viewer.ui import actions
from lifescope.viewer.ui.panels import side
from lifescope.viewer.ui.side_panels import SIDE_PANELS


def test_the_manual_lists_every_action():
    manual = (ROOT / "docs" / "usage.md").read_text("utf-8")
    for action in actions.ACTIONS.values():
        assert f"| {', '.join(f'`{key}`' for key in action.keys)} | {action.label}" in manual


def test_no_two_actions_share_a_label_or_a_key():
    listed = [action for groups in actions.MENUS.values() for group in groups for action in group]
    keys = [key for action in listed for key in action.keys]
    assert len(listed) == len(actions.ACTIONS) and len(keys) == len(set(keys))


def test_every_key_is_safe_on_a_simulation(drive):
    for action in actions.ACTIONS.values():
        driver = drive(ls.Simulation(np.eye(9), abs))
        driver.press(action.keys[0])
        assert "internal" not in driver.workspace.notices.failure, action.label
        driver.close()


def test_a_key_that_needs_a_world_says_so_on_a_simulation(drive):
    driver = drive(ls.Simulation(np.eye(9), abs))
    driver.press("F7")
    assert driver.workspace.panel == ""
    assert driver.workspace.notices.remark == (
        '"Take a census" works only on a world, and this tab shows an array'
    )


@pytest.mark.parametrize("panel", SIDE_PANELS, ids=lambda panel: panel.name)
def test_a_side_panel_opens_with_its_key_and_has_code_to_draw_it(drive, panel):
    driver = drive(ls.load("block"))
    driver.press(panel.key)
    assert driver.workspace.panel == panel.name
    assert callable(side.load_contents(panel))
