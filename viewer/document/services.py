"""What all the tabs of a window share: a queue of callbacks, messages, a clipboard and memory."""

import threading
from collections import deque
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from typing import Protocol, runtime_checkable

from lifescope.engine.system.memory import Budget


class MemoryPool:
    """One memory budget for all the tabs of a window. Any thread may use it.

    Each tab claims the least memory that it needs. The unclaimed memory is shared evenly among the
    visible tabs, since only their memory use grows.
    """

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.visible_count = 1
        self._needs: dict[object, int] = {}
        self._lock = threading.Lock()

    def set_need(self, owner: object, nbytes: int) -> None:
        """Reserve `nbytes` of the window's memory budget as the minimum for the tab `owner`."""
        with self._lock:
            self._needs[owner] = nbytes

    def forget(self, owner: object) -> None:
        with self._lock:
            self._needs.pop(owner, None)

    def free(self, without: Collection[object] = ()) -> int:
        """Return the bytes of the window's memory budget that no tab has claimed.

        The claims of the tabs in `without` are ignored.
        """
        with self._lock:
            taken = sum(need for owner, need in self._needs.items() if owner not in without)
        return max(0, self.limit - taken)

    def allowance(self, owner: object) -> Budget:
        """Return the memory that a tab may use: its minimum, plus a share of the spare memory."""
        return Budget(max(1, self._needs.get(owner, 0) + self.free() // self.visible_count))


class Clipboard(Protocol):
    text: str


@runtime_checkable
class RemoteClipboard(Protocol):
    """The clipboard of a web browser that shows the viewer. Our copy of its text may be stale."""

    def ask_for_text(self, then: Callable[[], None]) -> bool:
        """Ask the browser for its clipboard's text, and call `then` once that has arrived.

        Return False, without doing either, if our copy of the text is already up to date.
        """


class Messages(Protocol):
    """The place where the window shows messages and errors. Only the window's thread may use it."""

    remark: str
    """The brief message that the window is showing at the moment, if any. `say` sets it."""

    def say(self, text: str, seconds: float = ...) -> None: ...

    def fail(self, message: str) -> None: ...

    def withdraw(self, message: str) -> None:
        """Stop showing the error `message`, because the error no longer applies."""


class Mailbox:
    """A queue of calls that other threads leave for the window's thread to make."""

    def __init__(self, notify: Callable[[], None]) -> None:
        self.notify = notify
        """The function that asks the window for a new frame. Any thread may call it."""
        self._calls: deque[Callable[[], object]] = deque()

    @property
    def has_mail(self) -> bool:
        return bool(self._calls)

    def post(self, call: Callable[[], object]) -> None:
        self._calls.append(call)
        self.notify()

    def deliver(self, on_error: Callable[[Exception], None]) -> None:
        """Run the calls that other threads have posted, passing any error to `on_error`.

        An error does not hold up the other calls. Calls that are posted meanwhile wait for the next
        delivery, so they cannot delay a frame for ever.
        """
        for _ in range(len(self._calls)):
            try:
                self._calls.popleft()()
            except Exception as error:
                on_error(error)


@dataclass(frozen=True)
class Services:
    """The objects that all of a window's tabs share.

    They are the queue of calls from other threads, the message display, the clipboard and the
    memory budget.
    """

    mailbox: Mailbox
    messages: Messages
    clipboard: Clipboard
    memory: MemoryPool

    def read_clipboard(self, then: Callable[[str], object]) -> None:
        """Call `then` with the clipboard's text: at once, unless a browser must be asked."""
        clipboard = self.clipboard

        def read() -> None:
            then(clipboard.text)

        later = partial(self.mailbox.post, read)
        if not (isinstance(clipboard, RemoteClipboard) and clipboard.ask_for_text(later)):
            read()

    def post_failure(self, failure: str) -> None:
        """Show the user an error message, without pausing the world. Any thread may call this."""
        self.mailbox.post(partial(self.messages.fail, failure))
