"""What is remembered from one launch to the next. Nothing here may stop the window opening.

Several windows share the file, so each writes only what it has changed, over what is there now.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import filelock
import platformdirs

from lifescope.engine.system import notices
from lifescope.engine.system.atomic import expanded, replacing
from lifescope.engine.system.errors import FileError, printable

_MOST_RECENT = 10
_LARGEST_SIDE = 1 << 14
_LOCK_SECONDS = 1.0

Fields = dict[str, Any]


@dataclass
class Settings:
    theme: str = "light"
    width: int = 1280
    height: int = 720
    recent: list[str] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    """The user's own parts of the library."""

    @classmethod
    def load(cls) -> "Settings":
        return cls._of(_read())

    @classmethod
    def _of(cls, saved: Fields) -> "Settings":
        """Each field that is missing or damaged has its default."""
        settings = cls()
        for name, default in asdict(settings).items():
            if type(saved.get(name)) is type(default):
                setattr(settings, name, saved[name])
        settings.recent = [name for name in settings.recent if isinstance(name, str)][:_MOST_RECENT]
        if "folders" not in saved:
            settings.folders = [saved.get("folder", "")]  # Version 0.1.0 had only one.
        settings.folders = list(dict.fromkeys(filter(_can_be_a_folder, settings.folders)))
        if not (0 < settings.width < _LARGEST_SIDE and 0 < settings.height < _LARGEST_SIDE):
            settings.width, settings.height = cls.width, cls.height
        return settings

    def change(self, **fields: Any) -> None:
        self._update(lambda _: fields)

    def remember(self, path: Path) -> None:
        """As the most recent file. `path` is absolute."""

        def put_first(settings: Settings) -> Fields:
            others = [name for name in settings.recent if name != str(path)]
            return {"recent": [str(path), *others][:_MOST_RECENT]}

        self._update(put_first)

    def add_folder(self, path: Path) -> None:
        self._update(lambda now: {"folders": list(dict.fromkeys([*now.folders, str(path)]))})

    def remove_folder(self, path: Path) -> None:
        self._update(lambda now: {"folders": [one for one in now.folders if Path(one) != path]})

    def _update(self, changes_to: Callable[["Settings"], Fields]) -> None:
        changes = changes_to(self)
        with suppress(OSError, FileError):
            _path().parent.mkdir(parents=True, exist_ok=True)
            with filelock.FileLock(_path().with_suffix(".lock"), _LOCK_SECONDS):
                saved = _read()
                changes = changes_to(self._of(saved))
                with replacing(_path()) as file:
                    file.write(json.dumps(saved | changes, indent=2).encode())
        vars(self).update(changes)


def _can_be_a_folder(name: object) -> bool:
    with suppress(FileError):
        return isinstance(name, str) and name != "" and bool(expanded(name))
    return False


def _path() -> Path:
    return platformdirs.user_config_path("lifescope", appauthor=False) / "settings.json"


def _read() -> Fields:
    with suppress(OSError):
        try:
            saved = json.loads(_path().read_bytes() or "{}")
        except (ValueError, RecursionError) as error:
            _set_aside(str(error))
        else:
            return saved if isinstance(saved, dict) else {}
    return {}


def _set_aside(cause: str) -> None:
    """It may have only a slip in it, and the next change would write over it."""
    kept = _path().replace(_path().with_suffix(".damaged.json"))
    notices.tell(printable(f"the settings are not JSON ({cause}); they are kept as {kept}"))
