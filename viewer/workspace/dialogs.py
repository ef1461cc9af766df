"""Questions that the window asks, one at a time. A handler refuses an answer by raising.

What the window is telling or asking the user.
"""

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
"""No bare letter, which may be part of a word that was meant for something else."""


@dataclass(frozen=True)
class Answer:
    label: str
    act: Callable[[], object]
    key: str = ""
    """An answer that writes over a file has none, so that only a click can give it."""


@dataclass(eq=False)
class Dialog:
    title: str
    text: str = field(default="", kw_only=True)
    error: str = field(default="", kw_only=True)
    answers: tuple[Answer, ...] = field(default=(), kw_only=True)
    """Besides Cancel, and the button of a form or a file choice."""
    parent: "Dialog | None" = field(default=None, kw_only=True)
    """What cancelling goes back to."""
    on_cancel: Callable[[], object] = field(default=lambda: None, kw_only=True)


class Question(Dialog):
    """Enter gives the first answer, so that one must lose nothing."""


@dataclass(eq=False)
class Form(Dialog):
    button: str
    values: dict[str, str]
    accept: Callable[[dict[str, str]], object]
    hints: dict[str, str] = field(default_factory=dict)
    choices: dict[str, tuple[str, ...]] = field(default_factory=dict)


@dataclass(eq=False)
class FileDialog(Dialog):
    button: str
    folder: Path
    accept: Callable[[SaveTarget], object]
    name: str = ""
    suffixes: tuple[str, ...] = ()
    """For saving, those allowed. The first is added to a name that has none."""
    wants_folder: bool = False
    entries: list[str] = field(default_factory=list)
    """Folders, which end in a slash, and then files."""
    kinds: tuple[str, ...] = field(default=(), kw_only=True)
    """The suffixes of the files to list; by default, those for saving."""
    lists_all: bool = field(default=False, init=False)
    shown: list[str] = field(default_factory=list, init=False)
    """The entries that are of those kinds, and match what has been typed."""
    highlight: int | None = field(default=None, init=False)
    """Which of those is highlighted. It counts for more than the name."""
    has_system_dialog: bool = field(default=False, init=False)
    """Whether the system has a dialog to offer."""
    uses_system_dialog: bool = field(default=False, init=False)
    """Whether that dialog is open, or is to be."""
    _sought: str = field(default="", init=False)

    def __post_init__(self) -> None:
        self.kinds = self.kinds or self.suffixes
        self.folder = nearest_folder(self.folder)
        try:
            self.enter(self.folder)
        except FileError as error:
            self.error = str(error)

    def enter(self, folder: Path) -> None:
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
        self._sought = ""
        self._filter()

    def go_into(self, name: str) -> None:
        """One of the entries. A name to save under is kept, unless it was typed to find that."""
        if name in self.entries:
            was_sought = bool(self._sought)
            self.enter(Path(name))
            self.name = self.name if self.suffixes and not was_sought else ""

    def take(self, path: Path) -> None:
        """From the system's dialog."""
        with suppress(FileError):
            self.enter(path.parent)
        self.name, self.highlight = str(path), None

    def type(self, text: str) -> None:
        """A path is no filter. The best match is marked, except where that could replace it."""
        self.name, self._sought = text, "" if self._is_path(text) else text.strip()
        self._filter()
        if self._sought and self.shown and not self.suffixes:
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
        """The very name comes first, and then those that start with it."""
        sought = self._sought.casefold()
        kinds = ("/", *self.kinds) if self.kinds and not self.lists_all else ("",)

        def suits(name: str) -> bool:
            folded = name.casefold()
            is_of_kind = folded.endswith(kinds) or folded.removesuffix(".gz").endswith(kinds)
            return name == self._sought or (sought in folded and is_of_kind)

        def rank(name: str) -> tuple[bool, bool]:
            return name.removesuffix("/") != self._sought, not name.casefold().startswith(sought)

        self.shown, self.highlight = sorted(filter(suits, self.entries), key=rank), None

    def chosen(self) -> Path | None:
        """The file that is named. Naming a folder enters it, unless a folder is what is wanted."""
        if self.highlighted.endswith("/") and self.suffixes and not self._sought:
            self.go_into(self.highlighted)
            return None
        path = self.folder / (self.highlighted or expanded(self.name.strip()))
        if self.wants_folder or os.path.isdir(path):  # noqa: PTH112 (never raises)
            self.enter(path)
            self.name = ""
            return self.folder if self.wants_folder else None
        if self.suffixes and not path.suffix[1:2].isalpha():  # As in "gun" and "gun v1.2".
            return path.with_name(path.name + self.suffixes[0])
        return path


@dataclass(eq=False)
class ZipMemberDialog(FileDialog):
    """Among the patterns in a zip, which is the `folder`. They are the `entries`."""

    def __post_init__(self) -> None:
        self._filter()
        self.name = self.entries[0]

    def _is_path(self, text: str) -> bool:
        return False

    def chosen(self) -> Path:
        self.name = self.highlighted or self.name
        if self.name not in self.entries:
            raise FileError(f"{self.folder.name} has no such pattern; choose one from the list")
        return self.folder / self.name


def nearest_folder(folder: Path) -> Path:
    """Absolute, and one that is still there. The working folder itself may have gone."""
    try:
        folder = folder.absolute()
    except OSError:
        folder = expanded("~")
    return next((one for one in (folder, *folder.parents) if os.path.isdir(one)), folder)  # noqa: PTH112


_REMARK_SECONDS = 2.5
_LEAST_FAILURE_SECONDS = 3.0


class Notices:
    def __init__(self) -> None:
        self.remark = ""
        self.remark_ends = 0.0
        self.failure = ""
        """No remark takes its place. It stays until the user has had time to read it, and acts."""
        self.dialog: Dialog | None = None
        self._failed_at = 0.0
        self._waiting: deque[Dialog] = deque()

    def say(self, text: str, seconds: float = _REMARK_SECONDS) -> None:
        self.remark = text
        self.remark_ends = time.perf_counter() + seconds

    def fail(self, message: str) -> None:
        self.failure = message
        self.remark = ""
        self._failed_at = time.perf_counter()

    def user_acted(self) -> None:
        if time.perf_counter() - self._failed_at > _LEAST_FAILURE_SECONDS:
            self.failure = ""

    def ask(self, dialog: Dialog, error: str = "") -> None:
        """Once any that is open has been dealt with."""
        dialog.error = error or dialog.error
        if self.dialog:
            self._waiting.append(dialog)
        else:
            self.dialog = dialog

    def answer(self, answer: Answer | None = None) -> None:
        """None is what Enter gives. Closes the dialog, unless the answer is refused."""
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
            self._take_next()

    def cancel(self) -> None:
        if dialog := self.dialog:
            self.dialog = dialog.parent
            dialog.on_cancel()
        self._take_next()

    def cancel_all(self) -> None:
        while self.dialog:
            self.cancel()

    def _take_next(self) -> None:
        if self.dialog is None and self._waiting:
            self.dialog = self._waiting.popleft()

    def _choose_file(self, choice: FileDialog) -> None:
        path = choice.chosen()
        if path is None:
            self.dialog = choice
        elif choice.suffixes and os.path.lexists(path):
            self.dialog = _name_is_taken(choice, path)
        else:
            choice.accept(SaveTarget(path))


def _name_is_taken(choice: FileDialog, path: Path) -> Question:
    beside, over = SaveTarget(free_name(path)), SaveTarget(path, stamp_of(path))
    return Question(
        f"{path.name} exists already",
        text=f"To keep both, this is saved as {beside.path.name}.",
        answers=(
            Answer("Keep both", lambda: choice.accept(beside), "K"),
            Answer("Replace", lambda: choice.accept(over)),
        ),
        parent=choice,
    )
