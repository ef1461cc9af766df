"""Divides the window among worlds that stand side by side."""

from lifescope.engine.grid.geometry import Rect

_NARROWEST, _WIDEST = 0.6, 2.8  # Of a pane's width to its height.


def pane_rects(count: int, width: int, height: int, gap: int, caption: int) -> list[Rect]:
    """Rectangles of one size, in reading order, each with `caption` pixels left above it."""

    def size_with(columns: int) -> tuple[int, int]:
        rows = -(-count // columns)
        return (width + gap) // columns - gap, height // rows - caption

    def merit(columns: int) -> tuple[int, int]:
        """Few empty places, unless the panes would be strips; and then the largest square."""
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
