"""What all the documents of a window share.

One memory budget for all the documents of a window.
"""

import threading
from collections import deque
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from typing import Protocol, runtime_checkable

from lifescope.engine.system.memory import Budget


class MemoryPool:
    """Each document says what it cannot do without. The rest is shared evenly among those that
    are in sight, since only they grow. Any thread may use it."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.visible_count = 1
        self._needs: dict[object, int] = {}
        self._lock = threading.Lock()

    def set_need(self, owner: object, nbytes: int) -> None:
        with self._lock:
            self._needs[owner] = nbytes

    def forget(self, owner: object) -> None:
        with self._lock:
            self._needs.pop(owner, None)

    def free(self, without: Collection[object] = ()) -> int:
        """What would be left over if those owners were gone."""
        with self._lock:
            taken = sum(need for owner, need in self._needs.items() if owner not in without)
        return max(0, self.limit - taken)

    def allowance(self, owner: object) -> Budget:
        return Budget(max(1, self._needs.get(owner, 0) + self.free() // self.visible_count))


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

    def post_failure(self, failure: str) -> None:
        """From any thread, of something that stops no world."""
        self.mailbox.post(partial(self.messages.fail, failure))
