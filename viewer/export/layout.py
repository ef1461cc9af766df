"""Arranges panels and their captions in an exported picture, and draws the captions.

    Name                                       heading
    generation 40
    u                    v                     titles
    ┌────────┐ █ 1       ┌────────┐ █ 0.4
    │ cells  │ ▒         │ cells  │ ▒          each panel's cells, and its legends
    └────────┘ ░ 0       └────────┘ ░ 0

Lengths are multiples of the *em*, the size of the text, which grows with the picture. If the user
gives the picture's size, the cells get the room that the captions leave. Otherwise the picture
grows to hold both. A film has one `Layout` for all its frames, so that its captions never move.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from PIL import Image

from lifescope.engine.grid.geometry import Rect
from lifescope.engine.system import notices
from lifescope.viewer.export.captions import Captions
from lifescope.viewer.export.legend_blocks import LegendColumns, draw_border, line_width
from lifescope.viewer.export.lettering import Lettering
from lifescope.viewer.view.themes import Theme, as_bytes
from lifescope.viewer.view.viewport import Viewport, middle_of

Size = tuple[int, int]

_USUAL_EM = 14  # The smallest text in pixels, if the picture can grow to hold its captions.
_LEAST_EM = 8  # The smallest text in pixels, if the user has given the picture's size.
_EMS_ACROSS = 43  # The text is sized so that a square picture is this many ems across.
_BARE_GAP = 8  # The pixels between panels that have no captions.
_LEAST_SHARE = 0.35  # Cells get at least this share of each side of a picture of a given size.
_BEST_ASPECT = 16 / 9
# These lengths are in ems.
_MARGIN, _GAP = 1.3, 1.8
_NAME_SIZE, _NAME_LINE, _MOMENT_LINE, _TITLE_LINE = 1.35, 1.7, 1.5, 1.7
_SHORTEST_COLUMN, _NARROWEST, _LONGEST_NAME = 16, 11, 40


@dataclass(frozen=True)
class Layout:
    """The positions of an exported picture's panels (its views of cells) and captions."""

    size: Size
    """The width and height of a whole exported picture, with its captions, in pixels."""
    view: Viewport
    """The viewport shared by all the panels (views of cells) in an exported picture.

    In a video it is the viewport of the first frame.
    """
    corners: tuple[Size, ...] = ((0, 0),)
    """The top left pixel of each panel (a view of cells) in an exported picture."""
    em: int = 0
    """The font size of an exported picture's captions in pixels, or 0 if it has none."""
    tallest: int = 0
    """The height in pixels at which an exported picture's legends wrap into a new column.

    It is 0 if legends are not drawn.
    """

    @classmethod
    def around(cls, view: Viewport, captions: Captions) -> "Layout":
        """Lay out an exported picture just large enough for its captions and its panels of cells.

        Each panel has the size of the viewport `view`. The number of columns of panels is chosen to
        keep the picture small and near 16:9.
        """
        count = len(captions.panels)
        # A short, wide picture gets shrunk to fit a slide, so its text size follows its width.
        side = max(1.25 * math.sqrt(count * view.width * view.height), 0.8 * view.width)
        em = 0 if captions.is_bare else max(_USUAL_EM, round(side / _EMS_ACROSS))
        tallest = max(view.height, _SHORTEST_COLUMN * em)

        def badness(layout: Layout) -> float:
            width, height = layout.size
            return abs(math.log(width / height / _BEST_ASPECT)) + 3 * math.log(width * height)

        grids = (_Grid(captions, em, columns, tallest) for columns in range(count, 0, -1))
        return min((grid.layout(view) for grid in grids), key=badness)

    @classmethod
    def within(cls, size: Size, captions: Captions, fit: Callable[[Size], Viewport]) -> "Layout":
        """Lay out an exported picture of `size` pixels, with its panels of cells at their largest.

        `fit` returns the viewport that shows the cells within a given width and height.
        """
        usual = max(_LEAST_EM + 2, round(math.sqrt(size[0] * size[1]) / _EMS_ACROSS))
        ems = [] if captions.is_bare else range(usual, _LEAST_EM - 1, -1)
        choices = [*((em, True) for em in ems), *((em, False) for em in ems), (0, False)]
        for em, has_legends in choices:
            layouts = []
            for columns in range(len(captions.panels), 0, -1):
                tallest = _Grid(captions, em, columns, 0).room_in(size)[1] * has_legends
                grid = _Grid(captions, em, columns, tallest)
                if not em or grid.leaves_room_in(size):
                    layouts.append(grid.layout(fit(grid.room_in(size)), size))
            if layouts:
                break
        if ems and not has_legends:
            notices.tell("the picture is too small for all of its captions; give more pixels")
        return max(layouts, key=lambda one: (one.view.scale, one.view.width * one.view.height))

    def with_even_sides(self) -> "Layout":
        """Return this layout of a video frame with any odd side a pixel longer, as MP4 needs."""
        width, height = (side + side % 2 for side in self.size)
        is_all_cells = self.size == (self.view.width, self.view.height)
        view = replace(self.view, width=width, height=height) if is_all_cells else self.view
        return replace(self, size=(width, height), view=view)


def pixels_of(area: Rect, view: Viewport) -> Rect:
    """Return the rectangle of a viewport's pixels that shows `area`, or all of them if none does.

    `area` is in the coordinates in which cells are drawn, where a square cell is 1 by 1.
    """
    corners = *view.pixel_of(area.x, area.y), *view.pixel_of(area.right, area.bottom)
    whole = Rect(0, 0, view.width, view.height)
    left, top, right, bottom = map(round, corners)
    return (
        Rect.between(left, top, max(right, left + 1), max(bottom, top + 1)).overlap(whole) or whole
    )


def cropped(view: Viewport, pixels: Rect) -> Viewport:
    """Return the viewport `view` cropped to the rectangle `pixels`, at the same scale."""
    (x, y), (left, top), scale = middle_of(pixels), view.pixel_of(0, 0), Fraction(view.scale)
    return Viewport(pixels.width, pixels.height, (x - left) / scale, (y - top) / scale, view.scale)


class _Grid:
    """Computes the layout of an exported picture, for one text size and number of panel columns."""

    def __init__(self, captions: Captions, em: int, columns: int, tallest: int) -> None:
        self._captions, self._em, self._tallest = captions, em, tallest
        self._columns, self._rows = columns, math.ceil(len(captions.panels) / columns)
        legends = [
            LegendColumns(panel.legends if em and tallest else (), em, tallest)
            for panel in captions.panels
        ]
        self._legend_widths = [
            max(one.width for one in legends[column::columns]) for column in range(columns)
        ]
        self._legend_height = max(one.height for one in legends)
        self._gap = round(_GAP * em) or _BARE_GAP
        self._margin = round(_MARGIN * em)
        self._heading, self._title = _heading_height(captions, em), _title_height(captions, em)

    def _size_with(self, width: int, height: int) -> Size:
        """Return an exported picture's size, if each view of cells in it is `width` by `height`.

        All sizes are in pixels.
        """
        border = 2 * self._margin - self._gap
        return (
            border + self._columns * (width + self._gap) + sum(self._legend_widths),
            border + self._heading + self._rows * (self._title + height + self._gap),
        )

    def room_in(self, size: Size) -> Size:
        """Return the largest width and height for each view of cells in an exported picture.

        `size` is that of the whole picture. All sizes are in pixels.
        """
        width, height = self._size_with(0, 0)
        return max(1, (size[0] - width) // self._columns), max(1, (size[1] - height) // self._rows)

    def leaves_room_in(self, size: Size) -> bool:
        width, height = self.room_in(size)
        return (
            width * self._columns >= max(_LEAST_SHARE * size[0], 4 * self._em)
            and height * self._rows >= _LEAST_SHARE * size[1]
            and height >= self._legend_height
            and size[0] >= _NARROWEST * self._em
        )

    def layout(self, view: Viewport, size: Size | None = None) -> Layout:
        """Lay out an exported picture's captions and its panels of cells, each the size of `view`.

        They are centred in a picture of `size` pixels. Without `size`, the picture is just large
        enough for them.
        """
        row_height = max(view.height, self._legend_height)
        width, height = self._size_with(view.width, row_height)
        if em := self._em:
            name = min(_name_lettering(em).width_of(self._captions.name), _LONGEST_NAME * em)
            moment = max(_NARROWEST * em, Lettering(em).width_of(self._captions.moment + "000"))
            width = max(width, 2 * self._margin + max(name, moment))
        size = size or (width, height)
        left = self._margin + max(0, size[0] - width) // 2
        top = self._margin + max(0, size[1] - height) // 2 + self._heading + self._title
        positions = (divmod(number, self._columns) for number in range(len(self._captions.panels)))
        corners = tuple(
            (
                left + column * (view.width + self._gap) + sum(self._legend_widths[:column]),
                top + row * (self._title + row_height + self._gap),
            )
            for row, column in positions
        )
        return Layout(size, view, corners, self._em, self._tallest)


def _name_lettering(em: int) -> Lettering:
    return Lettering(round(_NAME_SIZE * em), is_bold=True)


def _heading_height(captions: Captions, em: int) -> int:
    lines = _NAME_LINE * bool(captions.name) + _MOMENT_LINE * bool(captions.moment)
    return round((lines + 0.4) * em) if lines else 0


def _title_height(captions: Captions, em: int) -> int:
    return round(_TITLE_LINE * em) if any(panel.title for panel in captions.panels) else 0


class Page:
    """Composes each exported picture from its panels' images and its captions, using one `Layout`.

    All captions but the generation or date are cached, and are redrawn only when they change.
    """

    def __init__(self, layout: Layout, theme: Theme) -> None:
        self._layout = layout
        self.theme = replace(theme, outside=theme.background) if layout.em else theme
        """The colour theme for the cells in an exported picture.

        If the picture has captions, the area outside a bounded grid takes the background colour.
        """
        self._backdrop: tuple[Captions, Image.Image] | None = None

    def image_of(self, cells: Sequence[Image.Image], captions: Captions) -> Image.Image:
        """Compose an exported picture from its captions and an image of each view of cells."""
        layout, lasting = self._layout, replace(captions, moment="")
        if len(cells) == 1 and cells[0].size == layout.size:
            return cells[0]
        if not (self._backdrop and self._backdrop[0] == lasting):
            self._backdrop = lasting, self._backdrop_for(captions)
        image = self._backdrop[1].copy()
        for panel, corner in zip(cells, layout.corners, strict=True):
            image.paste(panel, corner)
        if em := layout.em:
            left, top = self._heading_corner(captions)
            middle = top + (_NAME_LINE * bool(captions.name) + _MOMENT_LINE / 2 - 0.2) * em
            moment = Lettering(em).shortened(captions.moment, layout.size[0] - left)
            Lettering(em).draw(image, left, middle, moment, as_bytes(self.theme.quiet_text))
        return image

    def _heading_corner(self, captions: Captions) -> Size:
        (left, top), em = self._layout.corners[0], self._layout.em
        return left, top - _title_height(captions, em) - _heading_height(captions, em)

    def _backdrop_for(self, captions: Captions) -> Image.Image:
        layout, theme = self._layout, self.theme
        image = Image.new("RGB", layout.size, as_bytes(theme.outside))
        if not (em := layout.em):
            return image
        ink, view = as_bytes(theme.text), layout.view
        left, top = self._heading_corner(captions)
        large, bold = _name_lettering(em), Lettering(em, is_bold=True)
        name = large.shortened(captions.name, layout.size[0] - left - em)
        large.draw(image, left, top + (_NAME_LINE / 2 - 0.25) * em, name, ink)
        for panel, (left, top) in zip(captions.panels, layout.corners, strict=True):
            legends = LegendColumns(panel.legends if layout.tallest else (), em, layout.tallest)
            legends.draw(image, left + view.width, top, max(view.height, legends.height), theme)
            title = bold.shortened(panel.title, view.width + legends.width)
            bold.draw(image, left, top - 0.9 * em, title, ink)
            if panel.has_border:
                draw_border(image, left, top, (view.width, view.height), line_width(em), theme)
        return image
