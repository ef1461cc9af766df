"""Several documents under one camera and one player."""

from collections.abc import Callable, Sequence

from lifescope.viewer.document.document import Document
from lifescope.viewer.document.player import Player
from lifescope.viewer.workspace.shared_clock import SharedClock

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
        self.clock.retire()
        heir.own_camera = heir.camera = self._camera
        heir.own_player.set_speed(self._player.speed)
        heir.own_player.step_size = self._player.step_size
        heir.own_player.running = self._player.running
        for document in self.documents:
            document.camera = document.own_camera
            document.player = document.own_player
