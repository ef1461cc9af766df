"""Divides the window among worlds that stand side by side."""

from lifescope.engine.grid.geometry import Rect

_NARROWEST, _WIDEST = 0.6, 2.8  # A pane whose width over height is beyond these is a strip.


def pane_rects(count: int, width: int, height: int, gap: int, caption: int) -> list[Rect]:
    """Return `count` rectangles of one size, in reading order, that fill `width` by `height`.

    Columns are `gap` pixels apart, and `caption` pixels are left free above each rectangle.
    """

    def size_with(columns: int) -> tuple[int, int]:
        rows = -(-count // columns)
        return (width + gap) // columns - gap, height // rows - caption

    def merit(columns: int) -> tuple[int, int]:
        """Return a sort key for arranging the panes in this many columns. Higher is better.

        Fewer empty places count first, and then larger panes. An arrangement whose panes are very
        narrow or very wide ranks below all the others.
        """
        wide, high = size_with(columns)
        is_strip = not _NARROWEST * high <= wide <= _WIDEST * high
        return -(count if is_strip else -count % columns), min(wide, high)

    columns = max(range(1, count + 1), key=merit)
    wide, high = (max(1, side) for side in size_with(columns))
    places = (divmod(number, columns) for number in range(count))
    return [
        Rect(column * (wide + gap), caption + row * (high + caption), wide, high)
        for row, column in places
    ]
