"""`Rect`, a rectangle of cells."""

from typing import NamedTuple


class Rect(NamedTuple):
    """A rectangle of cells, as a named tuple. x grows to the right, and y grows downward.

    `World.bounds` is a `Rect`, and one can be used as a world's index to read or write its cells.

    Attributes
    ----------
    x, y : int
        The column and the row of the top left cell.
    width, height : int
        The numbers of columns and of rows.

    Examples
    --------
    >>> import lifescope as ls
    >>> world = ls.parse("bo$2bo$3o!").step(4)
    >>> world.bounds
    Rect(x=1, y=1, width=3, height=3)
    >>> world.bounds.width
    3
    >>> world[ls.Rect(1, 3, 3, 1)].tolist()
    [[1, 1, 1]]
    """

    x: int
    y: int
    width: int
    height: int

    @classmethod
    def between(cls, left: int, top: int, right: int, bottom: int) -> "Rect":
        """Make a rectangle from its edges. `right` and `bottom` are the first cells beyond it."""
        return cls(left, top, right - left, bottom - top)

    @classmethod
    def centred(cls, width: int, height: int) -> "Rect":
        """Make a rectangle centred on the origin, which is where Golly puts a grid of this size."""
        return cls(-(width // 2), -(height // 2), width, height)

    @property
    def right(self) -> int:
        """The first column beyond the right edge, which is `x + width`."""
        return self.x + self.width

    @property
    def bottom(self) -> int:
        """The first row beyond the bottom edge, which is `y + height`."""
        return self.y + self.height

    def moved(self, dx: int, dy: int) -> "Rect":
        """Return the rectangle moved `dx` to the right and `dy` down."""
        return Rect(self.x + dx, self.y + dy, self.width, self.height)

    def grown(self, dx: int, dy: int) -> "Rect":
        """Return the rectangle with `dx` more columns and `dy` more rows on each side."""
        return Rect(self.x - dx, self.y - dy, self.width + 2 * dx, self.height + 2 * dy)

    def transposed(self) -> "Rect":
        """Return the rectangle with x and y swapped."""
        return Rect(self.y, self.x, self.height, self.width)

    def rows(self, rows: slice) -> "Rect":
        """Return the part of this rectangle that covers only `rows`, where 0 is its top row."""
        return Rect(self.x, self.y + rows.start, self.width, rows.stop - rows.start)

    def overlap(self, other: "Rect") -> "Rect | None":
        """Return the intersection of this rectangle and `other`, or None if they share no cells."""
        shared = Rect.between(
            max(self.x, other.x),
            max(self.y, other.y),
            min(self.right, other.right),
            min(self.bottom, other.bottom),
        )
        return shared if shared.width > 0 and shared.height > 0 else None

    def union(self, other: "Rect") -> "Rect":
        """Return the smallest rectangle that contains this rectangle and `other`."""
        return Rect.between(
            min(self.x, other.x),
            min(self.y, other.y),
            max(self.right, other.right),
            max(self.bottom, other.bottom),
        )

    def contains(self, other: "Rect") -> bool:
        """Return whether all of another rectangle, which is not empty, lies within this one."""
        return self.overlap(other) == other

    def coarsened(self, shift: int) -> "Rect":
        """Return this rectangle with its coordinates divided by `2**shift`, rounded outwards."""
        # Shifting rounds down, so shifting the negative rounds up.
        right = -(-self.right >> shift)
        bottom = -(-self.bottom >> shift)
        return Rect.between(self.x >> shift, self.y >> shift, right, bottom)


# Without these, `help` describes each field as "Alias for field number n".
Rect.x.__doc__ = "The column of the leftmost cells."
Rect.y.__doc__ = "The row of the top cells."
Rect.width.__doc__ = "The number of columns."
Rect.height.__doc__ = "The number of rows."
