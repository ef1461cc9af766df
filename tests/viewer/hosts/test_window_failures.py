"""The window survives a bug in any of its parts, and a name with control characters."""

import signal
import subprocess
import sys

import pytest
from helpers import desktop
from helpers.desktop import LIFESCOPE, eventually

import lifescope as ls
from lifescope.viewer.document import recovery
from lifescope.viewer.workspace import status_text


def test_a_name_with_control_characters_stays_text(tmp_path, drive):
    (path := tmp_path / "a\n\x1b[2J%s##.rle").write_text("#N \x1b]0;owned\x07\nx = 1, y = 1\no!")
    world = ls.load(path)
    assert (
        status_text.title(drive(world).workspace.report).isprintable() and repr(world).isprintable()
    )
    path.write_text("\x1b[2J is no pattern")
    done = subprocess.run([*LIFESCOPE, "run", path, "-g", "1"], capture_output=True, text=True)
    assert done.stderr.removesuffix("\n").isprintable()


BREAKS = {
    "the worker": "lifescope.engine.automaton.Automaton.step_towards = fail",
    "the scene": "lifescope.viewer.render.Scene.draw = fail",
    "a panel": "lifescope.viewer.ui.panels.rule.sorted = fail",
    "the device": "lifescope.viewer.render.open_device().destroy()",
}


@pytest.mark.parametrize("part", BREAKS)
def test_an_exception_pauses_tells_the_user_and_loses_nothing(screen, tmp_path, part):
    script = f"""
import signal, lifescope.viewer.hosts.desktop, lifescope.viewer.hosts.app, lifescope.cli
def fail(*_, **__): raise ZeroDivisionError("a bug")
def sabotage(*_): {BREAKS[part]}; print(flush=True)
signal.signal(signal.SIGUSR1, sabotage)
lifescope.cli.main()
"""
    with desktop.viewer(
        screen, "block", "--paused", command=[sys.executable, "-c", script]
    ) as viewer:
        viewer.xdotool("mousemove", "--window", viewer.window, 300, 300, "click", 3)
        viewer.copied()
        viewer.process.send_signal(signal.SIGUSR1)
        viewer.process.stdout.readline()
        viewer.press("Return", "ctrl+u")
        if part == "the device":
            assert viewer.process.wait(20) != 0
            (file,) = recovery.claim_abandoned()
            assert recovery.read(file.path).log.edits[0].cells.population == 1
            return
        assert "ZeroDivisionError: a bug" in viewer.process.stderr.readline()
        viewer.press("ctrl+shift+s")
        viewer.enter(f"{tmp_path}/saved")
        eventually((tmp_path / "saved.rle").exists)
        assert ls.load(tmp_path / "saved.rle").population in (4, 5)
