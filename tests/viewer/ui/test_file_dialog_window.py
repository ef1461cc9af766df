"""The built-in file dialog and the system's, in the real window."""

import os

from helpers import desktop
from helpers.desktop import eventually
from helpers.file_dialogs import fill_with_patterns, install_zenity


def dialog_height(viewer):
    """Return the open file dialog's height in pixels, measured down its empty left margin."""
    picture = viewer.picture()
    margin = picture[:, picture.shape[1] // 2 - 270]
    return (margin == margin[len(margin) // 2]).sum()


def test_the_window_runs_on_behind_the_systems_dialog_and_ours_takes_keys(
    tmp_path, tmp_path_factory, monkeypatch, display
):
    fill_with_patterns(tmp_path)
    monkeypatch.chdir(tmp_path)
    zenity = install_zenity(tmp_path_factory.mktemp("bin"), monkeypatch)
    with desktop.viewer(desktop.environment_for(display), tmp_path / "ship.rle") as viewer:
        viewer.press("ctrl+o")
        zenity.asked()
        generation = viewer.generation
        eventually(lambda: viewer.generation > generation + 2)
        zenity.choose(tmp_path / "big gun.rle")
        eventually(lambda: viewer.title.startswith("big gun.rle"))

        viewer.press("ctrl+o")
        eventually(lambda: 50 < dialog_height(viewer) < 300)
        zenity.choose("/nowhere" + os.fsdecode(b"\xff"))
        eventually(lambda: dialog_height(viewer) > 400)  # Our own list of files has appeared.
        viewer.xdotool("key", "--delay", 80, "Down", "Down", "Return", "BackSpace")
        viewer.enter("uns")
        viewer.enter("46")
        eventually(lambda: viewer.title.startswith("p46.rle"))
        viewer.press("ctrl+q")
        viewer.assert_ends(0)
