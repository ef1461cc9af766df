"""The viewer's model with a clock, a clipboard and a pointer of its own."""

from types import SimpleNamespace

from lifescope.viewer import actions
from lifescope.viewer.document.editor import Tool
from lifescope.viewer.workspace.settings import Settings
from lifescope.viewer.workspace.workspace import Model


class Driver:
    def __init__(self, world, paused=True, speed=None, on_step=None):
        self.world, self.now, self.clipboard = world, 0.0, SimpleNamespace(text="")
        self.model = Model(
            world, paused, speed, lambda: None, self.clipboard, Settings.load(), on_step
        )
        self.model.camera.resize(1280, 688, 1)
        self.wait(0.1)

    def press(self, *keys):
        for key in keys:
            actions.press(self.model, key)
            self.wait(0)

    def drag(self, *cells, tool=Tool.DRAW):
        editor = self.model.editor
        editor.press(cells[0], tool)
        for cell in cells[1:]:
            editor.drag(cell)
        editor.release()
        self.wait(0)

    def select(self, left, top, right, bottom):
        self.drag((left, top), (right, bottom), tool=Tool.SELECT)

    def place(self, x, y):
        self.model.editor.place((x, y))
        self.wait(0)

    def answer(self, choice=None, **values):
        dialog = self.model.notices.dialog
        if "name" in values:
            dialog.name = str(values["name"])
        elif values:
            dialog.values |= values
        self.model.notices.answer(choice)
        self.wait(0)

    def wait(self, seconds):
        for _ in range(max(1, round(seconds * 20))):
            self.model.player.tick(self.now)
            self._settle()
            self.model.prepare_frame(self.now)
            self.now += 0.05 if seconds else 0
        self._settle()

    def _settle(self):
        assert self.model.worker.wait_until_idle(60)
        while self.model.worker.answers:
            self.model.take_answers()
            assert self.model.worker.wait_until_idle(60)
