"""A hasty user works across tabs, saves and quits, and never waits for a worker. Nothing is lost.

Each edit is a mark that can be recognised anywhere: a block, which lasts, and a lone cell, which
is there only in the design and dies in the next generation.

For a longer check:

    LIFESCOPE_SEEDS=100 scripts/test tests/viewer/workspace/test_random_documents.py
"""

import os
import random
import time
from dataclasses import dataclass

import pytest
from helpers.driver import Driver
from helpers.reference import cells_of

import lifescope as ls
from lifescope.engine.system.memory import Budget
from lifescope.engine.world import World, automaton_of
from lifescope.viewer.document import recovery
from lifescope.viewer.document.paste import Paste
from lifescope.viewer.workspace.dialogs import FileDialog, Question

STEPS = 250
KEYS = """Space Space Space Enter Enter Tab B R Esc Ctrl+Z Ctrl+Y Ctrl+S Ctrl+S Ctrl+S Ctrl+Shift+S
Ctrl+Q Ctrl+Q Ctrl+W Ctrl+W Shift+W Ctrl+D Ctrl+N Ctrl+O Ctrl+O PageDown PageDown PageUp S"""
MARK = Paste.of(automaton_of(ls.parse("2o$2o3$o!")).snapshot(), Budget.of())
ROW = -200


@dataclass(eq=False)
class Mark:
    x: int
    tab: object
    """None once it has been through a relaunch."""
    is_given_up: bool = False
    is_last: bool = True

    @property
    def cells(self):
        block = {(self.x - dx, ROW - dy) for dx in (0, 1) for dy in (1, 2)}
        return block | {(self.x - 1, ROW + 2)} if self.is_last else block


def cells_after(log):
    world = World(log.start, "", "numpy", Budget.of())
    assert log.replay(automaton_of(world), lambda: False)
    return set(cells_of(world))


class User:
    def __init__(self, seed, folder):
        self.draw, self.folder = random.Random(seed), folder
        self.marks, self.went_back, self.replaced, self.checks = [], set(), set(), []
        self.files, self.counts = {}, dict.fromkeys(["quit", "written over", "written"], 0)
        for name, cells in [("a.rle", "b2o$2o$bo!"), ("b.rle", "bo$2bo$3o!")]:
            (folder / name).write_text(f"#C About {name}\nx = 3, y = 3\n{cells}\nAfter it.\n")
        self.check_files()
        self.launch()

    def launch(self):
        self.driver = Driver([ls.load(self.folder / "a.rle"), ls.load(self.folder / "b.rle")])
        self.workspace = self.driver.workspace
        self.workspace.offer_recovery()

    def relaunch(self):
        self.driver.close()
        self.check_files()
        self.check_marks(self.required(), [self.on_disk()])
        for mark in self.marks:
            mark.tab = None
        self.launch()

    def act(self):
        draw, workspace = self.draw, self.workspace
        if self.driver.has_quit or draw.random() < 0.005:
            self.counts["quit"] += self.driver.has_quit
            self.relaunch()
        elif draw.random() < 0.02:
            self.change_a_file_elsewhere()
        elif self.driver.dialog:
            self.answer(self.driver.dialog)
        elif draw.random() < 0.25:
            self.edit()
        else:
            key = draw.choice(KEYS.split())
            if key in ("B", "Ctrl+Z", "Ctrl+Y", "Esc"):
                self.went_back |= set(workspace.layout.panes)
            if key == "Ctrl+Z":
                self.give_up(workspace.active)
            self.driver.tap(key)

    def draw_frames(self):
        """Draw a few frames or none, without waiting for the workers."""
        for _ in range(self.draw.choice([0, 1, 1, 4, 12])):
            if not self.driver.has_quit:
                self.driver.now += 0.02
                self.workspace.player.tick(self.driver.now)
                self.workspace.prepare_frame(self.driver.now)
                time.sleep(0.001)  # Only gives the workers a turn; no check depends on it.

    def edit(self):
        tab = self.workspace.active
        if tab in self.went_back:
            self.give_up(tab)  # An edit in the past replaces those after it.
            self.went_back.remove(tab)
        for mark in self.marks:
            mark.is_last &= mark.tab not in (tab, None)
        self.marks.append(Mark(10 * len(self.marks), tab))
        tab.editor.paste = MARK
        tab.editor.place((self.marks[-1].x, ROW))
        tab.editor.paste = None

    def give_up(self, tab):
        for mark in self.marks:
            mark.is_given_up |= mark.tab in (tab, None)

    def answer(self, dialog):
        draw, notices = self.draw, self.workspace.notices
        if isinstance(dialog, FileDialog) and (not dialog.suffixes or draw.random() < 0.3):
            dialog.name = draw.choice(sorted(self.files))
        if draw.random() < 0.15:
            notices.cancel()
        elif dialog.answers and draw.random() < 0.25:
            answer = draw.choice(dialog.answers)
            if answer.label == "Discard":
                self.give_up(self.workspace.active)
            elif answer.label.startswith("Replace"):
                assert not answer.key
                words = dialog.title if isinstance(dialog, Question) else dialog.text
                self.replaced.add(words.split()[0])
            notices.answer(answer)
        else:
            notices.answer()

    def change_a_file_elsewhere(self):
        self.driver.wait(0)  # Two writers at the same instant are beyond any program.
        self.check_files()
        name = self.draw.choice(sorted(self.files))
        world = ls.load(self.folder / name)
        world[300, 5 * self.draw.randrange(1000)] = 1
        world.save(self.folder / name)
        self.check_files()

    def check_files(self):
        """Each is as it was, or has only what the user edited away taken out, or was replaced by
        a click."""
        paths = {path.name: path for path in self.folder.glob("*.rle")}
        assert paths.keys() >= self.files.keys()
        for name, path in paths.items():
            data, old = path.read_bytes(), self.files.get(name)
            if old and old[0] == data:
                continue
            world = ls.parse(data.decode())
            cells, notes = set(cells_of(world)), automaton_of(world).notes
            self.files[name] = data, cells, (world.generation, notes)
            self.counts["written over" if old else "written"] += 1
            if not old:
                continue
            dropped = old[1] - cells
            owners = {self.marks[(x + 1) // 10] for x, y in dropped if abs(y - ROW) < 5}
            if name in self.replaced:
                self.replaced.remove(name)
                for mark in owners:
                    mark.is_given_up = True
            else:
                assert old[2] == (world.generation, notes), name
                assert all(abs(y - ROW) < 5 for _, y in dropped), name
                assert all(mark.is_given_up for mark in owners), name

    def required(self):
        return [mark.cells for mark in self.marks if not mark.is_given_up]

    def on_disk(self):
        logs = []
        for path in recovery.folder().glob("*.npz"):
            try:
                logs.append(recovery.read(path).log)
            except ls.FileError:
                assert not path.exists()
        return set().union(*(file[1] for file in self.files.values())), logs

    def check_marks(self, required, places):
        """`places` are cells, each with logs that lead to more."""
        found = set().union(*(cells for cells, _ in places))
        logs = [log for _, some in places for log in some]
        for cells in required:
            while not cells <= found:
                assert logs, f"the edit at {min(cells)} is lost"
                found |= cells_after(logs.pop())

    def check_later(self):
        """Each worker notes its design once it has done what it has been given so far."""
        self.check_files()
        logs = []
        for tab in self.workspace.tabs.open:
            tab.worker.submit(lambda content: logs.append(content.timeline.design_log()))
        self.checks.append((self.required(), [self.on_disk(), (set(), logs)]))


@pytest.mark.parametrize("seed", range(int(os.environ.get("LIFESCOPE_SEEDS", 4))))
def test_no_file_and_no_edit_is_lost(seed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    user = User(seed, tmp_path)
    try:
        for _ in range(STEPS):
            user.act()
            user.check_later()
            user.draw_frames()
        user.relaunch()
    finally:
        user.driver.close()
    for required, places in user.checks:
        user.check_marks(required, places)
    assert len(user.marks) > 10 and user.counts["written"] + user.counts["written over"] > 2
