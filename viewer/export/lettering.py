"""Measures and draws a line of text in an exported picture.

Characters that the built-in font lacks are drawn with the system's fonts.
"""

import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from itertools import groupby, pairwise
from operator import itemgetter
from pathlib import Path

import freetype
from PIL import Image, ImageDraw, ImageFont

from lifescope.engine.system.errors import printable
from lifescope.viewer.view.appearance import Rgb
from lifescope.viewer.view.system_fonts import find_system_fonts, font_folders

_FontFile = tuple[str, int]
"""The path of a font's file, and the font's position within that file."""

_MOST_CHARACTERS = 300
_HALF_CAPITAL = 0.36  # Half the height of a capital letter, in ems.


@dataclass(frozen=True)
class Lettering:
    """The window's font at one size and weight, for drawing text in an exported picture."""

    size: int
    """The font size (the height of an em), in pixels."""
    is_bold: bool = False

    def width_of(self, text: str) -> int:
        return round(sum(font.getlength(run) for font, run in self._runs(text)))

    def shortened(self, text: str, width: int) -> str:
        """Return `text`, cut short with "…" if it is wider than `width` pixels."""
        return _shortened(self, text, width)

    def draw(self, image: Image.Image, left: float, middle: float, text: str, colour: Rgb) -> None:
        """Draw `text` from x = `left`, with its capitals centred on y = `middle`."""
        pen, baseline = ImageDraw.Draw(image), round(middle + _HALF_CAPITAL * self.size)
        for font, run in self._runs(text):
            pen.text((round(left), baseline), run, colour, font, anchor="ls")
            left += font.getlength(run)

    def _runs(self, text: str) -> list[tuple[ImageFont.FreeTypeFont, str]]:
        return [(_font(file, self.size), run) for file, run in _runs(text, self.is_bold)]


@lru_cache(maxsize=256)
def _shortened(lettering: Lettering, text: str, width: int) -> str:
    if lettering.width_of(text) <= width:
        return text
    text = text[:_MOST_CHARACTERS]
    while text and lettering.width_of(text + "…") > width:
        text = text[:-1]
    return text.rstrip() + "…"


@lru_cache(maxsize=256)
def _runs(text: str, is_bold: bool) -> list[tuple[_FontFile, str]]:
    """Split `text` into pieces that each need only one font, ordered from left to right."""
    text = printable(" ".join(text.split())[:_MOST_CHARACTERS])
    fonts = _fonts_for(text, is_bold)
    own = [next((file for file in fonts if _has(file, one)), fonts[0]) for one in text]
    # Spaces and marks between two letters of one font take that font, so a phrase stays one run.
    for start, end in pairwise(at for at, one in enumerate(text) if one.isalpha()):
        if own[start] == own[end] and all(_has(own[end], one) for one in text[start:end]):
            own[start:end] = [own[end]] * (end - start)
    groups = groupby(zip(own, text, strict=True), key=itemgetter(0))
    runs = [(file, "".join(one for _, one in group)) for file, group in groups]
    directions = (unicodedata.bidirectional(one) for one in text if one.isalpha())
    return runs[::-1] if next(directions, "L") in ("R", "AL") else runs


_fallbacks: list[_FontFile] = []  # The system fonts that this process has found so far.
_sought: set[str] = set()  # The characters for which the system fonts have been searched.


def _fonts_for(text: str, is_bold: bool) -> list[_FontFile]:
    """Return the font files to try for `text`: lifescope's own font, and then system fonts.

    More system fonts are searched for if `text` has characters that the known fonts lack.
    """
    fonts = [_built_in(is_bold), *_fallbacks]
    if missing := {one for one in set(text) - _sought if not any(_has(f, one) for f in fonts)}:
        _sought.update(missing)
        found = find_system_fonts(set(map(ord, missing)), font_folders())
        _fallbacks.extend((font.path, font.index) for font in found)
    return [fonts[0], *_fallbacks]


@lru_cache
def _built_in(is_bold: bool) -> _FontFile:
    # The package is only located, since importing it would load a GUI library.
    package = find_spec("imgui_bundle")
    assert package and package.origin
    name = "Roboto-Bold.ttf" if is_bold else "Roboto-Regular.ttf"
    return str(Path(package.origin).parent / "assets" / "fonts" / "Roboto" / name), 0


def _has(file: _FontFile, character: str) -> bool:
    return bool(_face(file).get_char_index(ord(character)))


@lru_cache
def _face(file: _FontFile) -> freetype.Face:
    return freetype.Face(*file)


@lru_cache
def _font(file: _FontFile, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(file[0], size, file[1])
