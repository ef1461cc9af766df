"""Notices: one-line messages for the user about something that is not an error.

By default a notice is logged as a warning, which is how a script sees it. The window and the
command line's progress bar redirect notices to themselves.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

listener: ContextVar[Callable[[str], object] | None] = ContextVar("listener", default=None)
"""The callback, if any, that receives this thread's messages for the user in place of the log."""


def tell(notice: str) -> None:
    """Pass a message for the user to this thread's `listener` callback, or else log it."""
    if receiver := listener.get():
        receiver(notice)
    else:
        logging.getLogger("lifescope").warning("lifescope: %s", notice)


@contextmanager
def redirected_to(receiver: Callable[[str], object]) -> Iterator[None]:
    """Pass this thread's messages for the user to `receiver`, inside the `with` block."""
    token = listener.set(receiver)
    try:
        yield
    finally:
        listener.reset(token)


def suppressed() -> AbstractContextManager[None]:
    """Discard this thread's informational messages to the user, inside the `with` block."""
    return redirected_to(lambda _: None)
