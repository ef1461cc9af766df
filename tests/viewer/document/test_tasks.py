"""Background tasks: what reaches the window's thread, and when."""

import threading

import pytest

from lifescope.viewer.document.services import Mailbox
from lifescope.viewer.document.tasks import LatestRequestTask, Task

HANG_SECONDS = 60


@pytest.fixture
def mailbox():
    return Mailbox(lambda: None)


def deliver(mailbox):
    """Deliver the mail, and return the errors that the window would show."""
    errors = []
    mailbox.deliver(errors.append)
    return errors


def test_progress_and_then_the_result_arrive_on_the_windows_thread(mailbox):
    heard, task = [], Task("test", mailbox)

    def hear(what):
        heard.append((what, threading.current_thread()))

    def work():
        task.post(lambda: hear("half"))
        return threading.current_thread().name

    task.start(work, hear)
    task.wait()
    assert task.is_active and not heard
    assert not deliver(mailbox) and not task.is_active
    assert heard == [(what, threading.current_thread()) for what in ("half", "lifescope-test")]


def test_an_error_goes_to_its_handler_or_else_to_the_window(mailbox):
    handled, first, second = [], Task("test", mailbox), Task("test", mailbox)
    first.start(lambda: 1 / 0, on_error=handled.append)
    second.start(lambda: [][0])
    first.wait()
    second.wait()
    assert [type(error) for error in deliver(mailbox)] == [IndexError]
    assert [type(error) for error in handled] == [ZeroDivisionError]
    assert not first.is_active and not second.is_active


def test_a_stopped_task_wakes_and_still_gives_its_result(mailbox):
    heard, task = [], Task("test", mailbox)
    task.start(lambda: task.sleep(10 * HANG_SECONDS) or task.should_stop(), heard.append)
    task.stop()
    task.wait(HANG_SECONDS)
    deliver(mailbox)
    assert heard == [True]


@pytest.mark.parametrize(("divisor", "expected"), [(1, [1]), (0, [])])
def test_cancelling_drops_even_what_is_in_the_mailbox_already(mailbox, divisor, expected):
    heard, discarded, task = [], [], Task("test", mailbox)

    def work():
        task.post(lambda: heard.append("half"))
        return 1 / divisor

    task.start(work, heard.append, heard.append, discarded.append)
    task.wait()
    task.cancel()
    assert task.should_stop() and not task.is_active
    assert not deliver(mailbox) and not heard and discarded == expected


@pytest.mark.parametrize(("cancels", "expected"), [(False, [1, None]), (True, [1])])
def test_only_the_latest_waiting_request_is_handled(mailbox, cancels, expected):
    handled, has_begun, may_end = [], threading.Event(), threading.Event()

    def handle(request):
        has_begun.set()
        may_end.wait(HANG_SECONDS)
        handled.append(request)

    task = LatestRequestTask("test", mailbox, handle)
    task.submit(1)
    assert has_begun.wait(HANG_SECONDS) and task.is_busy and not task.should_stop()
    task.submit(2)
    task.submit(None)
    assert task.should_stop()
    if cancels:
        task.cancel()
    may_end.set()
    task.wait()
    assert handled == expected and not task.is_busy


def test_a_request_that_fails_does_not_hold_up_the_next(mailbox):
    handled = []
    task = LatestRequestTask("test", mailbox, lambda divisor: handled.append(1 / divisor))
    for divisor in (0, 1):
        task.submit(divisor)
        task.wait()
    assert handled == [1] and [type(error) for error in deliver(mailbox)] == [ZeroDivisionError]
