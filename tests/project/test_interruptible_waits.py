"""An interrupt ends every long wait of the main thread, even if it does not wake that thread.

On Windows no interrupt wakes a thread that waits for a lock. `_thread.interrupt_main`, with which
a Jupyter kernel is interrupted there, behaves in that way on every platform.
"""

import _thread
import sys
import threading
import traceback
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import pytest
from helpers.waiting import wait_until

import lifescope as ls
from lifescope.cli.progress import BackgroundStepper
from lifescope.engine.algorithms import loading
from lifescope.engine.automaton import Automaton
from lifescope.engine.codegen import cache
from lifescope.engine.system import waits
from lifescope.viewer.document import model_parts
from lifescope.viewer.document.services import Mailbox
from lifescope.viewer.document.tasks import LatestRequestTask, Task

GLIDER = ".O.\n..O\nOOO"
HANG_SECONDS = 20


class StuckWork:
    """A function that blocks a background thread until the test has ended."""

    def __init__(self):
        self.has_begun, self.is_released = threading.Event(), threading.Event()

    def __call__(self, *_):
        self.has_begun.set()
        self.is_released.wait()

    def check_interrupts(self, wait, inside):
        """Call `wait`, interrupt it in the function named `inside`, and check that it ends."""
        has_ended = threading.Event()

        def is_waiting():
            stack = traceback.extract_stack(sys._current_frames()[threading.main_thread().ident])
            is_in_lock = stack[-1].filename == threading.__file__ or "acquire" in stack[-1].line
            return is_in_lock and inside in [frame.name for frame in stack]

        def interrupt():
            wait_until(lambda: self.has_begun.is_set() and is_waiting())
            _thread.interrupt_main()
            if not has_ended.wait(HANG_SECONDS):
                self.is_released.set()

        threading.Thread(target=interrupt, daemon=True).start()
        with pytest.raises(KeyboardInterrupt):
            wait()
        has_ended.set()
        assert not self.is_released.is_set()


@pytest.fixture
def stuck(drive):
    """Depending on `drive` releases the work before the drivers close, which waits for it."""
    work = StuckWork()
    yield work
    work.is_released.set()


@pytest.mark.parametrize("silent_seconds", [0, 1000])
def test_a_cell_that_waits_for_a_models_step(drive, stuck, monkeypatch, silent_seconds):
    def step(cells):
        stuck()
        return cells

    simulation = ls.Simulation(np.zeros((9, 9)), step, engine="numpy")
    driver = drive(simulation)
    monkeypatch.setattr(model_parts, "_SILENT_SECONDS", silent_seconds)
    driver.tap("Space")
    stuck.has_begun.wait()
    stuck.check_interrupts(driver.workspace.acquire_worlds, inside="wait_for")


def test_a_cell_that_waits_for_a_world(drive, stuck):
    driver = drive(ls.parse(GLIDER), on_step=stuck)
    driver.tap("Space")
    stuck.has_begun.wait()
    stuck.check_interrupts(driver.workspace.acquire_worlds, inside="acquire_content")


@pytest.mark.parametrize("method", ["close", "wait_until_idle"])
def test_waiting_for_a_worker(drive, stuck, method):
    worker = drive(ls.parse(GLIDER)).workspace.active.worker
    worker.submit(stuck)
    stuck.check_interrupts(lambda: getattr(worker, method)(1000), inside=method)


def test_waiting_for_a_task(stuck):
    task = Task("test", Mailbox(lambda: None))
    task.start(stuck)
    stuck.check_interrupts(task.wait, inside="join")


def test_waiting_for_the_latest_request(stuck):
    task = LatestRequestTask("test", Mailbox(lambda: None), stuck)
    task.submit(None)
    stuck.check_interrupts(task.wait, inside="wait_for")


@pytest.mark.parametrize(
    ("wait", "inside"),
    [
        (lambda: ls.parse(GLIDER, engine="numba").step(), "make"),
        (lambda: ls.parse(GLIDER, engine="hashlife").step(), "make"),
        (lambda: ls.census([ls.Pattern(GLIDER)]), "_count_batch"),
        (loading.fill_cache, "fill_cache"),
    ],
    ids=["numba", "hashlife", "census", "every engine"],
)
def test_waiting_for_the_compiler(stuck, monkeypatch, wait, inside):
    monkeypatch.setattr(loading, "_imports", {})
    monkeypatch.setattr(cache, "load", stuck)
    stuck.check_interrupts(wait, inside)


def test_waiting_for_a_census_on_an_executor(stuck):
    executor = ThreadPoolExecutor(1)
    executor.submit(stuck)
    patterns = [ls.Pattern(GLIDER)]
    stuck.check_interrupts(lambda: ls.census(patterns, executor=executor), inside="_count_on")
    executor.shutdown(wait=False)


def test_a_command_that_waits_for_its_stepping_to_stop(stuck, monkeypatch):
    monkeypatch.setattr(Automaton, "step_towards", stuck)
    stepper = BackgroundStepper(ls.parse(GLIDER), 1)
    stuck.check_interrupts(stepper.run, inside="_wait_for")
    stuck.check_interrupts(stepper.stop, inside="stop")


def test_a_wait_says_whether_its_time_ran_out():
    event = threading.Event()
    assert not waits.wait_for(event.wait, 0) and not waits.wait_for(event.wait, 0.12)
    event.set()
    assert waits.wait_for(event.wait, 0) and waits.wait_for(event.wait)


def test_a_future_that_no_worker_took_is_finished_once_it_is_cancelled():
    future = Future()
    threading.Timer(0.01, future.cancel).start()
    assert waits.finished(future).cancelled()
