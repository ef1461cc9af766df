"""The step size, jumps, setting the generation to 0, and editing the name and comments."""

import time

import pytest
from helpers.reference import cells_of, world_of

import lifescope as ls
from lifescope.engine.world import automaton_of
from lifescope.viewer.workspace import status_text


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "r.rle").write_text("#N R\n#C Old.\nx = 3, y = 3\nb2o$2o$bo!\n")
    return path


def relaunched(drive, driver):
    driver.close()
    driver = drive(ls.load("block"))
    driver.workspace.offer_recovery()
    driver.answer("Restore")
    return driver


def write_note(driver, field, text):
    driver.workspace.editor.begin_undo_step()
    for length in (len(text) // 2, len(text)):
        driver.workspace.editor.set_note(field, text[:length])
    driver.wait(0)


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize("speed", [15, float("inf")])
def test_a_run_shows_and_pauses_on_whole_steps(drive, count, speed):
    guns = [ls.load("gosper-glider-gun", size=80, engine="numpy") for _ in range(count)]
    driver = drive(guns, speed=speed, side_by_side=True)
    workspace = driver.workspace
    driver.press("Shift+G")
    driver.answer(Generations="30")
    driver.press("Space", "Tab", "Tab")
    assert driver.world.generation == 61
    driver.tap("Enter")
    shown = set()
    while len(shown) < 12:
        driver.now += 0.02
        workspace.player.tick(driver.now)
        workspace.prepare_frame(driver.now)
        shown.add(workspace.report.generation)
        time.sleep(0.002)
    driver.press("Enter")
    assert [gun.generation % 30 for gun in guns] == [1] * count
    # Side by side the first rounds are short, and a busy machine may show a step half done.
    assert sum(generation % 30 == 1 for generation in shown) > 4


def test_a_long_jump_tells_how_far_it_has_got(drive):
    driver = drive(ls.soup(256, seed=1, engine="numpy"))
    workspace = driver.workspace
    workspace.player.go_to(10**9)
    while workspace.report.generation == 0:
        workspace.prepare_frame(0)
        time.sleep(0.01)
    assert 0 < workspace.player.jump[1] < 1
    assert status_text.status_fields(workspace)["Generation"].endswith("of 1,000,000,000 (0%)")
    driver.press("Esc")
    assert workspace.player.jump is None


def test_generation_0_starts_a_new_past_and_undo_brings_back_the_old(drive, file):
    driver = drive(ls.load(file))
    driver.go_to(20)
    driver.press("Shift+R")
    assert (driver.world.generation, driver.tabs) == (0, ["r.rle*"])
    driver.go_to(30)
    driver.press("B")
    assert cells_of(driver.world) == cells_of(ls.load(file).step(49))
    driver.press("Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    assert (driver.world, driver.tabs) == (ls.load(file).step(20), ["r.rle"])
    driver.press("Ctrl+Y")
    assert driver.world == world_of(cells_of(ls.load(file).step(20)))
    driver.press("Ctrl+Z", "R")
    assert driver.world == ls.load(file)


@pytest.mark.parametrize("is_killed", [False, True])
def test_saving_after_generation_0_keeps_the_file_and_the_earlier_design(drive, file, is_killed):
    driver, original = drive(ls.load(file)), file.read_text()
    driver.drag((9, 9))
    design = cells_of(driver.world)
    driver.go_to(20)
    driver.press("Shift+R")
    later = cells_of(driver.world)
    if is_killed:
        driver = relaunched(drive, driver)
    driver.press("Ctrl+Q")
    driver.enter_until_done()
    saved = [ls.load(path) for path in {*file.parent.glob("*.rle"), *file.cwd().glob("r-*.rle")}]
    assert driver.has_quit and file.read_text() == original
    assert world_of(later) in saved and world_of(design) in saved


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_blinking_background_keeps_its_phase(drive):
    driver = drive(world_of({(0, 0): 1, (1, 0): 1}, "B013/S2"))
    driver.press("Space", "Shift+R")
    assert driver.world.generation == 1 and "even" in driver.workspace.notices.failure
    expected = cells_of(driver.world.copy().step(3))
    driver.press("Space", "Shift+R", "Space", "Space")
    assert (driver.world.generation, cells_of(driver.world)) == (2, expected)


def test_side_by_side_only_the_active_world_is_recounted(drive):
    worlds = [ls.load("glider"), ls.load("acorn")]
    driver = drive(worlds, side_by_side=True)
    driver.go_to(8)
    driver.press("Shift+R", "Space")
    assert [world.generation for world in worlds] == [1, 9]
    driver.press("Ctrl+Z", "Ctrl+Z")
    assert [world.generation for world in worlds] == [8, 8]


def test_notes_outlast_going_back_and_are_undone_recovered_copied_and_saved(drive, file):
    driver = drive(ls.load(file))
    driver.go_to(20)
    write_note(driver, "author", "Someone")
    write_note(driver, "comments", "x = 1, y = 1\nSecond line")
    driver.press("Ctrl+Z")
    assert automaton_of(driver.world).notes.comments == ("Old.",)
    driver.press("Ctrl+Y", "R")
    assert (driver.world.generation, driver.tabs) == (0, ["r.rle*"])

    driver = relaunched(drive, driver)
    driver.press("Ctrl+A", "Ctrl+C", "Ctrl+S")
    notes = "#N R\n#O Someone\n#C x = 1, y = 1\n#C Second line\nx = 3"
    assert driver.clipboard.text.startswith(notes) and notes in file.read_text()
    assert driver.tabs[-1] == "r.rle" and not driver.dialog


def test_quitting_asks_about_a_new_name_and_saves_it_with_the_files_generation(drive, file):
    driver = drive(ls.load(file))
    driver.go_to(20)
    write_note(driver, "name", "R-pentomino")
    driver.press("Ctrl+Q")
    driver.answer("Save")
    assert driver.has_quit and "#N R-pentomino" in file.read_text()
    assert ls.load(file).generation == 0
