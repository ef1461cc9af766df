"""Measures and draws a panel's legends in an exported picture.

Each legend is a block. Blocks are stacked in a column beside the cells, and colour bars stretch to
fill it. Blocks that do not fit start another column. The constants are in ems (multiples of the
text's size), and all other lengths are in pixels.

    fire
    ■ burning
    ■ burnt

    █─ 800  ┐
    ▓─ 400  │ the title, rotated
    ░─ 0    ┘
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from lifescope.viewer.export.lettering import Lettering
from lifescope.viewer.view.legends import ColourBar, Legend, Swatch, Swatches, Tick
from lifescope.viewer.view.themes import Theme, as_bytes

_GAP, _LINE = 1.0, 1.45
_SMALL = 0.9  # The size of the text beside a swatch or a tick.
_LONGEST_LABEL = 18
_BAR_WIDTH, _TICK, _SHORTEST_BAR, _LONGEST_TURNED_TITLE = 1.0, 0.3, 7, 14


def line_width(em: int) -> int:
    return max(1, round(em / 20))


@dataclass(frozen=True)
class _SwatchBlock:
    """A part of an exported picture's legend: a list of named colour swatches under a title."""

    title: str | None
    """The title above a legend's colour swatches. "" leaves a blank line, and None no line."""
    swatches: Sequence[Swatch]
    em: int

    @property
    def width(self) -> int:
        em = self.em
        labels = (Lettering(round(_SMALL * em)).width_of(one.label) for one in self.swatches)
        widest = max(Lettering(em).width_of(self.title or ""), _LINE * em + max(labels))
        return math.ceil(min(widest, _LONGEST_LABEL * em))

    @property
    def height(self) -> int:
        lines = len(self.swatches) + (self.title is not None)
        return round(self.em * (1 + _LINE * (lines - 1)))

    def draw(self, image: Image.Image, left: int, top: int, height: int, theme: Theme) -> None:
        em, width, ink = self.em, self.width, as_bytes(theme.text)
        large, small = Lettering(em), Lettering(round(_SMALL * em))
        if self.title:
            large.draw(image, left, top + em / 2, large.shortened(self.title, width), ink)
        for line, swatch in enumerate(self.swatches, self.title is not None):
            y = top + round(line * _LINE * em)
            if swatch.colour[3]:
                patch = np.full((em, em, 4), swatch.colour, np.uint8)
                _paste_with_border(image, patch, left, y, 1, theme)
            label = small.shortened(swatch.label, math.ceil(width - _LINE * em))
            small.draw(image, left + _LINE * em, y + em / 2, label, ink)


@dataclass(frozen=True)
class _BarBlock:
    """A colour bar in an exported picture, with its ticks and its title on its right."""

    bar: ColourBar
    em: int

    @property
    def _small(self) -> Lettering:
        return Lettering(round(_SMALL * self.em))

    @property
    def _labels_end(self) -> int:
        widest = max((self._small.width_of(tick.text) for tick in self.bar.ticks), default=0)
        return round((_BAR_WIDTH + 2 * _TICK) * self.em) + widest

    @property
    def width(self) -> int:
        title = round(1.8 * self.em) if self.bar.title else 0
        return max(self._labels_end + title, self._small.width_of(self.bar.offset))

    @property
    def height(self) -> int:
        title = min(Lettering(self.em).width_of(self.bar.title), _LONGEST_TURNED_TITLE * self.em)
        return max(title, _SHORTEST_BAR * self.em)

    def draw(self, image: Image.Image, left: int, top: int, height: int, theme: Theme) -> None:
        bar, em, ink, thickness = self.bar, self.em, as_bytes(theme.text), line_width(self.em)
        if bar.title:
            self._draw_title(image, left + self._labels_end + round(0.3 * em), top, height, theme)
        if bar.offset:
            self._small.draw(image, left, top + em / 2, bar.offset, ink)
            top, height = top + 2 * em, height - 2 * em
        colours = np.array(bar.colours, np.uint8)[:, None]
        bands = ((np.arange(height)[::-1] + 0.5) * len(colours) / height).astype(int)
        width = round(_BAR_WIDTH * em)
        _paste_with_border(image, colours[bands].repeat(width, axis=1), left, top, thickness, theme)
        pen, right = ImageDraw.Draw(image), left + width
        for tick in _spaced(bar.ticks, 1.2 * em / height):
            y = top - thickness + round((1 - tick.position) * (height + thickness))
            pen.rectangle((right, y, right + _TICK * em, y + thickness - 1), as_bytes(theme.edge))
            self._small.draw(image, right + 2 * _TICK * em, y + thickness / 2, tick.text, ink)

    def _draw_title(self, image: Image.Image, x: int, top: int, height: int, theme: Theme) -> None:
        large = Lettering(self.em)
        title = large.shortened(self.bar.title, height)
        strip = Image.new("RGB", (height, round(1.5 * self.em)), as_bytes(theme.background))
        start = (height - large.width_of(title)) / 2
        large.draw(strip, start, strip.height / 2, title, as_bytes(theme.text))
        image.paste(strip.transpose(Image.Transpose.ROTATE_90), (x, top))


def _spaced(ticks: Sequence[Tick], least: float) -> Sequence[Tick]:
    """Thin out a colour bar's ticks evenly, leaving gaps of at least `least` times its length."""
    for stride in range(1, len(ticks)):
        if np.diff([one.position for one in ticks[::stride]]).min() >= least:
            return ticks[::stride]
    return ticks[:1]


def _paste_with_border(
    image: Image.Image, rgba: NDArray[np.uint8], left: int, top: int, thickness: int, theme: Theme
) -> None:
    """Lay an array of RGBA pixels over `image`, and draw a line round it."""
    patch = Image.fromarray(rgba)
    image.paste(patch, (left, top), patch)
    draw_border(image, left, top, patch.size, thickness, theme)


def draw_border(
    image: Image.Image, left: int, top: int, size: tuple[int, int], thickness: int, theme: Theme
) -> None:
    """Draw a line just outside a rectangle of pixels."""
    right, bottom = left + size[0] + thickness - 1, top + size[1] + thickness - 1
    corners = left - thickness, top - thickness, right, bottom
    ImageDraw.Draw(image).rectangle(corners, None, as_bytes(theme.edge), thickness)


_Block = _SwatchBlock | _BarBlock


class LegendColumns:
    """The legends beside one view of cells in an exported picture, arranged in columns.

    A column is at most `tallest` pixels high, if possible.
    """

    def __init__(self, legends: Sequence[Legend], em: int, tallest: int) -> None:
        self._gap = round(_GAP * em)
        self._columns: list[list[_Block]] = []
        for block in (one for legend in legends for one in _blocks_of(legend, em, tallest)):
            if self._columns and self._height_of([*self._columns[-1], block]) <= tallest:
                self._columns[-1].append(block)
            else:
                self._columns.append([block])
        self.width = sum(map(self._width_of, self._columns))
        """The width in pixels of the colour legends beside one view of cells in an exported image.

        It includes the gap to the left of each column of legends.
        """
        self.height = max(map(self._height_of, self._columns), default=0)
        """The height in pixels of the tallest column of legends, before colour bars stretch."""

    def _width_of(self, column: list[_Block]) -> int:
        return self._gap + max(block.width for block in column)

    def _height_of(self, column: list[_Block]) -> int:
        return sum(block.height + 3 * self._gap // 2 for block in column) - 3 * self._gap // 2

    def draw(self, image: Image.Image, left: int, top: int, height: int, theme: Theme) -> None:
        for column in self._columns:
            bars = sum(isinstance(block, _BarBlock) for block in column)
            y, spare = top, max(0, height - self._height_of(column)) // max(1, bars)
            for block in column:
                own = block.height + spare * isinstance(block, _BarBlock)
                block.draw(image, left + self._gap, y, own, theme)
                y += own + 3 * self._gap // 2
            left += self._width_of(column)


def _blocks_of(legend: Legend, em: int, tallest: int) -> Iterator[_Block]:
    """Yield the drawable parts of a legend: one colour bar, or lists of colour swatches.

    A list that would be more than `tallest` pixels high is split into lists of similar length.
    """
    if not isinstance(legend, Swatches):
        yield _BarBlock(legend, em)
        return
    swatches, title = legend.swatches, legend.title or None
    most = max(1, int((tallest / em - 1) / _LINE) + (title is None))
    rows = math.ceil(len(swatches) / math.ceil(len(swatches) / most))
    for first in range(0, len(swatches), rows):
        yield _SwatchBlock("" if first and title else title, swatches[first : first + rows], em)
