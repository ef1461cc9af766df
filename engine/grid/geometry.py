"""Rectangles of cells. x grows right and y down."""

from typing import NamedTuple


class Rect(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    @classmethod
    def between(cls, left: int, top: int, right: int, bottom: int) -> "Rect":
        return cls(left, top, right - left, bottom - top)

    @classmethod
    def centred(cls, width: int, height: int) -> "Rect":
        """Where Golly puts a grid of this size."""
        return cls(-(width // 2), -(height // 2), width, height)

    @property
    def right(self) -> int:
        """The first column outside."""
        return self.x + self.width

    @property
    def bottom(self) -> int:
        """The first row outside."""
        return self.y + self.height

    def moved(self, dx: int, dy: int) -> "Rect":
        return Rect(self.x + dx, self.y + dy, self.width, self.height)

    def grown(self, dx: int, dy: int) -> "Rect":
        return Rect(self.x - dx, self.y - dy, self.width + 2 * dx, self.height + 2 * dy)

    def transposed(self) -> "Rect":
        return Rect(self.y, self.x, self.height, self.width)

    def rows(self, rows: slice) -> "Rect":
        """Counting them from its top."""
        return Rect(self.x, self.y + rows.start, self.width, rows.stop - rows.start)

    def overlap(self, other: "Rect") -> "Rect | None":
        shared = Rect.between(
            max(self.x, other.x),
            max(self.y, other.y),
            min(self.right, other.right),
            min(self.bottom, other.bottom),
        )
        return shared if shared.width > 0 and shared.height > 0 else None

    def union(self, other: "Rect") -> "Rect":
        return Rect.between(
            min(self.x, other.x),
            min(self.y, other.y),
            max(self.right, other.right),
            max(self.bottom, other.bottom),
        )

    def contains(self, other: "Rect") -> bool:
        return self.overlap(other) == other

    def coarsened(self, shift: int) -> "Rect":
        """The squares of side 2**shift that this rectangle touches."""
        # Shifting rounds down, so shifting the negative rounds up.
        right = -(-self.right >> shift)
        bottom = -(-self.bottom >> shift)
        return Rect.between(self.x >> shift, self.y >> shift, right, bottom)
