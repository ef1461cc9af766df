"""Which generations a film shows, and where it looks."""

import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import reduce

from lifescope.engine.automaton import Automaton
from lifescope.engine.space.geometry import Rect
from lifescope.engine.world import World, automaton_of
from lifescope.viewer.document.report import Report
from lifescope.viewer.export.film import Film
from lifescope.viewer.view.lattice import Lattice, Point
from lifescope.viewer.view.themes import TRAIL_LENGTH
from lifescope.viewer.view.trails import Trails
from lifescope.viewer.view.viewport import Viewport, middle_of

_FRAMES, _LONGEST_LOOP = 60, 600
_LARGEST, _CELL_PIXELS, _MARGIN = Viewport(1024, 768), 24, 2


class Shots:
    def __init__(
        self,
        start: World,
        film: Film,
        moving: bool = False,
        even: bool = False,
        largest: Viewport = _LARGEST,
    ) -> None:
        self._start, self._film, self._lattice = start, film, Lattice.of(automaton_of(start))
        self.count = int(film.frames or (_FRAMES if moving else 1))
        self._topology = automaton_of(start).topology
        self._loops = False
        self._drift: Point | None = None
        """In a frame, of a spaceship that the view keeps pace with."""
        if moving:
            self._find_loop()
        self._follows = film.follow and self._drift is None
        view = film.view or self._framing(self._subject(), largest)
        self.view = replace(
            view,
            width=view.width + even * view.width % 2,
            height=view.height + even * view.height % 2,
        )

    def taken(self, trails: bool) -> Iterator[tuple[Report, Viewport]]:
        # A loop's first frame needs the trails of its last.
        lead_in = self.count * -(-TRAIL_LENGTH // self.count) if trails and self._loops else 0
        fading = Trails()
        for number, world in enumerate(self._worlds(lead_in + self.count)):
            view = self.view
            if self._drift:
                view = view.centred(
                    view.x + number * self._drift[0], view.y + number * self._drift[1]
                )
            elif self._follows and (bounds := world.picture_bounds):
                view = view.centred(*middle_of(self._lattice.picture_of(bounds)))
            seen = self._lattice.cells_under(view.visible(1))
            report = Report.of(world, world.raster(seen, view.shift))
            report = fading.added_to(report) if trails else report
            if number >= lead_in:
                yield report, view

    def _worlds(self, count: int) -> Iterator[Automaton]:
        yield automaton_of(self._start)
        if count > 1:
            world = self._start.copy()
            for _ in range(count - 1):
                yield automaton_of(world.step(self._film.every))

    def _find_loop(self) -> None:
        """With no number of frames asked for, a periodic pattern gets exactly one round."""
        start, film = self._start, self._film
        if film.frames and not film.follow:
            return
        found = start.identify(_LONGEST_LOOP)
        if not found.period or not found.displacement or found.settles_at != start.generation:
            return
        (dx, dy), period, board = found.displacement, found.period, self._topology.rect
        if board:
            period *= math.lcm(
                board.width // math.gcd(dx, board.width), board.height // math.gcd(dy, board.height)
            )
        elif dx or dy:
            if film.region or film.view or not self._topology.is_open:
                return
            (x, y), (to_x, to_y) = self._lattice.middle_of(0, 0), self._lattice.middle_of(dx, dy)
            self._drift = (to_x - x) * film.every / period, (to_y - y) * film.every / period
        if (
            not film.frames
            and (frames := period // math.gcd(period, int(film.every))) <= _LONGEST_LOOP
        ):
            self.count, self._loops = frames, True
        # An oscillator that is followed would only shake.
        self._drift = self._drift or (None if board and (dx or dy) else (Fraction(0), Fraction(0)))

    def _subject(self) -> Rect:
        """The part of the picture that the first frame shows."""
        film, board, picture_of = self._film, self._topology.rect, self._lattice.picture_of
        if film.region or (board and not film.follow):
            return picture_of(Rect(*map(int, film.region or board or ())))
        dx, dy = self._drift or (0, 0)
        extents = (
            world.picture_bounds if film.follow else world.extent
            for world in self._worlds(self.count)
        )
        seen = [
            picture_of(rect).moved(-round(n * dx), -round(n * dy))
            for n, rect in enumerate(extents)
            if rect
        ]
        if self._follows and seen:
            seen = [Rect.centred(rect.width, rect.height) for rect in seen]
        return reduce(Rect.union, seen or [Rect(0, 0, 1, 1)]).grown(_MARGIN, _MARGIN)

    def _framing(self, subject: Rect, largest: Viewport) -> Viewport:
        if pixels := self._film.pixels:
            return Viewport(int(pixels[0]), int(pixels[1])).fitted(subject, fill=1)
        view = largest.fitted(subject, fill=1, largest=_CELL_PIXELS)
        # A power of two below two pixels a cell, so that no cell is blurred.
        scale = view.scale if view.scale >= 2 else 2.0**-view.shift
        width, height = (max(16, math.ceil(side * Fraction(scale))) for side in subject[2:])
        return replace(
            view, width=min(width, view.width), height=min(height, view.height), scale=scale
        )
