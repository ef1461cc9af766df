"""Simulations and arrays in the viewer."""

import sys
import threading
from types import SimpleNamespace

import numpy as np
import pexpect
import pytest
from gridkit import BoundedRectGrid
from helpers import desktop
from helpers.desktop import eventually
from PIL import Image

import lifescope as ls
from lifescope.engine.models.recording import Recording
from lifescope.viewer.document import model_timeline
from lifescope.viewer.document.tools import Tool
from lifescope.viewer.ui import actions
from lifescope.viewer.view.colours import Colours
from lifescope.viewer.workspace import status_text

GREYS = Colours.of(colors=["black", "white"])


@pytest.fixture(autouse=True)
def snapshots_whatever_the_clock_says(monkeypatch):
    monkeypatch.setattr(model_timeline, "_SNAPSHOT_INTERVAL", 0)
    monkeypatch.setattr(model_timeline, "_MOST_SNAPSHOTS", 20)


def add_one(array):
    array += 1


def wandering(side=8, **options):
    """A model with irregular steps, and every state that it has been through."""
    states = {0: np.zeros((side, side))}

    def step(array):
        array += np.random.default_rng(simulation.generation).random()
        states[simulation.generation + 1] = array.copy()

    simulation = ls.Simulation(states[0].copy(), step, **options)
    return simulation, states


def test_it_runs_pauses_steps_and_resets(drive):
    driver = drive(simulation := ls.Simulation(array := np.zeros((9, 9)), add_one), speed=20)
    driver.press("Enter")
    driver.wait(1)
    driver.press("Space", "Space")
    assert 19 <= simulation.generation == array[0, 0] == driver.workspace.report.generation <= 23
    driver.press("R")
    assert (simulation.generation, array.max()) == (0, 0)
    assert driver.workspace.report.seen.high >= 19


def test_going_back_shows_what_really_happened_and_stepping_on_drops_the_rest(drive):
    simulation, states = wandering(measures={"mean": np.mean})
    driver = drive(simulation)
    driver.go_to(60)
    visited = []
    while simulation.generation:
        driver.press("B")
        visited.append(driver.workspace.report.generation)
        assert np.array_equal(simulation.state, states[visited[-1]])
    assert visited == list(range(59, -1, -1))
    driver.go_to(60)
    assert np.array_equal(simulation.state, states[60])
    driver.press("R", "Space", "Space")
    report = driver.workspace.report
    assert report.past.furthest == 2
    assert report.plots[0].ys.tolist() == [states[n].mean() for n in range(3)]


def add(array, by):
    array += by


@pytest.mark.parametrize("snapshots", [0, 2, 30])
def test_going_back_lands_on_the_generation_asked_for_as_it_was(drive, snapshots):
    array, options = np.zeros((100, 100)), {"memory": 4 * 81_000 * snapshots + 1}
    simulation = ls.Simulation(array, add, parameters={"by": (0, 9, 1)}, **options).step(10)
    simulation.parameters["by"] = 2
    driver = drive(simulation)
    driver.go_to(30)
    simulation.parameters["by"] = 5
    driver.go_to(100)
    totals = np.cumsum([0] + [1] * 10 + [2] * 20 + [5] * 70)
    for generation in (37, 7, 99, 30, 21):
        driver.go_to(generation)
        assert (simulation.generation, array[0, 0]) == (generation, totals[generation])
    driver.press("B")
    assert (simulation.generation, array[0, 0]) == (20, totals[20])
    assert driver.workspace.report.past.furthest == 100


def test_paint_outlasts_thinning_and_is_never_stepped_over_in_silence(drive):
    array = np.zeros((100, 100))
    driver = drive(simulation := ls.Simulation(array, add_one, memory=4 * 81_000 * 2))
    driver.workspace.tools.pen = 1000
    for generation in (7, 13):
        driver.go_to(generation)
        driver.drag((generation, 0))
    driver.go_to(100)
    driver.go_to(37)
    assert (simulation.generation, array[50, 57], array[50, 63]) == (37, 1030, 1024)
    for generation in (40, 41, 42):
        driver.go_to(generation)
        driver.drag((generation, 0))
    driver.go_to(50)
    driver.go_to(20)
    assert simulation.generation == 6 and "did not fit" in driver.workspace.notices.failure


def test_a_run_from_a_prompt_replaces_the_past_that_it_leaves(drive):
    simulation, states = wandering()
    driver = drive(simulation)
    driver.go_to(9)
    give_back = driver.workspace.lend_worlds()
    simulation.reset().step(5)
    give_back()
    driver.press("B")
    assert driver.workspace.report.past.furthest == 5
    assert np.array_equal(simulation.state, states[simulation.generation])


def test_a_plot_has_a_gap_where_a_prompt_ran_the_model(drive):
    driver = drive(simulation := ls.Simulation(np.zeros((9, 9)), add_one, measures={"top": np.max}))

    def plotted_after(run):
        give_back = driver.workspace.lend_worlds()
        run()
        give_back()
        driver.wait(0)
        return driver.workspace.report.plots[0].ys

    driver.go_to(3)
    np.testing.assert_equal(plotted_after(lambda: simulation.step(7)), [0, 1, 2, np.nan, 10])
    driver.press("Space")
    np.testing.assert_equal(plotted_after(lambda: None), [0, 1, 2, np.nan, 10, 11])
    np.testing.assert_equal(plotted_after(lambda: simulation.reset().step(5)), [0, np.nan, 5])


def test_a_state_that_can_no_longer_be_copied_runs_on(drive):
    simulation = ls.Simulation([np.eye(9)], lambda s: [s[0], threading.Lock()], lambda s: s[0])
    driver = drive(simulation)
    driver.go_to(5)
    assert simulation.generation == 5 and not driver.workspace.notices.failure
    driver.press("B")
    assert (simulation.generation, len(simulation.state)) == (4, 2)
    driver.press("R")
    assert (simulation.generation, len(simulation.state)) == (0, 1)


def test_snapshots_keep_to_a_quarter_of_the_memory(drive):
    simulation, states = wandering(100, memory="2MB")
    driver = drive(simulation)
    for _ in range(40):
        driver.press("Space")
        assert driver.workspace.report.nbytes <= 500_000
    driver.go_to(20)
    assert simulation.generation == 20
    assert np.array_equal(simulation.state, states[simulation.generation])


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


def test_the_pen_paints_picks_and_is_undone(drive):
    cells = np.zeros((9, 9), int)
    cells[0, :2] = 7, -1
    grid = BoundedRectGrid(cells, bounds=(0, 0, 90, 90), nodata_value=-1)
    driver = drive(ls.Simulation(grid, lambda _: None))
    driver.drag((-4, -3), (-4, -4), (40, -4))
    assert grid.data[:2].tolist() == [[7, -1, *[7] * 7], [7, *[0] * 8]]
    painted = grid.data.copy()
    driver.press("Ctrl+Z")
    assert np.array_equal(grid.data, cells)
    driver.press("Ctrl+Y", "Space", "B")
    assert np.array_equal(grid.data, painted)
    driver.press("Space")
    driver.drag((4, 4))
    driver.press("R", "R")
    assert np.array_equal(grid.data, painted)
    driver.workspace.tools.pen = 2.6
    driver.drag((0, 0))
    driver.drag((-4, -4), tool=Tool.PICK)
    driver.drag((1, 0))
    assert grid.data[4, 4:6].tolist() == [3, 7]

    driver.workspace.pointer = 640, 344
    driver.wait(0)
    fields = status_text.status_fields(driver.workspace)
    assert (fields["Cell"], fields["Map"]) == ("row 4, column 4: 3", "45, 45")


def test_the_pen_erases_to_the_least_value(drive):
    driver = drive(ls.Simulation(spins := 2 * np.eye(9, dtype=int) - 1, lambda _: None))
    driver.drag((0, 0), (1, 0))
    assert (spins[4] == -1).all()


def test_the_pen_is_refused_where_it_would_change_nothing_or_the_users_data(drive):
    array = np.eye(9)
    for subject in (Recording(array, None), ls.Simulation(array, abs, view=lambda a: 2 * a)):
        driver = drive(subject)
        driver.drag((1, 0))
        assert driver.workspace.notices.failure and np.array_equal(array, np.eye(9))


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


def test_side_by_side_with_a_world_and_a_picture_they_go_back_together(drive):
    simulation, states = wandering()
    world = ls.soup(8, seed=1)
    driver = drive([simulation, world, Recording(np.eye(8), None)], side_by_side=True)
    driver.go_to(200)
    assert simulation.generation == world.generation == 200
    before = dict(states)
    driver.go_to(101)
    assert simulation.generation == world.generation == 101
    assert np.array_equal(simulation.state, before[101])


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


def export(driver, path, frames):
    driver.press("Ctrl+E")
    driver.answer(Frames=str(frames))
    driver.answer(name=path)
    eventually(lambda: driver.wait(0) or driver.workspace.notices.remark.startswith("Saved"))
    film = Image.open(path)
    return [film.seek(n) or np.asarray(film.convert("L")) for n in range(film.n_frames)]


def test_a_film_from_the_window_has_its_limits_and_leaves_the_state(drive, tmp_path):
    driver = drive(simulation := ls.Simulation(np.zeros((9, 9)), add_one), colours=GREYS)
    driver.press("Space")
    driver.workspace.active.array_view.set_limits(0, 4)
    frames = export(driver, tmp_path / "out.gif", 3)
    assert [frame[344, 640] for frame in frames] == pytest.approx([64, 128, 192], abs=2)
    assert simulation.generation == 1 == simulation.state.max()


@pytest.mark.parametrize("kind", ["simulation", "on_step"])
def test_a_film_is_finished_after_quitting(drive, tmp_path, kind):
    def once_closed(step):
        return lambda state: (
            eventually(lambda: driver.workspace.active.worker.is_closed) and step(state)
        )

    if kind == "on_step":
        world = ls.from_array(np.zeros((30, 30)), rule="B/S012345678")
        driver = drive(world, on_step=once_closed(feed))
    else:
        driver = drive(ls.Simulation(np.zeros((9, 9)), once_closed(add_one)))
    driver.press("Ctrl+E")
    driver.answer(Frames="4")
    driver.dialog.name = str(path := tmp_path / "out.gif")
    driver.workspace.notices.answer(None)
    driver.workspace.close(patience=0)
    eventually(path.exists)
    assert Image.open(path).n_frames == 4


def feed(world):
    world[world.generation, 0:2] = world[world.generation + 1, 0:2] = 1


def test_with_on_step_reset_goes_to_the_start_and_a_film_has_its_edits(drive, tmp_path):
    driver = drive(world := ls.from_array(np.zeros((30, 30)), rule="B/S012345678"), on_step=feed)
    driver.go_to(4)
    ink = [(frame < 50).sum() for frame in export(driver, tmp_path / "out.gif", 3)]
    assert np.divide(ink, ink[0]) == pytest.approx([1, 1.2, 1.4], abs=0.02)
    assert (world.generation, world.population) == (4, 10)
    assert status_text.status_fields(driver.workspace)["Cell"] == "–"
    driver.press("R")
    assert (world.generation, world.population) == (0, 0)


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
