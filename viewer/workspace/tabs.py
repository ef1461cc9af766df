"""The open documents, and those that can be reopened. Nothing here asks about unsaved edits.

Several documents under one camera and one player.

Which documents are in sight, and where: the active one alone, or several side by side.
"""

from collections.abc import Callable, Sequence
from functools import reduce

from lifescope.engine.grid.geometry import Rect
from lifescope.viewer.document.document import Document
from lifescope.viewer.document.player import Player
from lifescope.viewer.document.services import MemoryPool
from lifescope.viewer.view.themes import Theme
from lifescope.viewer.view.tiling import tiles
from lifescope.viewer.workspace.shared_clock import SharedClock

_MOST_CLOSED = 20
_CLOSED_SHARE = 1 / 4  # Of the budget, for all closed tabs but the last.


class Tabs:
    def __init__(self, documents: Sequence[Document], on_change: Callable[[], None]) -> None:
        self.open = list(documents)
        """Never empty."""
        self.active = self.open[0]
        self.closed: dict[Document, int] = {}
        """The latest last, each with the place that it had."""
        self._on_change = on_change

    @property
    def all(self) -> list[Document]:
        return [*self.open, *self.closed]

    def activate(self, document: Document) -> None:
        self.active = document
        self._on_change()

    def cycle(self, step: int) -> None:
        self.activate(self.open[(self.open.index(self.active) + step) % len(self.open)])

    def add(self, document: Document) -> None:
        self.open.append(document)
        self.activate(document)

    def replace(self, old: Document, new: Document) -> None:
        place = self.open.index(old)
        self.open[place] = new
        self._leave(old, place, new)

    def close(self, document: Document) -> None:
        """It must not be the only one."""
        place = self.open.index(document)
        del self.open[place]
        neighbour = self.open[min(place, len(self.open) - 1)]
        self._leave(document, place, neighbour if document is self.active else self.active)

    def reopen(self) -> None:
        """The one that was closed or replaced last. It takes the place of a lone empty world."""
        document, place = self.closed.popitem()
        document.set_open(True)
        if self.open == [self.active] and self.active.is_blank:
            self.replace(self.active, document)
        else:
            self.open.insert(place, document)
            self.activate(document)

    def _leave(self, document: Document, place: int, successor: Document) -> None:
        was_blank = document.is_blank
        self.activate(successor)
        if was_blank:
            document.close(discard=True, patience=0)
        else:
            document.set_visible(False)
            document.set_open(False)
            self.closed[document] = place

    def forget_closed(self, memory: MemoryPool) -> None:
        """The oldest go, as open tabs need their memory."""
        while self.closed:
            held = sum(document.latest.nbytes for document in self.closed)
            is_excessive = len(self.closed) > _MOST_CLOSED or held > _CLOSED_SHARE * memory.limit
            if held <= memory.free() and (len(self.closed) == 1 or not is_excessive):
                return
            # One that is still at work may not have given its memory back to the pool yet.
            if any(document.worker.pending for document in self.closed):
                return
            oldest = next(iter(self.closed))
            del self.closed[oldest]
            oldest.close(discard=True, patience=0)


MOST_SIDE_BY_SIDE = 9


class SideBySide:
    """It takes its view and its speed from `model`, and lends its own to all until it ends."""

    def __init__(
        self, documents: Sequence[Document], active: Callable[[], Document], model: Document
    ) -> None:
        self.documents = list(documents)
        speed, running = model.player.speed, model.player.running
        step_size = model.player.step_size
        self._camera = model.camera.copy()
        for document in documents:
            document.own_player.abort()
        self.clock = SharedClock(self.documents, active)
        self._player = Player(self.clock, speed, running)
        self._player.step_size = step_size
        for document in documents:
            document.camera = self._camera
            document.player = self._player

    def end(self, heir: Document) -> None:
        """`heir` carries on with the view and the speed. The others have their own back."""
        self.clock.stop_rounds()
        heir.own_camera = heir.camera = self._camera
        heir.own_player.set_speed(self._player.speed)
        heir.own_player.step_size = self._player.step_size
        heir.own_player.running = self._player.running
        for document in self.documents:
            document.camera = document.own_camera
            document.player = document.own_player


CAPTION_HEIGHT, _GAP = 26, 6
"""In logical pixels."""

Pixel = tuple[float, float]


class PaneLayout:
    def __init__(self, tabs: Tabs, memory: MemoryPool) -> None:
        self.panes: dict[Document, Rect] = {}
        """In physical pixels, from the corner of the area for cells."""
        self._tabs, self._memory = tabs, memory
        self._wants_side_by_side = False
        self._group: SideBySide | None = None
        self._size = 1, 1, 1.0
        self._last_frame: float | None = None

    @property
    def is_side_by_side(self) -> bool:
        return self._group is not None

    def set_side_by_side(self, wanted: bool) -> None:
        self._wants_side_by_side = wanted
        self.update_panes()

    def update_panes(self) -> None:
        tabs = self._tabs
        self._wants_side_by_side &= len(tabs.open) > 1
        shown = [tabs.active]
        if self._wants_side_by_side:
            # If there are too many, those in sight stay until another tab is made active.
            place = tabs.open.index(tabs.active)
            first = min(place - place % MOST_SIDE_BY_SIDE, len(tabs.open) - MOST_SIDE_BY_SIDE)
            shown = tabs.open[max(0, first) :][:MOST_SIDE_BY_SIDE]
            if self._group and len(self.panes) == len(shown) and self._is_still_good():
                shown = list(self.panes)
        if shown != list(self.panes):
            self._regroup(shown)
        for document in tabs.open:
            document.set_visible(document in shown)
        self._memory.visible_count = len(shown)
        self._place(shown)

    def _is_still_good(self) -> bool:
        return self._tabs.active in self.panes and set(self.panes) <= set(self._tabs.open)

    def _regroup(self, shown: list[Document]) -> None:
        active = self._tabs.active
        if self._group:
            self._group.end(active)
        self._group = None
        if len(shown) > 1:
            self._group = SideBySide(shown, lambda: self._tabs.active, active)

    def resize(self, width: int, height: int, pixel_ratio: float) -> None:
        self._size = width, height, pixel_ratio
        self._place(list(self.panes))

    def _place(self, shown: list[Document]) -> None:
        width, height, ratio = self._size
        rects = [Rect(0, 0, width, height)]
        if self._group:
            rects = tiles(len(shown), width, height, round(_GAP * ratio), self._caption)
        self.panes = dict(zip(shown, rects, strict=True))
        self._tabs.active.camera.resize(rects[0].width, rects[0].height, ratio)

    @property
    def _caption(self) -> int:
        return round(CAPTION_HEIGHT * self._size[2]) if self._group else 0

    def document_at(self, pixel: Pixel) -> Document | None:
        """Its caption counts too."""
        for document, rect in self.panes.items():
            if rect.x <= pixel[0] < rect.right and rect.y - self._caption <= pixel[1] < rect.bottom:
                return document
        return None

    def pixel_in(self, document: Document, pixel: Pixel) -> Pixel:
        """Counted from the corner of its pane."""
        rect = self.panes[document]
        return pixel[0] - rect.x, pixel[1] - rect.y

    def resynchronise(self) -> None:
        """After other code has had the worlds."""
        if self._group:
            self._group.clock.resynchronise()

    def prepare_frame(self, now: float, theme: Theme, has_plot: bool) -> None:
        """Takes the workers' reports, moves the camera, and asks for what it then sees."""
        # In a round some worlds are ahead of others, and the clock takes the reports at its end.
        if not (self._group and self._group.clock.is_in_a_round):
            for document in self.panes:
                document.take_report()
        reports = [document.report for document in self.panes]
        subjects = [report.subject for report in reports if report.subject]
        camera = self._tabs.active.camera
        camera.watch(
            reduce(Rect.union, subjects) if subjects else None,
            is_board=all(report.topology.rect for report in reports),
        )
        camera.advance(1 / 60 if self._last_frame is None else min(now - self._last_frame, 0.25))
        self._last_frame = now if camera.moving else None
        for document in self.panes:
            document.prepare_frame(theme, has_plot and document is self._tabs.active)
