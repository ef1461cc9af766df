"""The window's soup search, which belongs to no tab and keeps running when the user switches tabs.

Each rule and symmetry has a file in the user's data folder. The search saves to that file as it
goes, and resumes from it. So its findings outlast the tab, the rule and the window, and the user is
never asked to save them.

The search itself is in `engine/search/`. A background task here starts it, polls it, and posts its
findings to the window.
"""

import hashlib
import re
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
from lifescope.viewer.document.tasks import Task

_POLL_SECONDS = 0.25
_RATE_SAMPLES = 20
_MAX_FILES = 20  # For one rule and symmetry.
_CLOSING_SECONDS = 10


def folder() -> Path:
    """Return the folder in which the viewer saves the results of its soup searches."""
    return platformdirs.user_data_path("lifescope", appauthor=False) / "searches"


class Searcher:
    """The window's soup search: its rule, its results, and the commands that start and stop it."""

    def __init__(self, services: Services) -> None:
        self.rule: Rule | None = None
        self.symmetry = "C1"
        self.findings: Findings | None = None
        """The soup search's results for `rule` and `symmetry`, from this and earlier launches."""
        self.path: Path | None = None
        """The file in which the soup search's results are saved."""
        self.rate: float | None = None
        """The number of soups searched per second, once there are enough samples to tell."""
        self.error = ""
        self._services = services
        self._reading: Task | None = None
        self._searching: Task | None = None

    @property
    def is_running(self) -> bool:
        return self._searching is not None and self._searching.is_active

    @property
    def is_stopping(self) -> bool:
        return self.is_running and self._searching is not None and self._searching.should_stop()

    def choose(self, rule: Rule, symmetry: str) -> None:
        """Select the soup search's rule and symmetry, and load what earlier searches found.

        This does nothing while a search is running.
        """
        if self.is_running or (rule, symmetry) == (self.rule, self.symmetry):
            return
        if self.findings:
            kept = f"The results for {self.rule and self.rule.name} are saved in {self.path}"
            self._services.messages.say(kept, 6)
        self.rule, self.symmetry = rule, symmetry
        self.findings, self.path, self.error = None, None, ""
        if self._reading:
            self._reading.cancel()
        if has_census(rule):
            self._reading = Task("findings", self._services.mailbox)
            self._reading.start(partial(_read_findings, rule, symmetry), self._show_saved)

    def start(self) -> None:
        if self.rule and not self.is_running:
            self.rate, self.error = None, ""
            task = self._searching = Task("searcher", self._services.mailbox)
            task.start(partial(self._run, task, self.rule, self.symmetry), on_error=self._fail)

    def stop(self) -> None:
        """Ask the soup search to save its results and stop, without waiting for it."""
        if self._searching:
            self._searching.stop()

    def close(self) -> None:
        """Stop the soup search, and wait until its results are saved and its processes end.

        The wait lasts at most `_CLOSING_SECONDS`.
        """
        if self._searching:
            self._searching.stop()
            self._searching.wait(_CLOSING_SECONDS)

    def _run(self, task: Task, rule: Rule, symmetry: str) -> None:
        """Run a soup search until it is stopped or fails. This runs on the thread of `task`."""
        with claim_search_file(rule, symmetry) as (search, path):
            _watch(search, task, lambda *seen: task.post(partial(self._show, path, *seen)))

    def _show_saved(self, saved: tuple[Findings, Path] | None) -> None:
        if saved and not self.findings:
            self.findings, self.path = saved

    def _show(self, path: Path, findings: Findings, rate: float | None) -> None:
        self.findings, self.path, self.rate = findings, path, rate

    def _fail(self, error: Exception) -> None:
        self.rate, self.error = None, describe_error(error)
        self._services.messages.fail(f"The search has stopped: {self.error}")


def _read_findings(rule: Rule, symmetry: str) -> tuple[Findings, Path] | None:
    """Return the saved results of a soup search with this rule and symmetry, and their file's path.

    Of several files, the first that can be read is used. Return None if there is none.
    """
    for path in filter(Path.exists, _paths(rule, symmetry)):
        with suppress(FileError):
            return Search(None, None, rule, symmetry, path).findings(), path
    return None


def _watch(search: Search, task: Task, show: Callable[[Findings, float | None], None]) -> None:
    """Run a soup search until `task` is stopped, reporting its progress to `show`.

    `show` gets the results so far, and the number of soups searched per second if that is known.
    """
    shown = search.totals
    show(search.findings(), None)
    samples: deque[tuple[float, int]] = deque(maxlen=_RATE_SAMPLES)
    ended = search.start()
    try:
        while not ended.done():
            task.sleep(_POLL_SECONDS)
            if task.should_stop():
                break
            if search.totals is not shown:
                shown = search.totals
                samples.append((time.monotonic(), shown.soups))
                (start, first), (end, last) = samples[0], samples[-1]
                show(search.findings(), (last - first) / (end - start) if end > start else None)
    finally:
        search.stop()
        ended.exception()  # Waits for its last save.
    show(search.findings(), None)
    ended.result()


def _paths(rule: Rule, symmetry: str) -> list[Path]:
    """Return the paths at which a soup search with this rule and symmetry may save its results.

    There are several, so that several windows can search at once. A file's name includes a hash of
    the rule, because the rule's name may be too long, or may be shared by two different tables.
    """
    digest = hashlib.sha256(repr((rule.name, rule.definition)).encode()).hexdigest()[:6]
    stem = "-".join((re.sub(r"[^A-Za-z0-9-]", "", rule.name)[:40], symmetry, digest))
    endings = ["", *(f"-{number}" for number in range(2, _MAX_FILES + 1))]
    return [folder() / f"{stem}{ending}.json" for ending in endings]


@contextmanager
def claim_search_file(rule: Rule, symmetry: str) -> Iterator[tuple[Search, Path]]:
    """Lock a results file for a soup search, and yield `(search, path)`.

    The `Search` resumes from the results in that file. Several file names are tried in turn: a file
    that another window is using, or that cannot be resumed, is skipped and left as it is.
    """
    reason = "other windows are using all the files for this rule and symmetry"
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
    raise FileError(f"cannot save the results in {folder()}: {reason}")
