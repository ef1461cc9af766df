"""Checks in JupyterLab of restoring edits, errors, progress, and a Mac's keys in text fields."""

import io

import numpy as np
from helpers.desktop import eventually
from helpers.lab import OTHER, PAUSED_GLIDER, RUNNING_GLIDER, SHOWING, Viewer
from PIL import Image

import lifescope as ls
from lifescope.viewer.document import recovery

FAILING = """
rain = None
def step(cells, generation):
    cells[0, 0] = rain + 0 if generation > 2 else 0
simulation = ls.Simulation(np.zeros((8, 8)), step)
ls.show(simulation, cmap="gray")
"""
SLOW_TO_REPLAY = """
gate = threading.Semaphore(100)
ls.show(np.zeros((8, 8)), step=lambda cells: gate.acquire(timeout=60) and cells, paused=True)
workspace().active.content.timeline.snapshots.add = lambda snapshot: None
"""
AS_A_MACS_KERNEL = "setattr(viewers[-1]._panels._io, 'config_mac_osx_behaviors', True) or 0"


def check_saving_after_restore_writes_only_the_drawing(lab):
    for file in recovery.folder().glob("*"):
        file.unlink()
    viewer = lab.show(RUNNING_GLIDER)
    viewer.focus()
    eventually(lambda: viewer.generation)
    viewer.press("Enter")
    viewer.image.click(button="right", position={"x": 60, "y": 200})
    (file,) = eventually(lambda: list(recovery.folder().glob("*.npz")))
    generation = recovery.read(file).log.generation

    lab.restart_kernel()
    before = set(lab.folder.glob("*.rle"))
    viewer = lab.show(RUNNING_GLIDER)
    assert lab.ask("workspace().notices.dialog.answers[0].label") == "Restore"
    viewer.focus()
    viewer.press("Enter")
    eventually(lambda: "*" in viewer.title)
    viewer.press("Control+s", "Enter")
    eventually(lambda: ".rle ·" in viewer.title)
    (path,) = set(lab.folder.glob("*.rle")) - before
    saved = ls.load(path)
    path.unlink()
    assert (saved.generation, saved.population) == (generation, 6)


def shows_an_error(viewer):
    """Return whether the picture's lower part has red text, as only an error's message has."""
    colours = np.asarray(Image.open(io.BytesIO(viewer.image.screenshot())).convert("RGB"), int)
    return (colours[-200:, :, 0] - colours[-200:, :, 1] > 60).sum() > 50


def check_an_errors_message_goes_once_another_cell_has_mended_the_error(lab):
    viewer = lab.show(FAILING)
    eventually(lambda: shows_an_error(viewer))
    lab.run(OTHER, "rain = 0\nsimulation.step()")
    viewer = Viewer(lab, SHOWING)
    eventually(lambda: not shows_an_error(viewer))
    assert viewer.generation > 2


def check_a_long_seek_shows_its_progress_and_esc_stops_it(lab):
    def picture_at(percent):
        """Wait for the progress to reach `percent`, and return the picture's lower part."""
        text = f"Going to generation 99… {percent}% · Esc stops"
        eventually(lambda: lab.ask("jump_progress(workspace().player)") == text)
        frames = lab.ask("viewers[-1].frames")
        eventually(lambda: lab.ask("viewers[-1].frames") > frames + 2)
        return viewer.picture()[-160:-70]

    lab.run(OTHER, "from lifescope.viewer.workspace.status_text import jump_progress")
    viewer = lab.show(SLOW_TO_REPLAY)
    viewer.focus()
    viewer.press("g", *"100", "Enter")
    eventually(lambda: viewer.generation == 100)
    still = viewer.picture()[-160:-70]
    lab.ask("globals().update(is_stopped=workspace().active.worker.stop_check()) or 0")
    viewer.press("b")
    start = picture_at(0)
    lab.ask("gate.release(40) or 0")
    later = picture_at(40)
    assert np.abs(start - still).max() > 64 and np.abs(later - start).max() > 64
    viewer.press("Escape")
    eventually(lambda: lab.ask("is_stopped()"))
    lab.ask("gate.release() or 0")
    eventually(lambda: viewer.generation == 41)
    assert not lab.ask("workspace().player.is_jumping")


def check_text_fields_take_the_keys_of_the_browsers_machine(lab):
    def pose_as(platform, user_agent):
        browser.send(
            "Emulation.setUserAgentOverride", {"userAgent": user_agent, "platform": platform}
        )
        lab.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
        name = "Cmd" if "Mac" in platform else "Ctrl"
        eventually(lambda: lab.ask("workspace().conventions.command_name") == name)

    def paste_as_on_a_mac():
        """Press Cmd+V, with the editing command that macOS sends along with that key."""
        key = {"key": "v", "code": "KeyV", "windowsVirtualKeyCode": ord("V"), "modifiers": 4}
        browser.send("Input.dispatchKeyEvent", {"type": "keyDown", "commands": ["paste"], **key})

    def wait_for_text(text):
        eventually(lambda: lab.ask("workspace().notices.dialog.values['Generation']") == text)

    browser = lab.page.context.new_cdp_session(lab.page)
    lab.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    viewer = lab.show(PAUSED_GLIDER)
    viewer.focus()
    viewer.press("g")
    try:
        pose_as("MacIntel", "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7)")
        lab.ask(AS_A_MACS_KERNEL)
        lab.page.evaluate("navigator.clipboard.writeText('12 34')")
        paste_as_on_a_mac()
        wait_for_text("12 34")
        viewer.press("Alt+ArrowLeft", "5", "Meta+ArrowLeft", "6")
        wait_for_text("612 534")
        viewer.press("Meta+a", "Meta+x")
        eventually(lambda: lab.page.evaluate("navigator.clipboard.readText()") == "612 534")
        wait_for_text("")
        viewer.press("Meta+z")
        wait_for_text("612 534")

        pose_as("Win32", "Mozilla/5.0 (Windows NT 10.0; Win64; x64)")
        lab.ask(AS_A_MACS_KERNEL)
        lab.page.evaluate("navigator.clipboard.writeText('7 8')")
        viewer.press("Control+a", "Control+v", "Control+ArrowLeft", "9")
        wait_for_text("7 98")
    finally:
        browser.send("Emulation.setUserAgentOverride", {"userAgent": ""})
        browser.detach()
        lab.page.context.clear_permissions()
