"""Moves the viewport: at once for a pan, and smoothly for a zoom or a fit.

A smooth move sets a goal, and each frame closes a share of the distance to it. While the camera is
*following*, it sets such goals itself to keep the pattern, or the whole finite grid, in sight.
Panning or zooming ends that. The camera may instead *track* one spaceship, whose position in any
generation is known from its velocity.

All rectangles and points here are in layout coordinates (see `lattice.py`).
"""

import copy
import math
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.topology import Surface, Topology
from lifescope.viewer.view.lattice import Lattice, Point
from lifescope.viewer.view.viewport import MAX_SCALE, MIN_SCALE, Viewport


@dataclass(frozen=True)
class ShipTrack:
    """The straight path of a ship, for a view that moves along with it."""

    generation: int
    middle: Point
    """The position at which the ship's centre is drawn in `generation`, as a `Point`."""
    velocity: Point
    """A spaceship's displacement per generation as drawn, in cells along the screen's axes."""
    lattice: Lattice
    topology: Topology

    def middle_at(self, generation: int) -> Point:
        """Return the position of the tracked spaceship's centre at `generation`.

        On a torus, the position wraps round the edges.
        """
        elapsed = generation - self.generation
        x, y = (at + speed * elapsed for at, speed in zip(self.middle, self.velocity, strict=True))
        if self.topology.surface is Surface.TORUS:
            return self._wrapped(x, y)
        return x, y

    def _wrapped(self, x: Fraction, y: Fraction) -> Point:
        column, row = self.lattice.cell_at((x, y))
        grid = Rect.centred(self.topology.width, self.topology.height)
        # Use Python's integers, because a ship may be followed further than 2^63 cells.
        place = np.array([[column - grid.x], [row - grid.y]], object)
        (to_column,), (to_row,) = self.topology.source_of(*place)
        from_x, from_y = self.lattice.middle_of(column, row)
        to_x, to_y = self.lattice.middle_of(to_column + grid.x, to_row + grid.y)
        return x + to_x - from_x, y + to_y - from_y


# The time in which each kind of move covers about two thirds of its remaining distance.
_ZOOM_SECONDS = 0.05
_FIT_SECONDS = 0.08
_FOLLOW_SECONDS = 0.25
# Fit fills the first of these shares of the view's width or height. It fills up to the second if
# that gives each cell a whole number of pixels.
_FIT_FILL, _FULLEST_FILL = 0.94, 0.98
# Fit rounds the scale down to whole pixels only if a model, or a world, then keeps this share of
# the largest area that it could cover. So a world's scale is always whole from four pixels a cell.
_MODEL_AREA, _WORLD_AREA = 0.75, 0.6
_FOLLOW_FILL = 0.62  # The share of the view that a growing pattern gets, leaving it room to grow.
_FOLLOW_SCALE = 20.0  # The most logical pixels a cell that following zooms in to.
_PART_FILL = 0.8  # The share of the view that a selection gets, so that its surroundings show.
_KEY_PAN_SPEED = 0.9  # Window heights a second.
_KEY_PAN_NUDGE = 0.04  # Window heights for each press of a key.


def _with_margin(bounds: Rect) -> Rect:
    margin = max(bounds.width, bounds.height) // 3
    return bounds.grown(margin, margin)


class Camera:
    """The controller of a `Viewport`: it pans, zooms smoothly, and can follow the pattern.

    Only the window's thread uses it.
    """

    def __init__(self) -> None:
        self.view = Viewport(1, 1)
        self.pixel_ratio = 1.0
        self.following = True
        self.ship_track: ShipTrack | None = None
        """The path of the spaceship that the camera keeps in the middle of the view, if any."""
        self.held: set[tuple[int, int]] = set()
        """The directions of the arrow keys that are down."""
        self._subject: Rect | None = None
        self._is_board = self._is_model = False
        self._placed = False
        """Whether the view has jumped to the pattern that it follows. Later moves are animated."""
        self._fitted: Rect | None = None
        """The bounds that a pattern had when the view was last zoomed to fit it, plus a margin.

        While the pattern stays within them, as an oscillator does, a view that follows it leaves no
        spare room for growth.
        """
        self._largest = _FOLLOW_SCALE
        """The most logical pixels per cell when the view zooms itself to fit a pattern.

        It applies until the pattern outgrows the bounds that it was last fitted to, `_fitted`.
        """
        self._goal: Viewport | None = None
        self._seconds = _FIT_SECONDS
        self._last_zoom: tuple[float, float] | None = None
        """The scale of the user's last zoom, in pixels per cell, as a pair `(requested, actual)`.

        The actual scale is often rounded to whole pixels, as in `(4.3, 4.0)`.
        """

    def copy(self) -> "Camera":
        twin = copy.copy(self)
        twin.held = set()
        return twin

    def resize(self, width: int, height: int, pixel_ratio: float) -> None:
        self.pixel_ratio = pixel_ratio
        if (width, height) != (self.view.width, self.view.height):
            self.view = replace(self._goal or self.view, width=width, height=height)
            self._goal = None
            self._placed = self._placed and not self.following
            self._follow()

    def watch(self, subject: Rect | None, is_board: bool, is_model: bool = False) -> None:
        """Tell the camera which rectangle to keep in view.

        `subject` is the whole finite grid if `is_board`, and otherwise the pattern's bounding box.
        A model (`is_model`) is fitted more tightly than a world, even if its cells differ in size.
        """
        self._subject, self._is_board, self._is_model = subject, is_board, is_model
        self._follow()

    def reset(self) -> None:
        """Make the view follow the pattern again.

        The next call to `watch` moves the view to the pattern at once, without animation.
        """
        self.following, self._placed, self._subject = True, False, None
        self.ship_track, self._largest = None, _FOLLOW_SCALE

    def fit(self) -> None:
        """Pan and zoom smoothly to show the whole finite grid, or else the whole pattern."""
        self.ship_track = None
        if self._subject:
            self._fitted, self._largest = _with_margin(self._subject), MAX_SCALE
            self._glide(self._filling(self._subject, MAX_SCALE), _FIT_SECONDS)

    def fit_to(self, part: Rect) -> None:
        """Pan and zoom smoothly to show the rectangle `part`, and stop following the pattern."""
        self.following, self.ship_track = False, None
        self._glide(self.view.fitted(part, _PART_FILL), _FIT_SECONDS)

    def start_tracking(self, ship_track: ShipTrack) -> None:
        self.following, self.ship_track, self._goal = False, ship_track, None

    def centre_on(self, middle: Point) -> None:
        """Centre the view on a point at once, without interrupting a zoom that is under way."""
        self.view = self.view.centred(*middle)
        self._goal = self._goal and self._goal.centred(*middle)

    def toggle_following(self) -> None:
        self.following = not self.following
        if self.following:
            self.fit()

    def hold_still(self) -> None:
        """Stop any animated pan or zoom, and stop the view from following the pattern.

        Cells must not move on screen while the user is editing them with the pointer.
        """
        if not self._is_board:
            self.following = False
        self._goal = self.ship_track = None

    def pan(self, dx: float, dy: float) -> None:
        """Shift the cells on screen by `(dx, dy)` pixels, and stop following the pattern."""
        self.ship_track = None
        if self.following:
            self.following, self._goal = False, None
        self.view = self.view.panned(dx, dy)
        self._goal = self._goal and self._goal.panned(dx, dy)

    def press(self, direction: tuple[int, int]) -> None:
        """Start panning for an arrow key. Even the shortest tap moves the view."""
        self.held.add(direction)
        self._pan_by_key(direction, _KEY_PAN_NUDGE)

    def zoom(self, factor: float, pixel: tuple[float, float] | None = None) -> None:
        """Zoom smoothly by `factor`, about `pixel` or else the middle of the view."""
        # The unrounded scale is remembered, so that small turns of the wheel add up, and zooming
        # back returns to the same scale.
        scale = (self._goal or self.view).scale
        wanted = self._last_zoom[0] if self._last_zoom and self._last_zoom[1] == scale else scale
        whole = self._filling(self._subject, MAX_SCALE).scale if self._subject else 1.0
        least, most = max(min(whole / 4, 1 / 8, scale), MIN_SCALE), max(whole, scale, MAX_SCALE)
        wanted = min(max(wanted * factor, least), most)
        # A whole number of pixels makes all cells the same size.
        is_near_whole = wanted >= 1.75 or 0.9 < wanted < 1.1
        self.zoom_to(float(round(wanted)) if is_near_whole else wanted, pixel)
        self._last_zoom = wanted, (self._goal or self.view).scale

    def zoom_to(self, scale: float, pixel: tuple[float, float] | None = None) -> None:
        self.following = False
        pixel = pixel or (self.view.width / 2, self.view.height / 2)
        self._glide(self.view.zoomed(scale, *pixel), _ZOOM_SECONDS)

    @property
    def moving(self) -> bool:
        return bool(self._goal or self.held)

    def advance(self, seconds: float) -> None:
        """Advance any smooth pan or zoom by `seconds`. Call this once for each frame."""
        for direction in self.held:
            self._pan_by_key(direction, _KEY_PAN_SPEED * seconds)
        if (goal := self._goal) is None:
            return
        view = self.view
        remaining = math.exp(-seconds / self._seconds)
        scale = goal.scale * (view.scale / goal.scale) ** remaining
        if abs(view.scale / goal.scale - 1) > 1e-9:
            # Moving in step with the size of a pixel keeps one point still, as a zoom should.
            remaining = (1 / scale - 1 / goal.scale) / (1 / view.scale - 1 / goal.scale)
        dx, dy = (view.x - goal.x) * Fraction(remaining), (view.y - goal.y) * Fraction(remaining)
        if abs(scale / goal.scale - 1) < 0.002 and max(abs(dx), abs(dy)) * Fraction(scale) < 1:
            self.view, self._goal = goal, None
        else:
            self.view = replace(goal, scale=scale).centred(goal.x + dx, goal.y + dy)

    def _pan_by_key(self, direction: tuple[int, int], heights: float) -> None:
        distance = round(heights * self.view.height)
        self.pan(-direction[0] * distance, -direction[1] * distance)

    def _glide(self, goal: Viewport, seconds: float) -> None:
        self._goal, self._seconds = goal, seconds

    def _filling(self, subject: Rect, largest: float) -> Viewport:
        """Return a viewport that is nearly filled by `subject`, a pattern's or grid's bounds.

        If possible, all cells get the same whole number of pixels. A pattern's cells get at most
        `largest` logical pixels, but a finite grid's have no such limit.
        """
        view = self.view
        largest = view.width if self._is_board else math.floor(largest * self.pixel_ratio)
        usual = view.fitted(subject, _FIT_FILL, largest, _MODEL_AREA)
        least_area = _MODEL_AREA if self._is_model else _WORLD_AREA
        rounded = view.fitted(subject, _FULLEST_FILL, largest, least_area)
        return rounded if usual.scale % 1 and not rounded.scale % 1 else usual

    def _framing(self, subject: Rect) -> Viewport:
        """Return a viewport that shows all of `subject`, the bounds of a pattern or a finite grid.

        A pattern that has spread since the view was last fitted to it gets spare room to grow.
        """
        if self._is_board or (self._fitted and self._fitted.contains(subject)):
            return self._filling(subject, self._largest)
        return self.view.fitted(
            subject, _FOLLOW_FILL, min(MAX_SCALE, _FOLLOW_SCALE * self.pixel_ratio)
        )

    def _follow(self) -> None:
        if not self.following:
            return
        if self._subject is None:
            self._largest = _FOLLOW_SCALE  # An empty world is not magnified, even after Fit.
        if not self._placed:
            subject = self._subject or Rect(0, 0, 1, 1)
            self._fitted = _with_margin(subject)
            self.view, self._goal = self._framing(subject), None
            self._placed = self._subject is not None
        elif self._subject:
            # Stay still until the pattern crosses the border or has become small.
            view, framing = self._goal or self.view, self._framing(self._subject)
            left, top = view.pixel_of(self._subject.x, self._subject.y)
            right, bottom = view.pixel_of(self._subject.right, self._subject.bottom)
            clearance = min(left, top, view.width - right, view.height - bottom)
            if clearance < 0 or framing.scale > 3 * view.scale:
                self._glide(framing, _FOLLOW_SECONDS)
