"""The messages and dialogs that the window shows, as plain data with no GUI library.

A dialog is a `Question` (buttons), a `Form` (text fields) or a `FileDialog`. `Notices` holds the
one that is open and queues the rest. The panels in `viewer/ui/` draw them.

A dialog's callback refuses an answer by raising a `LifescopeError`. The dialog then stays open and
shows the error.
"""

import math
import os
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from lifescope.engine.formats.origin import stamp_of
from lifescope.engine.system.atomic import expanded, free_name
from lifescope.engine.system.errors import FileError, LifescopeError
from lifescope.viewer.document.error_messages import describe_error
from lifescope.viewer.document.saving import SaveTarget

DISCARD_KEY = "Ctrl+D"
"""The shortcut for a dialog's Discard button. It has Ctrl, so stray typing cannot lose edits."""
_REMARK_SECONDS = 2.5
_MIN_FAILURE_SECONDS = 3.0
_REACTION_SECONDS = 0.5  # A key or a click this soon after an error does not dismiss it.


@dataclass(frozen=True)
class Answer:
    """One of a dialog's buttons, and the function that it calls."""

    label: str
    act: Callable[[], object]
    key: str = ""
    """The keyboard shortcut of this dialog button, or "" if it has none.

    A button that overwrites a file has none, and must be clicked.
    """


@dataclass(eq=False)
class Dialog:
    """The parts that every dialog has. Only one dialog is open at a time."""

    title: str
    text: str = field(default="", kw_only=True)
    error: str = field(default="", kw_only=True)
    answers: tuple[Answer, ...] = field(default=(), kw_only=True)
    """The dialog's extra buttons.

    They do not include Cancel, nor the main button of a `Form` or `FileDialog`.
    """
    parent: "Dialog | None" = field(default=None, kw_only=True)
    """The earlier dialog that led to this one, and that reopens if this one is cancelled."""
    on_cancel: Callable[[], object] = field(default=lambda: None, kw_only=True)


class Question(Dialog):
    """A dialog with only buttons. Enter presses the first, which must therefore never lose data."""


@dataclass(eq=False)
class Form(Dialog):
    """A dialog with labelled text fields and drop-down lists."""

    button: str
    """The label of the form's main button. Pressing that button calls `accept` with `values`."""
    values: dict[str, str]
    """The text in each of the form's fields, keyed by the field's label."""
    accept: Callable[[dict[str, str]], object]
    hints: dict[str, str] = field(default_factory=dict)
    """The placeholder that each of the form's text fields shows while empty, keyed by its label."""
    choices: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The options in each of the form's drop-down lists, keyed by the list's label."""


@dataclass(eq=False)
class FileDialog(Dialog):
    """A dialog that chooses a file to open, a file to save to, or a folder.

    Typing filters the list, unless the text looks like a path.
    """

    button: str
    """The label of the file dialog's main button, which calls `accept` with the chosen path."""
    folder: Path
    accept: Callable[[SaveTarget], object]
    name: str = ""
    """The text in the file dialog's name field: a file's name or a path."""
    suffixes: tuple[str, ...] = ()
    """The suffixes that a file may be saved with; empty if this file dialog is not for saving.

    The first is added to a name that has no suffix.
    """
    wants_folder: bool = False
    entries: list[str] = field(default_factory=list)
    """The names in the file dialog's `folder`: subfolders, ending in a slash, and then files."""
    kinds: tuple[str, ...] = field(default=(), kw_only=True)
    """The suffixes of the files that the dialog lists.

    If this is empty, the dialog lists the types of file that it can save (`self.suffixes`).
    """
    lists_all: bool = field(default=False, init=False)
    """Whether the user has asked the file dialog to list all files, whatever their suffix."""
    shown: list[str] = field(default_factory=list, init=False)
    """The names that the file dialog lists, after filtering by suffix and by the typed text."""
    highlight: int | None = field(default=None, init=False)
    """The index in `shown` of the file dialog's highlighted file or folder, or None.

    Pressing Enter chooses the highlighted one, and not the name that was typed.
    """
    has_system_dialog: bool = field(default=False, init=False)
    """Whether the operating system's own file dialog is available."""
    uses_system_dialog: bool = field(default=False, init=False)
    """Whether the operating system's file dialog is open, or is about to be."""
    _query: str = field(default="", init=False)

    def __post_init__(self) -> None:
        self.kinds = self.kinds or self.suffixes
        self.folder = nearest_folder(self.folder)
        try:
            self.enter(self.folder)
        except FileError as error:
            self.error = str(error)

    def enter(self, folder: Path) -> None:
        """Show the contents of `folder` in the file dialog, or raise `FileError`.

        `folder` may be relative to the folder that is showing.
        """
        folder = Path(os.path.normpath(self.folder / folder))
        try:
            with os.scandir(folder) as found:
                shown = [entry for entry in found if not entry.name.startswith(".")]
                folders = [entry.name + "/" for entry in shown if entry.is_dir()]
                files = [entry.name for entry in shown if not entry.is_dir()]
        except (OSError, ValueError) as error:
            raise FileError(f"cannot list {folder}: {getattr(error, 'strerror', error)}") from None
        self.folder, self.error = folder, ""
        self.entries = ["../", *sorted(folders, key=str.lower)]
        if not self.wants_folder:
            self.entries += sorted(files, key=str.lower)
        self._query = ""
        self._filter()

    def go_into(self, name: str) -> None:
        """Make the file dialog show the contents of `name`, a subfolder that it lists.

        In a dialog for saving, the typed file name is kept, unless it was typed in order to find
        the subfolder.
        """
        if name in self.entries:
            was_query = bool(self._query)
            self.enter(Path(name))
            self.name = self.name if self.suffixes and not was_query else ""

    def take(self, path: Path) -> None:
        """Fill in this file dialog with the `path` chosen in the operating system's own dialog."""
        with suppress(FileError):
            self.enter(path.parent)
        self.name, self.highlight = str(path), None

    def type(self, text: str) -> None:
        """Put `text` in the file dialog's name field, and list only the files that match it.

        If `text` is a path, the files are not filtered. The best match is highlighted, but not when
        saving, where Enter could then overwrite that file.
        """
        self.name, self._query = text, "" if self._is_path(text) else text.strip()
        self._filter()
        if self._query and self.shown and not self.suffixes:
            self.highlight = 0

    def list_all(self, lists_all: bool) -> None:
        self.lists_all = lists_all
        self._filter()

    def move_highlight(self, steps: int) -> None:
        if self.shown:
            start = -1 if self.highlight is None else self.highlight
            self.highlight = max(0, min(len(self.shown) - 1, start + steps))

    @property
    def highlighted(self) -> str:
        return "" if self.highlight is None else self.shown[self.highlight]

    def _is_path(self, text: str) -> bool:
        return text.lstrip().startswith(("~", ".")) or "/" in text or os.sep in text

    def _filter(self) -> None:
        """Work out which names the file dialog lists, from their suffixes and the typed text.

        An exact match comes first, and then the names that start with that text.
        """
        query = self._query.casefold()
        kinds = ("/", *self.kinds) if self.kinds and not self.lists_all else ("",)

        def matches(name: str) -> bool:
            folded = name.casefold()
            is_of_kind = folded.endswith(kinds) or folded.removesuffix(".gz").endswith(kinds)
            return name == self._query or (query in folded and is_of_kind)

        def rank(name: str) -> tuple[bool, bool]:
            return name.removesuffix("/") != self._query, not name.casefold().startswith(query)

        self.shown, self.highlight = sorted(filter(matches, self.entries), key=rank), None

    def chosen(self) -> Path | None:
        """Return the path chosen in the file dialog, or None if the dialog is to stay open.

        Choosing a folder enters it, and returns None unless `wants_folder` is set.
        """
        if self.highlighted.endswith("/") and self.suffixes and not self._query:
            self.go_into(self.highlighted)
            return None
        path = self.folder / (self.highlighted or expanded(self.name.strip()))
        if self.wants_folder or os.path.isdir(path):  # noqa: PTH112 (never raises)
            self.enter(path)
            self.name = ""
            return self.folder if self.wants_folder else None
        if self.suffixes and not path.suffix[1:2].isalpha():  # No suffix: "gun", "gun v1.2".
            return path.with_name(path.name + self.suffixes[0])
        return path


@dataclass(eq=False)
class MemberDialog(FileDialog):
    """A dialog that chooses a pattern in a zip, or a variable in a NetCDF file.

    `folder` is that file, and `entries` its patterns or variables.
    """

    def __post_init__(self) -> None:
        self._filter()
        self.name = self.entries[0]

    def _is_path(self, text: str) -> bool:
        return False

    def chosen(self) -> Path:
        self.name = self.highlighted or self.name
        if self.name not in self.entries:
            raise FileError(
                f"{self.folder.name} has no such pattern or variable; choose one from the list"
            )
        return self.folder / self.name


def nearest_folder(folder: Path) -> Path:
    """Return the absolute path of `folder`, or of its nearest ancestor that exists.

    If `folder` is relative and the working folder has been deleted, return the home folder.
    """
    try:
        folder = folder.absolute()
    except OSError:
        folder = expanded("~")
    return next((one for one in (folder, *folder.parents) if os.path.isdir(one)), folder)  # noqa: PTH112


class Notices:
    """The brief message, the error message and the dialog that the window is showing, if any."""

    def __init__(self) -> None:
        self.remark = ""
        """A brief message that disappears by itself, such as "Saved gun.rle"."""
        self.remark_ends = 0.0
        """The `time.perf_counter()` at which the brief message in `remark` is to disappear."""
        self.failure = ""
        """The error message that is showing, or "".

        It stays until the user presses a key or clicks, or until `withdraw` is called. Even then it
        stays for long enough to be read.
        """
        self._failure_ends = math.inf
        """The `time.perf_counter()` at which the window is to stop showing its error message.

        It is infinite until the message is dismissed. A message that is dismissed very soon stays
        for long enough to be read.
        """
        self.dialog: Dialog | None = None
        self._failed_at = 0.0
        self._waiting: deque[Dialog] = deque()

    def say(self, text: str, seconds: float = _REMARK_SECONDS) -> None:
        """Show `text` as a brief message, which disappears after `seconds`."""
        self.remark = text
        self.remark_ends = time.perf_counter() + seconds

    def fail(self, message: str) -> None:
        """Show the error message `message`, and remove any brief status message."""
        self.failure = message
        self.remark = ""
        self._failed_at, self._failure_ends = time.perf_counter(), math.inf

    def withdraw(self, message: str) -> None:
        """Remove the error message `message` if it is showing, once the user can have read it."""
        if message == self.failure:
            self._failure_ends = self._failed_at + _MIN_FAILURE_SECONDS
            if time.perf_counter() >= self._failure_ends:
                self.failure = ""

    def user_acted(self) -> None:
        """Withdraw the error message, because the user has pressed a key or clicked."""
        if time.perf_counter() - self._failed_at > _REACTION_SECONDS:
            self.withdraw(self.failure)

    def expire(self, now: float) -> None:
        """Remove the messages whose time is up. `now` is the time from `time.perf_counter()`."""
        if now >= self.remark_ends:
            self.remark = ""
        if now >= self._failure_ends:
            self.failure = ""

    def seconds_to_expiry(self, now: float) -> float | None:
        """Return how long it is until a message disappears by itself, or None if none will."""
        ends = min(
            self.remark_ends if self.remark else math.inf,
            self._failure_ends if self.failure else math.inf,
        )
        return max(0, ends - now) if ends < math.inf else None

    def ask(self, dialog: Dialog, error: str = "") -> None:
        """Open `dialog`, or queue it if another is open. `error` is a message to show in it."""
        dialog.error = error or dialog.error
        if self.dialog:
            self._waiting.append(dialog)
        else:
            self.dialog = dialog

    def answer(self, answer: Answer | None = None) -> None:
        """Press the button `answer` of the open dialog, or by default the one that Enter presses.

        The dialog closes, unless the button's callback raises a `LifescopeError` for it to show.
        """
        dialog, self.dialog = self.dialog, None
        assert dialog
        try:
            if answer or isinstance(dialog, Question):
                (answer or dialog.answers[0]).act()
            elif isinstance(dialog, Form):
                dialog.accept(dialog.values)
            elif isinstance(dialog, FileDialog):
                self._choose_file(dialog)
        except LifescopeError as error:
            self.ask(dialog, describe_error(error))
        finally:
            self._open_next()

    def cancel(self) -> None:
        """Cancel the open dialog, and reopen the dialog that led to it.

        If no dialog led to it, open the next one in the queue.
        """
        if dialog := self.dialog:
            self.dialog = dialog.parent
            dialog.on_cancel()
        self._open_next()

    def cancel_all(self) -> None:
        while self.dialog:
            self.cancel()

    def _open_next(self) -> None:
        if self.dialog is None and self._waiting:
            self.dialog = self._waiting.popleft()

    def _choose_file(self, dialog: FileDialog) -> None:
        path = dialog.chosen()
        if path is None:
            self.dialog = dialog
        elif dialog.suffixes and os.path.lexists(path):
            self.dialog = _ask_about_existing_file(dialog, path)
        else:
            dialog.accept(SaveTarget(path))


def _ask_about_existing_file(dialog: FileDialog, path: Path) -> Question:
    """Return the question to ask when the user saves under a name that is taken."""
    beside, over = SaveTarget(free_name(path)), SaveTarget(path, stamp_of(path))
    return Question(
        f"{path.name} already exists",
        text=f"If you keep both, the new file is saved as {beside.path.name}.",
        answers=(
            Answer("Keep both", lambda: dialog.accept(beside), "K"),
            Answer("Replace", lambda: dialog.accept(over)),
        ),
        parent=dialog,
    )
