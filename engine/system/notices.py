"""A line for the user about something that is no error, which a script gets through the log."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

listener: ContextVar[Callable[[str], object] | None] = ContextVar("listener", default=None)
"""A thread that sets this is told in place of the log."""


def tell(notice: str) -> None:
    if told := listener.get():
        told(notice)
    else:
        logging.getLogger("lifescope").warning("lifescope: %s", notice)


@contextmanager
def redirected_to(told: Callable[[str], object]) -> Iterator[None]:
    """Send this thread's notices to `told` inside the `with` block."""
    token = listener.set(told)
    try:
        yield
    finally:
        listener.reset(token)


def suppressed() -> AbstractContextManager[None]:
    return redirected_to(lambda _: None)
