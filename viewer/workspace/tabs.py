"""The open documents, and those that can be reopened. Nothing here asks about unsaved edits."""

from collections.abc import Callable, Sequence

from lifescope.viewer.document.document import Document
from lifescope.viewer.document.services import MemoryPool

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
