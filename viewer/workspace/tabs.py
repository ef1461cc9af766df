"""The window's tabs, and the panes in which they are drawn.

Each tab is a `Document`, which holds a world or a model. `Tabs` lists the open ones and the
recently closed ones. `PaneLayout` decides which of them are visible, and where: the active one
alone, or several side by side. In that case a `SideBySide` makes them share one camera and one set
of playback controls.

Nothing here asks about unsaved edits; `closing.py` does that first.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import NamedTuple

from lifescope.engine.grid.geometry import Rect
from lifescope.viewer.document.document import Document
from lifescope.viewer.document.player import Player
from lifescope.viewer.document.services import MemoryPool
from lifescope.viewer.view.themes import Theme
from lifescope.viewer.view.tiling import pane_rects
from lifescope.viewer.workspace.shared_clock import SharedClock

_MAX_CLOSED = 20
_CLOSED_SHARE = 1 / 4
"""The fraction of the memory budget that closed tabs may hold, so that they can be reopened.

If only one closed tab is kept, it may hold more.
"""
MOST_SIDE_BY_SIDE = 9
CAPTION_HEIGHT, _GAP = 26, 6  # In logical pixels.

Pixel = tuple[float, float]


class PaneSlot(NamedTuple):
    """One pane of the window: a rectangle that shows a world, or one stack of a model's layers."""

    document: Document
    panel: int
    """Which of a model's stacks of layers the pane shows, as an index; 0 for a world."""
    rect: Rect
    """The pane's rectangle in physical pixels, from the top left of the window's area for cells."""


class Tabs:
    """The window's open tabs, the active one among them, and closed ones that can be reopened."""

    def __init__(self, documents: Sequence[Document], on_change: Callable[[], None]) -> None:
        """Open a tab for each of the worlds or models in `documents`.

        `on_change` is called whenever the list of tabs changes, or another tab becomes active.
        """
        self.open = list(documents)
        """The open tabs, from left to right. There is always at least one."""
        self.active = self.open[0]
        self.closed: dict[Document, int] = {}
        """The index that each closed tab had in the tab bar, with the most recently closed last."""
        self._on_change = on_change

    @property
    def all(self) -> list[Document]:
        return [*self.open, *self.closed]

    def activate(self, document: Document) -> None:
        self.active = document
        self._on_change()

    def cycle(self, step: int) -> None:
        """Activate the tab `step` places to the right, wrapping round at the ends."""
        self.activate(self.open[(self.open.index(self.active) + step) % len(self.open)])

    def add(self, document: Document) -> None:
        self.open.append(document)
        self.activate(document)

    def replace(self, old: Document, new: Document) -> None:
        """Put the tab `new` in place of the tab `old`, and activate it. `old` counts as closed."""
        index = self.open.index(old)
        self.open[index] = new
        self._put_away(old, index, new)

    def close(self, document: Document) -> None:
        """Close the tab `document`, which must not be the only open one."""
        index = self.open.index(document)
        del self.open[index]
        neighbour = self.open[min(index, len(self.open) - 1)]
        self._put_away(document, index, neighbour if document is self.active else self.active)

    def reopen(self) -> None:
        """Reopen the tab that was closed or replaced last.

        If the only open tab is an untouched empty world, the reopened tab takes its place.
        """
        document, index = self.closed.popitem()
        document.set_open(True)
        if self.open == [self.active] and self.active.is_blank:
            self.replace(self.active, document)
        else:
            self.open.insert(index, document)
            self.activate(document)

    def _put_away(self, document: Document, index: int, successor: Document) -> None:
        """Finish closing the tab `document`, and make `successor` the active tab.

        `document` is kept so that it can be reopened, unless it is an untouched empty world.
        """
        was_blank = document.is_blank
        self.activate(successor)
        if was_blank:
            document.close(discard=True, timeout=0)
        else:
            document.set_visible(False)
            document.set_open(False)
            self.closed[document] = index

    def forget_closed(self, memory: MemoryPool) -> None:
        """Discard the oldest of the closed tabs that are kept for reopening, as far as needed.

        There are limits on how many closed tabs are kept, and on their total memory.
        """
        while self.closed:
            held = sum(document.latest.nbytes for document in self.closed)
            is_excessive = len(self.closed) > _MAX_CLOSED or held > _CLOSED_SHARE * memory.limit
            if held <= memory.free() and (len(self.closed) == 1 or not is_excessive):
                return
            # A document with unfinished jobs may not have returned its memory to the pool yet.
            if any(document.worker.pending for document in self.closed):
                return
            oldest = next(iter(self.closed))
            del self.closed[oldest]
            oldest.close(discard=True, timeout=0)


class SideBySide:
    """A group of tabs that share one camera and one set of playback controls.

    Calling `end` gives each tab its own again.
    """

    def __init__(
        self, documents: Sequence[Document], active: Callable[[], Document], leader: Document
    ) -> None:
        """Make the tabs in `documents` share one view and speed, both copied from `leader`.

        `active` is a function that returns whichever of those tabs is active at the time.
        """
        self.documents = list(documents)
        speed, running = leader.player.speed, leader.player.running
        step_size = leader.player.step_size
        self._camera = leader.camera.copy()
        for document in documents:
            document.own_player.abort()
        self.clock = SharedClock(self.documents, active)
        self._player = Player(self.clock, speed, running)
        self._player.step_size = step_size
        for document in documents:
            document.camera = self._camera
            document.player = self._player

    def end(self, successor: Document) -> None:
        """Give each of the tabs that were shown side by side its own camera and playback again.

        The tab `successor` takes the camera and the speed that they shared as its own.
        """
        self.clock.stop_rounds()
        successor.own_camera = successor.camera = self._camera
        successor.own_player.set_speed(self._player.speed)
        successor.own_player.step_size = self._player.step_size
        successor.own_player.running = self._player.running
        for document in self.documents:
            document.camera = document.own_camera
            document.player = document.own_player


class PaneLayout:
    """The arrangement of the visible worlds and models in the window, in one or more panes each."""

    def __init__(self, tabs: Tabs, memory: MemoryPool) -> None:
        self.panes: dict[Document, Rect] = {}
        """The tabs that are on screen, each with the rectangle of its first pane."""
        self.slots: list[PaneSlot] = []
        """The window's panes, in reading order. All are of one size, as they share a camera."""
        self.caption_height = 0
        """The height of the caption above each pane, in physical pixels, or 0 if there is none."""
        self._tabs, self._memory = tabs, memory
        self._wants_side_by_side = False
        self._group: SideBySide | None = None
        self._size = 1, 1, 1.0, 0
        self._last_frame: float | None = None
        self._model_areas: dict[Document, Rect | None] = {}
        """The extent of each visible model's grid when last drawn, to detect a change of size."""

    @property
    def is_side_by_side(self) -> bool:
        return self._group is not None

    def set_side_by_side(self, wanted: bool) -> None:
        self._wants_side_by_side = wanted
        self.update_panes()

    def update_panes(self) -> None:
        """Decide which tabs are on screen and where each is drawn, after the tabs have changed."""
        tabs = self._tabs
        self._wants_side_by_side &= len(tabs.open) > 1
        shown = [tabs.active]
        if self._wants_side_by_side:
            # With more tabs than panes, the visible ones stay until a hidden tab is activated.
            index = tabs.open.index(tabs.active)
            first = min(index - index % MOST_SIDE_BY_SIDE, len(tabs.open) - MOST_SIDE_BY_SIDE)
            shown = tabs.open[max(0, first) :][:MOST_SIDE_BY_SIDE]
            if self._group and len(self.panes) == len(shown) and self._can_keep_panes():
                shown = list(self.panes)
        if shown != list(self.panes):
            self._regroup(shown)
        for document in tabs.open:
            document.set_visible(document in shown)
        self._memory.visible_count = len(shown)
        self._arrange(shown)

    def _can_keep_panes(self) -> bool:
        """Return whether the tabs shown in the panes are all open, and include the active tab."""
        return self._tabs.active in self.panes and set(self.panes) <= set(self._tabs.open)

    def _regroup(self, shown: list[Document]) -> None:
        """End any sharing of a camera and playback among tabs, and start it anew among `shown`.

        Nothing is shared if `shown` has only one tab.
        """
        active = self._tabs.active
        if self._group:
            self._group.end(active)
        self._group = None
        if len(shown) > 1:
            self._group = SideBySide(shown, lambda: self._tabs.active, active)

    def resize(self, width: int, height: int, pixel_ratio: float, beside: int = 0) -> None:
        """Set the size of the part of the window that shows cells, in physical pixels.

        `beside` of those pixels are left free at the right of every pane, for its legends.
        """
        self._size = width, height, pixel_ratio, beside
        self._arrange(list(self.panes))

    def _arrange(self, shown: list[Document]) -> None:
        width, height, ratio, beside = self._size
        panels = [(one, n) for one in shown for n in range(len(one.report.panels) or 1)]
        has_captions = len(panels) > 1 or any(one.title for one in shown[0].report.panels)
        self.caption_height = round(CAPTION_HEIGHT * ratio) if has_captions else 0
        gap = round(_GAP * ratio) + beside
        rects = pane_rects(len(panels), width - beside, height, gap, self.caption_height)
        self.slots = [PaneSlot(*panel, rect) for panel, rect in zip(panels, rects, strict=True)]
        self.panes = {slot.document: slot.rect for slot in self.slots if not slot.panel}
        self._tabs.active.camera.resize(rects[0].width, rects[0].height, ratio)

    def slot_at(self, pixel: Pixel) -> PaneSlot | None:
        """Return the pane at `pixel`, or None. The caption above a pane counts as part of it."""
        for slot in self.slots:
            rect = slot.rect
            if (
                rect.x <= pixel[0] < rect.right
                and rect.y - self.caption_height <= pixel[1] < rect.bottom
            ):
                return slot
        return None

    def pixel_in(self, document: Document, panel: int, pixel: Pixel) -> Pixel:
        """Return the position of `pixel` relative to the top left corner of one view of cells.

        The window may show several views, and `pixel` is measured from the corner of the area that
        they share. The view to use is number `panel` among those of the tab `document`.
        """
        rect = next(one.rect for one in self.slots if one[:2] == (document, panel))
        return pixel[0] - rect.x, pixel[1] - rect.y

    def resynchronise(self) -> None:
        """Reread the generation numbers of the worlds that run in lockstep, if there are any.

        Call this after other code may have stepped or rewound one of those worlds.
        """
        if self._group:
            self._group.clock.resynchronise()

    def prepare_frame(self, now: float, theme: Theme, has_plot: bool) -> None:
        """Fetch each visible tab's latest state, move the camera, and ask for the cells in view.

        The request goes to each tab's `Worker` thread. `has_plot` says whether a side panel is
        plotting the active tab's population or, for a `Model`, its measurements.
        """
        # While side-by-side worlds are stepping, some are ahead of others. So their clock collects
        # the reports itself, once all have caught up.
        if not (self._group and self._group.clock.is_in_a_round):
            for document in self.panes:
                document.take_report()
        reports = [document.report for document in self.panes]
        subjects = [report.fit_area for report in reports if report.fit_area]
        camera = self._tabs.active.camera
        areas = {one: one.report.fit_area for one in self.panes if one.report.layers}
        if any(self._model_areas.get(one, area) != area for one, area in areas.items()):
            camera.reset()  # A model's `setup` has made a grid of another size.
        self._model_areas = areas
        camera.watch(
            reduce(Rect.union, subjects) if subjects else None,
            is_board=all(report.topology.rect for report in reports),
            is_model=bool(areas),
        )
        camera.advance(1 / 60 if self._last_frame is None else min(now - self._last_frame, 0.25))
        self._last_frame = now if camera.moving else None
        for document in self.panes:
            document.prepare_frame(theme, has_plot and document is self._tabs.active)
