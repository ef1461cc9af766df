"""`show` in a script and at Python's prompt."""

import sys

import pytest
from helpers import desktop

SHOWN_TWICE = """
import lifescope as ls
world = ls.load("glider")
ls.show(world, paused=True)
print(world.generation, flush=True)
def on_step(world):
    if world.generation == 20: raise ValueError("enough")

try: ls.show(world, on_step=on_step)
except ValueError as error: print(error, world.bounds)

"""


@pytest.mark.parametrize("how", ["script", "repl"])
def test_show_blocks_works_twice_and_leaves_the_world_as_it_was_left(screen, how, tmp_path):
    (script := tmp_path / "script.py").write_text(SHOWN_TWICE)
    command = (
        [sys.executable, script]
        if how == "script"
        else ["sh", "-c", f'exec "{sys.executable}" -iq <"{script}"']
    )
    with desktop.viewer(screen, command=command) as viewer:
        viewer.press(*["space"] * 4)
        desktop.eventually(lambda: viewer.generation == 4)
        viewer.press("ctrl+q")
        out, err = viewer.process.communicate(timeout=60)
    assert out == "4\nenough Rect(x=5, y=5, width=3, height=3)\n" and not err.strip(">. \n")
