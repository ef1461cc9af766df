"""Simulations and arrays in the viewer."""

import sys
import threading
from types import SimpleNamespace

import numpy as np
import pexpect
import pytest
from helpers import desktop
from helpers.desktop import eventually

import lifescope as ls
from lifescope.engine.models.recording import Recording
from lifescope.viewer.ui import actions
from lifescope.viewer.view.colours import Colours
from lifescope.viewer.workspace import status_text

GREYS = Colours.of(colors=["black", "white"])


def add_one(array):
    array += 1


def test_it_runs_pauses_steps_and_resets(drive):
    driver = drive(simulation := ls.Simulation(array := np.zeros((9, 9)), add_one), speed=20)
    driver.press("Enter")
    driver.wait(1)
    driver.press("Space", "Space")
    assert 19 <= simulation.generation == array[0, 0] == driver.workspace.report.generation <= 23
    driver.press("R")
    assert (simulation.generation, array.max()) == (0, 0)
    assert driver.workspace.report.seen.high >= 19


def test_a_slow_step_holds_up_neither_the_view_nor_quitting(drive):
    has_begun, may_end = threading.Event(), threading.Event()

    def step(_):
        has_begun.set()
        may_end.wait(60)

    driver = drive(ls.Simulation(np.eye(9), step))
    driver.tap("Space")
    assert has_begun.wait(20)
    scale = driver.workspace.camera.view.scale
    driver.tap("[")
    driver.workspace.prepare_frame(1)
    assert driver.workspace.camera.view.scale < scale and not driver.workspace.input_must_wait
    driver.tap("Ctrl+Q")
    assert driver.has_quit
    may_end.set()


def fail_at_three(array):
    array += 1
    return array if array[0, 0] < 3 else {}["missing"]


@pytest.mark.parametrize(
    ("step", "view", "message"),
    [
        (fail_at_three, None, "KeyError in fail_at_three (test_simulation_window.py, line "),
        (lambda _: sys.exit(), None, "SystemExit"),
        (add_one, lambda a: a[int(a[0, 0]) :], "the shape has changed from (9, 9) to ("),
        (add_one, lambda a: a if a[0, 0] < 3 else 1 / 0, "ZeroDivisionError in <lambda>"),
    ],
)
def test_an_error_pauses_with_its_message(drive, step, view, message):
    failures = []
    simulation = ls.Simulation(np.zeros((9, 9)), step, view)
    driver = drive(simulation, paused=False, on_failure=failures.append)
    driver.wait(1)
    assert message in driver.workspace.notices.failure
    assert failures and not driver.workspace.player.running
    driver.press("R")
    assert driver.workspace.report.generation == 0 == simulation.state.max()


def test_a_large_array_is_exact_once_still(drive):
    array = np.zeros((4096, 4096), np.uint8)
    array[1::2] = 200
    array[1001, 1001] = 250
    driver = drive(ls.Simulation(array, lambda array: array[::-1]), colours=GREYS)
    driver.press("Space")
    driver.wait(0.2)
    report = driver.workspace.report
    assert report.raster.shift > 0 and report.seen == (0, 250)
    assert np.ptp(report.raster.texels[..., 0]) <= 2 and 100 <= report.raster.texels[0, 0, 0] <= 104
    driver.workspace.active.array_view.set_limits(None, 100)
    driver.wait(0.2)
    assert abs(int(driver.workspace.report.raster.texels[0, 0, 0]) - 128) <= 1


def test_a_film_loops_and_is_scrubbed(drive):
    driver = drive(Recording(np.arange(5)[:, None, None] * np.ones((6, 6)), None))
    driver.workspace.pointer = 640, 344
    driver.workspace.player.scrub(3, True)
    for key, frame in (("L", 3), ("B", 2), ("Space", 3), ("Space", 4), ("Space", 0)):
        driver.press(key)
        fields = status_text.status_fields(driver.workspace)
        assert fields["Frame"] == f"{frame} of 0–4" and fields["Cell"].endswith(f": {frame}")
    assert driver.workspace.report.scale.limits == (0, 4)


def test_every_key_is_safe_on_a_simulation(drive):
    for action in actions.ACTIONS.values():
        driver = drive(ls.Simulation(np.eye(9), abs))
        driver.press(action.keys[0])
        assert "internal" not in driver.workspace.notices.failure, action.label
        driver.close()


def test_saving_writes_the_array(drive, tmp_path):
    driver = drive(ls.Simulation(np.ma.array(np.eye(3), mask=np.eye(3)), add_one))
    driver.press("Space", "Ctrl+S")
    driver.answer(name=tmp_path / "out")
    assert np.array_equal(np.load(tmp_path / "out.npy"), np.where(np.eye(3), np.nan, 1), True)


def test_the_status_bar_gives_the_row_and_column_of_a_world_from_an_array(drive):
    driver = drive(ls.from_array(np.zeros((5, 9))))
    driver.workspace.pointer = 640, 344
    assert status_text.status_fields(driver.workspace)["Cell"] == "row 2, column 4"


SLIDER = """
import numpy as np, lifescope as ls
def step(array, rate):
    if rate == 0.8125: raise ValueError("too fast")
ls.show(ls.Simulation(np.mgrid[:9, :9][0], step, parameters={"rate": (0.0, 1, 0)}), cmap="gray")
"""


def test_the_colour_bar_and_a_slider_work_and_an_error_reaches_the_script(screen):
    with desktop.viewer(screen, command=[sys.executable, "-c", SLIDER]) as viewer:
        width, _ = viewer.size
        eventually(lambda: 120 < viewer.picture()[376, 430] < 136)
        viewer.point(width - 400, 168)
        viewer.xdotool("mousedown", 1, "sleep", 0.3)
        viewer.point(width - 400, 376)
        eventually(lambda: viewer.picture()[376, 430] > 245)
        viewer.xdotool("mouseup", 1)
        viewer.xdotool("keydown", "ctrl")
        viewer.click(width - 25, 147)
        viewer.xdotool("sleep", 0.3, "keyup", "ctrl")
        viewer.enter("0.8125")
        eventually(lambda: is_paused(viewer))
        viewer.press("ctrl+q")
        assert viewer.process.wait(20) == 1
        said = viewer.process.stderr.read()
        assert "line 4, in step" in said and said.endswith("ValueError: too fast\n")


BLOW_UP = """
import time, numpy as np, lifescope as ls
from lifescope.viewer.render import Scene
np.seterr(all="ignore")
draw = Scene.draw
Scene.draw = lambda *given: time.sleep(0.35) or draw(*given)  # Longer than a double click.
step = lambda array: array * -1e7
simulation = ls.Simulation(101325 + np.eye(9) / 1000, step, measures={"sum": np.sum})
ls.show(simulation, cmap="gray", speed=200)
"""


def test_a_model_may_blow_up_and_a_double_click_fits_the_colours_even_on_slow_frames(screen):
    with desktop.viewer(screen, command=[sys.executable, "-c", BLOW_UP]) as viewer:
        eventually(lambda: viewer.generation > 50)
        viewer.press("r")
        eventually(lambda: viewer.generation == 0 and np.ptp(viewer.picture()[376, 200:600]) < 9)
        viewer.point(viewer.size[0] - 400, 376)
        viewer.xdotool("click", "--repeat", 2, "--delay", 100, 1)
        eventually(lambda: np.ptp(viewer.picture()[376, 200:600]) > 250)
        viewer.press("ctrl+q")
        viewer.assert_ends(0)


def is_paused(viewer):
    before = viewer.generation
    viewer.xdotool("sleep", 0.4)
    return viewer.generation == before


def test_a_window_lives_on_beside_an_ipython_prompt(screen, tmp_path):
    environment = screen | {
        "IPYTHONDIR": str(tmp_path),
        "TERM": "xterm",
        "PROMPT_TOOLKIT_NO_CPR": "1",
    }
    with pexpect.spawn(
        sys.executable, ["-m", "IPython", "--colors=nocolor"], env=environment, timeout=60
    ) as shell:

        def enter(line):
            shell.send(f"{line}; print('end', 'ed')\r")
            shell.expect("end ed")
            return shell.before.decode()

        shell.expect("In ")
        enter("import lifescope as ls, numpy as np; sim = ls.Simulation(np.eye(9), lambda a: a)")
        enter("ls.show(sim, block=False)")
        viewer = desktop.Viewer(SimpleNamespace(poll=lambda: None), screen)
        eventually(lambda: viewer.generation > 3)
        enter("sim.step(10**4)")
        eventually(lambda: viewer.generation > 10**4 + 10)
        shell.send("import time; print('a', 'sleep'); time.sleep(60)\r")
        shell.expect("a sleep")
        shell.sendintr()
        shell.expect("KeyboardInterrupt")
        reached = viewer.generation
        eventually(lambda: viewer.generation > reached + 3)
        viewer.press("ctrl+q")
        eventually(lambda: not viewer.xdotool("search", "--name", "generation", check=False))
        assert "True" in enter("print(sim.generation > 10**4)")
