"""The window survives a bug in any of its parts, and loses no edits."""

import signal
import sys

import pytest
from helpers import desktop
from helpers.desktop import eventually

import lifescope as ls
from lifescope.viewer.document import recovery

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
