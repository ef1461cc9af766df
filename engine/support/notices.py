"""A line for the user about something that is no error, which a script gets through the log."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

listener: ContextVar[Callable[[str], object] | None] = ContextVar("listener", default=None)
"""A thread that sets this is told in place of the log."""


def tell(notice: str) -> None:
    if told := listener.get():
        told(notice)
    else:
        logging.getLogger("lifescope").warning("lifescope: %s", notice)


@contextmanager
def unheard() -> Iterator[None]:
    token = listener.set(lambda _: None)
    try:
        yield
    finally:
        listener.reset(token)
