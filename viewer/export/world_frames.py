"""The frames of a world's film: which generations they show, and where the view looks.

A film of a periodic pattern loops without a seam if the frame after its last would be its first. So
it has one period of frames, and the view moves with a spaceship, a fraction of a cell at a time. On
a board that wraps, the view stands still, and the period is the ship's whole journey.

For any other film, the view must be chosen before the first frame is drawn. The generations are run
through once, and the view is fitted to all that they cover, which is called the subject.

    the view is fixed       the view drifts          the view follows
    ┌─────────────┐         ┌───┐                    ┌─────┐
    │ ▪   ▪▪  ▪▪▪ │         │ ▪ │→ at the ship's     │ ▪▪▪ │ centred on each frame's
    └─────────────┘         └───┘  own speed         └─────┘ bounds, and fits the largest
"""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from lifescope.engine.analysis.identify import identify_all_states
from lifescope.engine.automaton import Automaton
from lifescope.engine.grid import raster
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.georeference import Georeference
from lifescope.engine.grid.raster import Raster, StateColours
from lifescope.engine.pattern_data import PatternData
from lifescope.engine.rules.conversion import live_cells
from lifescope.engine.rules.extended import History, Super
from lifescope.engine.world import World, automaton_of
from lifescope.viewer.document.edit_log import Edit
from lifescope.viewer.export.captions import Captions
from lifescope.viewer.export.film import DEFAULT_FRAME_COUNT, FilmRequest
from lifescope.viewer.export.frames import Frame, Frames
from lifescope.viewer.view.drawable import Drawable
from lifescope.viewer.view.lattice import Lattice, Point
from lifescope.viewer.view.themes import TRAIL_LENGTH, theme_named
from lifescope.viewer.view.trails import Trails
from lifescope.viewer.view.viewport import Viewport, middle_of

_LONGEST_LOOP = 600  # The longest period, and the most frames, of a film that is made to loop.
_MARGIN = 2  # The number of empty cells that are shown round the subject.
_FRAMES_BETWEEN_CHECKS = 1000
_STILL: Point = Fraction(0), Fraction(0)


class WorldFrames:
    """Supplies the frames of an exported picture or video of a world, which it does not change."""

    def __init__(self, request: FilmRequest, world: World, edits: Sequence[Edit] = ()) -> None:
        """Work out the number of frames and the viewport for a film of a world.

        That may mean stepping a copy of the world through the whole film. `edits` are those that
        the user's `on_step` script made, to be repeated at their generations.
        """
        self._request = request
        self._film = film = request.film
        self._start = world.copy().step(film.generations) if film.generations else world
        self._edits = edits
        self._lattice = film.lattice_for(Lattice.of(automaton_of(self._start)))
        self._topology = automaton_of(self._start).topology
        self.count = int(film.frames or (DEFAULT_FRAME_COUNT if request.is_animated else 1))
        self._loops = False
        self._drift: Point | None = None
        """How far a video's viewport moves per frame to keep up with a periodic pattern.

        It is None if the viewport is not tracking such a pattern.
        """
        if request.is_animated and not edits:
            self._find_loop()
        self._follows = film.follow and self._drift is None
        board = None if film.ship_track else self._topology.rect
        self._layout = request.layout_for(
            self._captions_of(automaton_of(self._start)),
            self._subject,
            board and self._lattice.layout_rect(board),
        )
        self.size = self._layout.size

    @classmethod
    def of_snapshot(
        cls,
        request: FilmRequest,
        pattern: PatternData,
        name: str,
        georeference: Georeference | None,
        edits: Sequence[Edit],
    ) -> "WorldFrames":
        """Return a source of video frames for a world that is rebuilt from `pattern`.

        This runs in the exporting child process, to which the window has sent the pattern.
        """
        world = World(pattern, name, "auto", request.budget, georeference=georeference)
        return cls(request, world, edits)

    def frames(self) -> Frames:
        theme = theme_named(self._film.theme)
        # A loop's first frame needs the trails of its last, so whole loops are first run unseen.
        unseen_loops = math.ceil(TRAIL_LENGTH / self.count) if theme.trails and self._loops else 0
        unseen = unseen_loops * self.count
        trails = Trails()
        palette = self._film.colours.for_raster(theme, automaton_of(self._start).rule)
        for number, world in enumerate(self._generations(unseen + self.count)):
            view = self._view_of(number, world)
            seen = self._lattice.cells_under(view.visible(1))
            drawable = Drawable.of(world, self._raster(world, seen, view.shift, palette))
            mask = world.mask_raster(seen, view.shift)
            drawable = replace(drawable, mask=mask, lattice=self._lattice)
            if theme.trails:
                drawable = drawable.with_trails(trails, world.generation)
            if number >= unseen:
                yield Frame(drawable, view, self._captions_of(world, unseen), self._layout)

    def _captions_of(self, world: Automaton, unseen: int = 0) -> Captions:
        """Return the captions of the exported frame that shows `world`.

        `unseen` frames were run before the first exported one, to build up the cells' fading
        trails. The generation in the caption leaves them out.
        """
        film, generation = self._film, world.generation - unseen * int(self._film.every)
        theme = theme_named(film.theme)
        captions = Captions.of(
            Drawable.of(world), film.colours, theme, automaton_of(self._start).name, generation
        )
        return captions if film.legend else captions.bare()

    def _raster(
        self, world: Automaton, seen: Rect, shift: int, palette: StateColours | None
    ) -> Raster:
        if not (self._film.is_cropped and self._film.region):
            return world.raster(seen, shift, palette)
        cells = world.cells_in(Rect(*self._film.region))
        return raster.of_cells(cells, seen, shift, palette)

    def _view_of(self, frame: int, world: Automaton) -> Viewport:
        """Return the viewport for a video's frame number `frame`, given the world in that frame."""
        view = self._layout.view
        if ship_track := self._film.ship_track:
            return view.centred(*ship_track.middle_at(world.generation))
        if self._drift:
            dx, dy = self._drift
            return view.centred(view.x + (frame * dx), view.y + (frame * dy))
        if self._follows and (bounds := _followed_bounds(world)):
            return view.centred(*middle_of(self._lattice.layout_rect(bounds)))
        return view

    def _generations(self, count: int) -> Iterator[Automaton]:
        """Yield the world as it is at each of an exported video's first `count` frames.

        The first item is the starting world. After that a single copy is stepped in place, and
        yielded again for each frame.
        """
        yield automaton_of(self._start)
        if count > 1:
            world, edits = self._start.copy(), deque(self._edits)
            for _ in range(count - 1):
                goal = world.generation + self._film.every
                while edits and edits[0].generation <= goal:
                    world.step(edits[0].generation - world.generation)
                    edits.popleft().apply_to(automaton_of(world))
                yield automaton_of(world.step(goal - world.generation))

    def _find_loop(self) -> None:
        """If the pattern is periodic, make the exported video one period long, so that it loops.

        If possible, also set the viewport to move with a spaceship. If the user asked for a number
        of frames, that number is kept.
        """
        film = self._film
        if film.frames and not film.follow:
            return
        start = automaton_of(self._start)
        found = identify_all_states(start.snapshot(), start.budget, _LONGEST_LOOP)
        if not found.period or not found.displacement or found.settles_at != self._start.generation:
            return
        period = found.period
        dx, dy = found.displacement
        if period % 2 and start.rule.alternates:
            # The true cells repeat after an odd period, but a film shows the stored cells, which a
            # B0 rule inverts in every other generation.
            period *= 2
            dx *= 2
            dy *= 2

        if not (dx or dy):
            # A view that followed an oscillator would only shake.
            self._drift = _STILL
        elif board := self._topology.rect:
            across = board.width // math.gcd(dx, board.width)
            down = board.height // math.gcd(dy, board.height)
            period *= math.lcm(across, down)
        elif film.region or film.view or not self._topology.is_open:
            return
        else:
            self._drift = self._layout_displacement(dx, dy, Fraction(int(film.every), period))

        frames = period // math.gcd(period, int(film.every))
        if not film.frames and frames <= _LONGEST_LOOP:
            self.count = frames
            self._loops = True

    def _layout_displacement(self, dx: int, dy: int, share: Fraction) -> Point:
        """Return a move by `(dx, dy)` cells in drawing coordinates, times the fraction `share`.

        The drawn move differs from `(dx, dy)` if the cells are hexagonal or oblong.
        """
        from_x, from_y = self._lattice.middle_of(0, 0)
        to_x, to_y = self._lattice.middle_of(dx, dy)
        return (to_x - from_x) * share, (to_y - from_y) * share

    def _subject(self) -> Rect:
        """Return the rectangle of a world that an exported picture or video must show at its start.

        It is in drawing coordinates, which are not columns and rows for hexagonal or oblong cells.
        """
        film = self._film
        if film.region:
            return self._lattice.layout_rect(Rect(*film.region))
        if self._topology.rect and not film.follow:
            return self._lattice.layout_rect(self._topology.rect)
        covered: Rect | None = None
        for frame, world in enumerate(self._generations(self.count), 1):
            if rect := self._covered_in(frame - 1, world):
                covered = covered.union(rect) if covered else rect
            if covered and frame % _FRAMES_BETWEEN_CHECKS == 0:
                # Refuse a film that is far too large without running all of its generations.
                view = self._request.fitted_view(covered.grown(_MARGIN, _MARGIN))
                self._request.check_size(self.count, (view.width, view.height))
        return (covered or Rect(0, 0, 1, 1)).grown(_MARGIN, _MARGIN)

    def _covered_in(self, frame: int, world: Automaton) -> Rect | None:
        """Return the rectangle in which a video frame's cells are drawn, or None for no cells.

        Any movement of the viewport is subtracted, so that the union of all frames' rectangles
        gives the area to show.
        """
        if not (extent := _followed_bounds(world) if self._film.follow else world.extent):
            return None
        rect = self._lattice.layout_rect(extent)
        if self._follows:
            return Rect.centred(rect.width, rect.height)
        dx, dy = self._drift or _STILL
        return rect.moved(-round(frame * dx), -round(frame * dy))


def _followed_bounds(world: Automaton) -> Rect | None:
    """Return the bounds of a world's live cells, for an exported video to keep in view.

    The trail that a History or Super rule leaves behind counts only if no cell is alive.
    """
    if not isinstance(world.rule, History | Super):
        return world.stored_bounds
    return live_cells(world.snapshot().cells, world.rule).bounds or world.stored_bounds
