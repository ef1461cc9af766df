"""What all the documents of a window share."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Protocol, runtime_checkable

from lifescope.viewer.document.memory_pool import MemoryPool


class Clipboard(Protocol):
    text: str


@runtime_checkable
class RemoteClipboard(Protocol):
    """One whose `text` may be out of date."""

    def ask_for_text(self, then: Callable[[], None]) -> bool:
        """Says whether there is a need to. If so, `then` is called once the text has come."""


class Messages(Protocol):
    remark: str
    """What was last said, while it shows."""

    def say(self, text: str, seconds: float = ...) -> None: ...

    def fail(self, message: str) -> None: ...


class Mailbox:
    """Calls that other threads leave for the window's."""

    def __init__(self, notify: Callable[[], None]) -> None:
        self.notify = notify
        """Asks for a new frame, from any thread."""
        self._calls: deque[Callable[[], object]] = deque()

    @property
    def has_mail(self) -> bool:
        return bool(self._calls)

    def post(self, call: Callable[[], object]) -> None:
        self._calls.append(call)
        self.notify()

    def deliver(self, on_error: Callable[[Exception], None]) -> None:
        """One that fails does not hold up the rest. What comes meanwhile waits, for the sake of
        the next frame."""
        for _ in range(len(self._calls)):
            try:
                self._calls.popleft()()
            except Exception as error:
                on_error(error)


@dataclass(frozen=True)
class Services:
    mailbox: Mailbox
    messages: Messages
    clipboard: Clipboard
    memory: MemoryPool

    def read_clipboard(self, then: Callable[[str], object]) -> None:
        """At once, except where a browser has to be asked."""
        clipboard = self.clipboard

        def read() -> None:
            then(clipboard.text)

        later = partial(self.mailbox.post, read)
        if not (isinstance(clipboard, RemoteClipboard) and clipboard.ask_for_text(later)):
            read()

    def tell(self, failure: str) -> None:
        """From any thread, of something that stops no world."""
        self.mailbox.post(partial(self.messages.fail, failure))
