"""Questions that the window asks, one at a time. A handler refuses an answer by raising."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from lifescope.engine.errors import FileError
from lifescope.engine.support.atomic import expanded


@dataclass(eq=False)
class Dialog:
    title: str
    error: str = field(default="", kw_only=True)
    parent: "Dialog | None" = field(default=None, kw_only=True)
    """What cancelling goes back to."""


@dataclass(eq=False)
class Question(Dialog):
    """Enter gives the first answer."""

    text: str
    answers: dict[str, Callable[[], object]]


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
    accept: Callable[[Path], object]
    name: str = ""
    suffixes: tuple[str, ...] = ()
    """For saving, those allowed. The first is added to a name that has none."""
    wants_folder: bool = False
    entries: list[str] = field(default_factory=list)
    """Folders, which end in a slash, and then files."""

    def __post_init__(self) -> None:
        try:
            self.enter(self.folder)
        except FileError as error:
            self.error = str(error)

    def enter(self, folder: Path) -> None:
        folder = Path(os.path.abspath(folder))  # noqa: PTH100 (also resolves "..")
        try:
            found = [(not entry.is_dir(), entry.name) for entry in os.scandir(folder)]
        except (OSError, ValueError) as error:
            raise FileError(f"cannot list {folder}: {getattr(error, 'strerror', error)}") from None
        found.sort(key=lambda pair: (pair[0], pair[1].lower()))
        shown = (
            pair for pair in found if pair[1][0] != "." and not (pair[0] and self.wants_folder)
        )
        self.folder, self.error = folder, ""
        self.entries = ["../", *(name + "/" * (not is_file) for is_file, name in shown)]

    def chosen(self) -> Path | None:
        """The file that is named. Naming a folder enters it, unless a folder is what is wanted."""
        path = self.folder / expanded(self.name.strip())
        if self.wants_folder or os.path.isdir(path):  # noqa: PTH112 (never raises)
            self.enter(path)
            self.name = ""
            return self.folder if self.wants_folder else None
        return (
            path.with_name(path.name + self.suffixes[0])
            if self.suffixes and not path.suffix
            else path
        )
