"""The Welcome panel: when it appears, what it opens, and how it is dismissed."""

import zipfile
from types import SimpleNamespace

import numpy as np
import pytest
from helpers.desktop import eventually
from helpers.offscreen_window import OffscreenWindow

import lifescope as ls
from lifescope.cli.view import view
from lifescope.viewer.hosts import launch
from lifescope.viewer.workspace.settings import Settings
from lifescope.viewer.workspace.welcome import EXAMPLES


def delivered(workspace, look):
    """Deliver the background tasks' results until `look` returns something true."""
    return eventually(lambda: workspace.deliver_results() or look())


@pytest.fixture
def panel_after(drive, monkeypatch):
    """A function that runs `lifescope` with no window, and returns the name of the open panel."""

    def run(*arguments):
        drivers = []

        def open_window(options):
            drivers.append(drive(list(options.worlds)))
            return SimpleNamespace(workspace=drivers[0].workspace, run=lambda _: None)

        monkeypatch.setattr(launch, "open_window", open_window)
        view.main(list(arguments), standalone_mode=False)
        return drivers[0].workspace.panel

    return run


def test_only_a_launch_with_no_arguments_opens_the_welcome(panel_after):
    assert panel_after() == "Welcome"
    for arguments in "pulsar", "--soup 0.3 --size 16", "--rule HighLife":
        assert panel_after(*arguments.split()) == ""


def test_a_dismissal_outlasts_another_windows_changes(drive, panel_after):
    other = drive(ls.load("block"))
    Settings.load().change(shows_welcome=False)
    other.press("C")
    assert panel_after() == ""
    other.press("F1")
    assert other.workspace.panel == "Welcome"


def test_each_example_opens_running_beside_the_welcome(drive):
    driver = drive(ls.load("pulsar"))
    workspace = driver.workspace
    driver.press("F1")
    assert all(delivered(workspace, lambda: workspace.welcome.thumbnails).values())
    for example in EXAMPLES:
        workspace.welcome.open_example(example, workspace.active)
        driver.wait(0)
        assert workspace.player.running and workspace.player.speed == example.speed
        assert workspace.report.population and workspace.camera.following
        assert (workspace.panel, len(driver.tabs)) == ("Welcome", 1)


def test_an_example_leaves_a_drawing_in_its_tab(drive):
    driver = drive(ls.load("pulsar"))
    driver.press("F1")
    driver.drag((20, 20))
    driver.workspace.welcome.open_example(EXAMPLES[0], driver.workspace.active)
    driver.wait(0)
    assert driver.tabs == ["pulsar*", "gosper-glider-gun"]


def test_restored_edits_take_the_place_of_the_pulsar_and_the_welcome(drive):
    crashed = drive(ls.load("glider"))
    crashed.drag((9, 9))
    crashed.close()
    driver = drive(ls.load("pulsar"))
    driver.workspace.offer_recovery()
    driver.workspace.toggle_panel("Welcome")
    driver.answer("Restore")
    assert (driver.tabs, driver.workspace.panel) == (["glider*"], "")


def test_the_recent_files_are_those_that_exist_from_every_window(drive, tmp_path):
    driver = drive(ls.load("pulsar"))
    (plain := tmp_path / "plain.rle").write_text("3o!")
    with zipfile.ZipFile(tmp_path / "many.zip", "w") as archive:
        archive.writestr("inner.rle", "3o!")
    member = tmp_path / "many.zip" / "inner.rle"
    for path in plain, member, tmp_path / "gone.rle", tmp_path / "no\0file", tmp_path:
        Settings.load().remember(path)
    driver.press("F1")
    assert delivered(driver.workspace, lambda: driver.workspace.welcome.recent) == [member, plain]


# A short window has one row of examples above the recent files, and a tall one has two.
@pytest.mark.parametrize(("window_height", "first_file"), [(640, 203), (720, 317)])
def test_clicks_in_the_panel_open_things_and_dismiss_it(tmp_path, window_height, first_file):
    (odd := tmp_path / f"100%s ##{'long ' * 30}.rle").write_text("3o!")
    Settings.load().remember(odd)
    with OffscreenWindow(ls.load("pulsar"), (800, window_height)) as window:
        workspace = window.workspace

        def click_in_panel(down):
            top, width, height = window.app._panels.view_area()
            window.click(width + 60, top + down % height)

        first_example, show_at_startup = 100, -26
        window.press("F1")
        delivered(workspace, lambda: workspace.welcome.recent)
        click_in_panel(show_at_startup)
        assert not Settings.load().shows_welcome
        window.click(200, 300, button=2)
        assert workspace.report.past.has_edits
        click_in_panel(first_example)
        assert workspace.report.name == "gosper-glider-gun"
        click_in_panel(first_file)
        assert (workspace.report.name, workspace.panel) == (odd.name, "")
        assert not workspace.notices.failure


def test_the_help_scrolls_in_a_small_window_and_a_click_only_closes_it():
    with OffscreenWindow(ls.load("pulsar"), (450, 300)) as window:
        workspace, view_before = window.workspace, window.workspace.camera.view
        window.press("F2", "H")
        pictures = [window.picture()]
        wheel = {"event_type": "wheel", "x": 225, "y": 180, "dx": 0, "dy": 300}
        key = {"event_type": "key_down", "key": "PageDown", "modifiers": ()}
        window.point(225, 180)
        for events in [wheel], [key, key | {"event_type": "key_up"}]:
            for event in events:
                window.app._on_event(event)
            pictures.append(window.picture(3))
            assert not np.array_equal(pictures[-1], pictures[-2])
        window.click(225, 180)
        assert not (workspace.shows_help or workspace.report.past.has_edits)
        assert workspace.camera.view == view_before
