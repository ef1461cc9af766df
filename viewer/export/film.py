"""What a picture or a film is to show."""

from dataclasses import dataclass
from numbers import Real
from pathlib import Path

from lifescope.engine.errors import FileError, OptionError
from lifescope.engine.support import atomic
from lifescope.engine.support.extras import require
from lifescope.engine.support.numbers import whole_number
from lifescope.viewer.view.themes import theme_named
from lifescope.viewer.view.viewport import Viewport

_MAX_SIDE = 4096  # With hexagons' shear, the texture is within the 8192 that every adapter allows.
_MAX_FPS = 240
_MAX_GIF_FPS = 50  # Browsers slow down a GIF whose frames last under 20 ms.
_MAX_FRAMES = 1_000_000


@dataclass(frozen=True)
class Film:
    generations: int = 0
    frames: int | None = None
    every: int = 1
    fps: float = 10
    pixels: tuple[int, int] | None = None
    region: tuple[int, int, int, int] | None = None
    follow: bool = False
    theme: str = "light"
    view: Viewport | None = None
    """The window's, in place of `pixels` and `region`."""

    def __post_init__(self) -> None:
        theme_named(self.theme)
        whole_number(self.generations, "the number of generations", 0)
        whole_number(self.every, "the generations between frames", 1)
        frames = 1 if self.frames is None else self.frames
        if whole_number(frames, "the number of frames", 1) > _MAX_FRAMES:
            raise OptionError(f"a film has at most {_MAX_FRAMES:,} frames; ask for fewer")
        if not (isinstance(self.fps, Real) and 0.01 <= self.fps <= _MAX_FPS):
            raise OptionError(f"the frame rate must be from 0.01 to {_MAX_FPS}, not {self.fps!r}")
        sides = [whole_number(side, "a side in pixels", 1) for side in self.pixels or ()]
        if any(side > _MAX_SIDE for side in sides):
            raise OptionError(f"a picture is at most {_MAX_SIDE} pixels a side; ask for fewer")
        if self.region and self.follow:
            raise OptionError("a fixed region cannot follow the pattern; give only one of the two")
        for side in self.region[2:] if self.region else ():
            whole_number(side, "a side of the region", 1)

    def check(self, path: Path) -> None:
        """Refuses now what would fail after a long run."""
        suffix = path.suffix.lower()
        if suffix not in (".png", ".gif", ".mp4"):
            raise FileError(
                f"{path}: the name gives no picture format; end it in .png, .gif or .mp4"
            )
        if suffix == ".png" and self.frames not in (None, 1):
            raise OptionError(f"{path}: a PNG holds one frame; end the name in .gif or .mp4")
        if suffix == ".gif" and self.fps > _MAX_GIF_FPS:
            raise OptionError(f"a GIF shows at most {_MAX_GIF_FPS} frames a second; use .mp4")
        if suffix == ".mp4":
            require("av", "video", "MP4")
            if self.pixels and (self.pixels[0] % 2 or self.pixels[1] % 2):
                raise OptionError("the sides of an MP4 are even numbers of pixels; add one")
        atomic.check_destination(path)
