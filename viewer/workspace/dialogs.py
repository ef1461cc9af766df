"""Questions that the window asks, one at a time. A handler refuses an answer by raising."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from lifescope.engine.errors import FileError
from lifescope.engine.support.atomic import expanded
from lifescope.viewer.document.saving import Target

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
class FileChoice(Dialog):
    button: str
    folder: Path
    accept: Callable[[Target], object]
    name: str = ""
    suffixes: tuple[str, ...] = ()
    """For saving, those allowed. The first is added to a name that has none."""
    wants_folder: bool = False
    entries: list[str] = field(default_factory=list)
    """Folders, which end in a slash, and then files."""

    def __post_init__(self) -> None:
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

    def chosen(self) -> Path | None:
        """The file that is named. Naming a folder enters it, unless a folder is what is wanted."""
        path = self.folder / expanded(self.name.strip())
        if self.wants_folder or os.path.isdir(path):  # noqa: PTH112 (never raises)
            self.enter(path)
            self.name = ""
            return self.folder if self.wants_folder else None
        if self.suffixes and not path.suffix[1:2].isalpha():  # As in "gun" and "gun v1.2".
            return path.with_name(path.name + self.suffixes[0])
        return path


@dataclass(eq=False)
class MemberChoice(FileChoice):
    """Among the patterns in a zip, which is the `folder`. They are the `entries`."""

    def __post_init__(self) -> None:
        self.name = self.entries[0]

    def chosen(self) -> Path:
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
