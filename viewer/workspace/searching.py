"""The window's soup search. It belongs to no tab, and goes on whichever is in sight.

Each rule and symmetry has a file in the user's data folder, which the search saves to as it goes,
and carries on from. So finds outlast the tab, the rule and the window, and nothing need be asked.
A thread of its own reads that file and watches the search, and posts what there is to show.
"""

import hashlib
import re
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import filelock
import platformdirs

from lifescope.engine.analysis import has_census
from lifescope.engine.rules import Rule
from lifescope.engine.search.coordinator import Search
from lifescope.engine.search.findings import Findings
from lifescope.engine.system.errors import FileError
from lifescope.viewer.document.error_messages import describe_error
from lifescope.viewer.document.services import Services

_LOOK_SECONDS = 0.25
_RATE_LOOKS = 20
_MOST_FILES = 20  # For one rule and symmetry.
_CLOSING_SECONDS = 10


def folder() -> Path:
    return platformdirs.user_data_path("lifescope", appauthor=False) / "searches"


class Searcher:
    def __init__(self, services: Services) -> None:
        self.rule: Rule | None = None
        self.symmetry = "C1"
        self.findings: Findings | None = None
        """In that rule and symmetry."""
        self.path: Path | None = None
        """Where those are kept."""
        self.rate: float | None = None
        """Soups a second, once there is enough to tell."""
        self.error = ""
        self.is_running = False
        self._services = services
        self._stopping = threading.Event()
        self._thread: threading.Thread | None = None

    @property
    def is_stopping(self) -> bool:
        return self.is_running and self._stopping.is_set()

    def choose(self, rule: Rule, symmetry: str) -> None:
        """Shows what earlier searches have found there. One that is running is left alone."""
        if self.is_running or (rule, symmetry) == (self.rule, self.symmetry):
            return
        if self.findings:
            kept = f"The finds in {self.rule and self.rule.name} are kept in {self.path}"
            self._services.messages.say(kept, 6)
        self.rule, self.symmetry = rule, symmetry
        self.findings, self.path, self.error = None, None, ""
        if has_census(rule):
            threading.Thread(target=self._read, args=(rule, symmetry), daemon=True).start()

    def start(self) -> None:
        if self.rule and not self.is_running:
            self.is_running, self.rate, self.error = True, None, ""
            self._stopping.clear()
            run = partial(self._run, self.rule, self.symmetry)
            self._thread = threading.Thread(target=run, name="lifescope-searcher", daemon=True)
            self._thread.start()

    def stop(self) -> None:
        self._stopping.set()

    def close(self) -> None:
        """Waits until the finds are saved and the processes have ended."""
        self.stop()
        if self._thread:
            self._thread.join(_CLOSING_SECONDS)

    def _read(self, rule: Rule, symmetry: str) -> None:
        def show(findings: Findings, path: Path) -> None:
            if (rule, symmetry) == (self.rule, self.symmetry) and not self.findings:
                self.findings, self.path = findings, path

        for path in filter(Path.exists, _paths(rule, symmetry)):
            with suppress(FileError):
                findings = Search(None, None, rule, symmetry, path).findings()
                self._services.mailbox.post(partial(show, findings, path))
                return

    def _run(self, rule: Rule, symmetry: str) -> None:
        post, error = self._services.mailbox.post, ""
        try:
            with _claimed(rule, symmetry) as (search, path):
                self._watch(search, lambda *seen: post(partial(self._show, path, *seen)))
        except Exception as failure:
            error = describe_error(failure)
        post(partial(self._end, error))

    def _watch(self, search: Search, show: Callable[[Findings, float | None], None]) -> None:
        shown = search.totals
        show(search.findings(), None)
        looks: deque[tuple[float, int]] = deque(maxlen=_RATE_LOOKS)
        ended = search.start()
        try:
            while not ended.done() and not self._stopping.wait(_LOOK_SECONDS):
                if search.totals is not shown:
                    shown = search.totals
                    looks.append((time.monotonic(), shown.soups))
                    (start, first), (end, last) = looks[0], looks[-1]
                    show(search.findings(), (last - first) / (end - start) if end > start else None)
        finally:
            search.stop()
            ended.exception()  # Waits for its last save.
        show(search.findings(), None)
        ended.result()

    def _show(self, path: Path, findings: Findings, rate: float | None) -> None:
        self.findings, self.path, self.rate = findings, path, rate

    def _end(self, error: str) -> None:
        self.is_running, self.rate, self.error = False, None, error
        if error:
            self._services.messages.fail(f"The search has stopped: {error}")


def _paths(rule: Rule, symmetry: str) -> list[Path]:
    """A name alone may be too long for a file, or be that of two tables."""
    digest = hashlib.sha256(repr((rule.name, rule.definition)).encode()).hexdigest()[:6]
    stem = "-".join((re.sub(r"[^A-Za-z0-9-]", "", rule.name)[:40], symmetry, digest))
    endings = ["", *(f"-{number}" for number in range(2, _MOST_FILES + 1))]
    return [folder() / f"{stem}{ending}.json" for ending in endings]


@contextmanager
def _claimed(rule: Rule, symmetry: str) -> Iterator[tuple[Search, Path]]:
    """A file that another window is using, or that cannot be carried on, is left as it is."""
    reason = "other windows are using them all"
    for path in _paths(rule, symmetry):
        lock = filelock.FileLock(path.with_name(f".{path.name}.lock"))
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            lock.acquire(timeout=0)
        except filelock.Timeout:
            continue
        except OSError as error:
            reason = error.strerror or str(error)
            break
        try:
            try:
                search = Search(None, None, rule, symmetry, path)
            except FileError as error:
                reason = str(error)
                continue
            yield search, path
            return
        finally:
            lock.release()
    raise FileError(f"cannot keep finds in {folder()}: {reason}")
