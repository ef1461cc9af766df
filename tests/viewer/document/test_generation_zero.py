"""Setting the generation to 0, which starts a new past."""

import pytest
from helpers.driver import crash_and_restore
from helpers.reference import cells_of, world_of

import lifescope as ls


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "r.rle").write_text("#N R\n#C Old.\nx = 3, y = 3\nb2o$2o$bo!\n")
    return path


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
        driver = crash_and_restore(drive, driver)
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
