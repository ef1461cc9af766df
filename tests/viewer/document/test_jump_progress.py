"""Every slow way of going to a generation shows its progress, and Esc stops it."""

import threading
from functools import partial

import numpy as np
import pytest
from helpers.desktop import eventually

import lifescope as ls
from lifescope.viewer.document import timeline, world_timeline
from lifescope.viewer.document.snapshots import SnapshotStore
from lifescope.viewer.workspace import status_text

END = 64


class Brake:
    """Holds up a timeline's replay the first time that it has made some progress."""

    def __init__(self, document):
        self.is_holding, self.release = threading.Event(), threading.Event()
        stop_check, past = document.worker.stop_check, document.content.timeline

        def braked(stop):
            if past.progress and past.progress.fraction and not self.is_holding.is_set():
                self.is_holding.set()
                assert self.release.wait(60)
            return stop()

        document.worker.stop_check = lambda: partial(braked, stop_check())


@pytest.fixture(autouse=True)
def every_replay_is_slow(monkeypatch):
    monkeypatch.setattr(timeline, "_SLOW_SECONDS", 0)
    monkeypatch.setattr(SnapshotStore, "add", lambda *_: None)
    monkeypatch.setattr(world_timeline, "_INTERVAL_WHILE_SEEKING", 0)


def world():
    return ls.load("glider", engine="numpy")


def model():
    return ls.Simulation(np.zeros((4, 4)), lambda cells: cells + 1)


@pytest.fixture(params=[world, model, lambda: [world(), model()]], ids=["world", "model", "both"])
def driver(request, drive):
    subjects = request.param()
    driver = drive(subjects, side_by_side=isinstance(subjects, list))
    driver.go_to(END)
    return driver


def held_up(driver, command):
    """Give a command to the player, and return the `Brake` once it is holding up the replay."""
    brake = Brake(driver.workspace.active)
    command(driver.workspace.player)
    eventually(lambda: driver.workspace.deliver_results() or brake.is_holding.is_set())
    return brake


def assert_shows_progress_and_stops(driver, brake, goal):
    player = driver.workspace.player
    jump = player.jump
    text, field = status_text.jump_progress(player), status_text.status_fields(driver.workspace)
    driver.tap("Esc")
    brake.release.set()
    driver.wait(0)
    percent = 100 * jump.reached // goal
    assert text == f"Going to generation {goal}… {percent}% · Esc stops"
    assert field["Generation"] == f"{jump.reached} of {goal} ({percent}%)"
    assert 0 < driver.workspace.report.generation < goal
    assert not (player.is_jumping or status_text.jump_progress(player))


@pytest.mark.parametrize(
    "command",
    [
        lambda player: player.go_to(END - 1),
        lambda player: player.go_by(-1),
        lambda player: player.scrub(END - 1, begins=True),
    ],
    ids=["go to", "previous", "scrub"],
)
def test_going_back_shows_its_progress(driver, command):
    assert_shows_progress_and_stops(driver, held_up(driver, command), END - 1)


def test_a_skip_from_the_past_counts_towards_its_own_goal(drive):
    driver = drive(model())
    driver.go_to(END)
    driver.go_to(0)
    assert_shows_progress_and_stops(driver, held_up(driver, lambda one: one.go_to(100)), 100)


@pytest.mark.parametrize("command", ["reset", "undo"])
def test_reset_and_undo_show_their_progress(drive, command):
    driver = drive(world())
    driver.go_to(END - 1)
    driver.drag((-9, -9))
    driver.press("Space")
    brake = held_up(driver, lambda player: getattr(player, command)())
    assert_shows_progress_and_stops(driver, brake, END - 1)


def test_a_slow_replay_gives_way_when_the_slider_moves_on(drive):
    steps = []
    driver = drive(ls.Simulation(np.zeros((4, 4)), lambda cells: steps.append(1) or cells + 1))
    driver.go_to(END)
    steps.clear()
    brake = held_up(driver, lambda player: player.scrub(END - 1, begins=True))
    driver.workspace.player.scrub(5, begins=False)
    brake.release.set()
    driver.wait(0)
    assert driver.workspace.report.generation == len(steps) == 5


def test_a_quick_replay_shows_nothing(drive, monkeypatch):
    monkeypatch.setattr(timeline, "_SLOW_SECONDS", 600)
    driver = drive(model())
    driver.go_to(END)
    brake = held_up(driver, lambda player: player.go_by(-1))
    jump, is_jumping = driver.workspace.player.jump, driver.workspace.player.is_jumping
    brake.release.set()
    assert is_jumping and not jump
