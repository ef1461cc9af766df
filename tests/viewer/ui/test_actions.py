"""The manual's table of keys matches the window's actions."""

from helpers.paths import ROOT

from lifescope.viewer.ui import actions


def test_the_manual_lists_every_action():
    manual = (ROOT / "docs" / "usage.md").read_text("utf-8")
    for action in actions.ACTIONS.values():
        assert f"| {', '.join(f'`{key}`' for key in action.keys)} | {action.label}" in manual
