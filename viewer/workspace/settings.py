"""What is remembered from one launch to the next. Nothing here may stop the window opening."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

import platformdirs

from lifescope.engine.errors import FileError
from lifescope.engine.support.atomic import replacing

_MOST_RECENT = 10


def _path() -> Path:
    return platformdirs.user_config_path("lifescope", appauthor=False) / "settings.json"


@dataclass
class Settings:
    theme: str = "light"
    width: int = 1280
    height: int = 720
    recent: list[str] = field(default_factory=list)
    folder: str = ""
    """The user's own part of the library."""

    @classmethod
    def load(cls) -> "Settings":
        """Each field that is missing or damaged has its default."""
        settings = cls()
        with suppress(OSError, ValueError, RecursionError, AttributeError):
            saved = json.loads(_path().read_bytes())
            for name, default in asdict(settings).items():
                if type(saved.get(name)) is type(default):
                    setattr(settings, name, saved[name])
        settings.recent = [name for name in settings.recent if isinstance(name, str)][:_MOST_RECENT]
        if not (0 < settings.width < 1 << 14 and 0 < settings.height < 1 << 14):
            settings.width, settings.height = cls.width, cls.height
        return settings

    def save(self) -> None:
        with suppress(OSError, FileError):
            _path().parent.mkdir(parents=True, exist_ok=True)
            with replacing(_path()) as file:
                file.write(json.dumps(asdict(self), indent=2).encode())

    def remember(self, path: Path) -> None:
        name = str(path.absolute())
        self.recent = [name, *(other for other in self.recent if other != name)][:_MOST_RECENT]
        self.save()
