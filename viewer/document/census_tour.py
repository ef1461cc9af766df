"""Takes the view from one object of a census to the next."""

from collections.abc import Callable

from lifescope.engine.analysis import Census
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.system.errors import describe_count
from lifescope.viewer.document.document import Document

_SURROUNDINGS = 14  # Cells on each side of the object.


class CensusTour:
    def __init__(
        self, document: Document, select: Callable[[Rect], None], say: Callable[[str, float], None]
    ) -> None:
        self.code = ""
        """Of the object that was last visited."""
        self._number = 0
        self._document, self._select, self._say = document, select, say

    def visit_next(self, census: Census, code: str) -> None:
        """Of a world that stands still. If that has yet to settle, it is run until it has."""
        document = self._document
        report = document.latest
        places = census.places_of(code, report.generation)
        self._number = (self._number + 1) % len(places) if code == self.code else 0
        self.code, place = code, places[self._number]
        remark = f"{census.names.get(code, code)}: {self._number + 1:,} of {len(places):,}"
        if report.generation < census.generation:
            document.player.go_to(census.generation)
            remark += f", at generation {describe_count(census.generation)}; Undo goes back"
        board = report.topology.rect
        self._select((board and place.overlap(board)) or place)
        around = place.grown(_SURROUNDINGS, _SURROUNDINGS)
        document.camera.fit_to(report.lattice.picture_of(around))
        self._say(remark, 4)
