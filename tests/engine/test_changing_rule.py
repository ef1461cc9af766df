"""A world's rule changes to one with fewer states, or to that of a file."""

import zipfile

import numpy as np
import pytest
from helpers import reference
from helpers.desktop import eventually
from helpers.reference import cells_of, state_of
from helpers.rule_samples import rule_of, still
from PIL import Image

import lifescope as ls
from lifescope.engine.world import automaton_of
from lifescope.viewer.view.colours import Colours

HEADER = "x = 0, y = 0\n"
RED = "@COLORS\n1 255 0 0"


def flipping(looks="", name="Flip"):
    """A lone 1 becomes 2."""
    return still(f"1,0,0,0,0,0,0,0,0,2\n{looks}", name=name)


def rule_in(world):
    return automaton_of(world).rule


@pytest.fixture
def rule_file(tmp_path):
    (path := tmp_path / "Flip.rule").write_text(flipping(RED))
    return path


@pytest.mark.parametrize("engine", ["numpy", "hashlife"])
@pytest.mark.parametrize(
    ("old", "states", "new", "convert"),
    [
        ("LifeHistory", 7, "Life", lambda state: state % 2),
        ("LifeHistory", 7, "345/2/4", lambda state: state % 2),
        ("LifeHistory", 7, "LifeSuper", lambda state: state),
        ("LifeSuper", 26, "HighLife", lambda state: state % 2),
        ("LifeSuper", 26, "LifeHistory", lambda state: state if state < 7 else state % 2),
        ("LifeInvestigator", 21, "Life", lambda state: state * (state < 2)),
        ("/2/256", 256, "/2/37", lambda state: state * (state < 37)),
        ("/2/9", 9, "/2/8", lambda state: state * (state < 8)),
    ],
)
def test_each_state_is_converted_and_only_clearing_is_told(
    caplog, engine, old, states, new, convert
):
    cells = np.random.default_rng(states).integers(states, size=(70, 70))
    world = ls.from_array(cells, rule=old, edges="open", engine=engine)
    region, expected = world.bounds, np.vectorize(convert)(cells)
    world.rule = new
    assert np.array_equal(world[region], expected)
    cleared = f"{np.count_nonzero(cells != expected):,} cells in higher states were cleared"
    is_marked = old in ("LifeHistory", "LifeSuper")
    assert [cleared in line for line in caplog.messages] == ([] if is_marked else [True])


def test_a_history_file_opens_as_its_live_cells_but_other_states_are_refused():
    text = "x = 0, y = 0, rule = {}\nABCDEF!"
    assert ls.parse(text.format("LifeHistory"), rule="Life").to_array().tolist() == [
        [1, 0, 1, 0, 1]
    ]
    with pytest.raises(ValueError, match="state 2"):
        ls.parse(text.format("/2/7"), rule="Life")


def test_clearing_is_told_and_can_be_undone_even_after_recovery(drive):
    first = drive(ls.parse(HEADER + "ABC!", rule="345/2/4"))
    before = state_of(first.world)
    first.set_rule("Life")
    assert first.world.population == 1 and "2 cells" in first.workspace.notices.remark
    first.press("Ctrl+Z")
    assert state_of(first.world) == before
    first.press("Ctrl+Y")
    first.close()
    second = drive(ls.load("block"))
    second.workspace.offer_recovery()
    second.answer()
    assert (second.world.rule, second.world.population) == ("B3/S23", 1)


def test_a_dropped_rule_is_set_undoably_and_so_is_each_edit_of_it(drive, rule_file):
    driver = drive(ls.parse("o!"))
    driver.open(rule_file)
    assert driver.tabs == ["pattern*"] and driver.workspace.notices.remark == "The rule is now Flip"
    rule_file.write_text(flipping("@COLORS\n1 0 0 255"))
    driver.open(rule_file)
    colours = Colours().of_states(driver.workspace.theme, driver.workspace.report.rule)
    assert colours[1].tolist() == [0, 0, 255]
    rule_file.write_text(still(name="Flip"))
    driver.set_rule(str(rule_file))
    assert driver.world.copy().step().to_array() == 1
    driver.press("Ctrl+Z")
    assert driver.world.copy().step().to_array() == 2
    driver.press("Ctrl+Z", "Ctrl+Z")
    assert driver.world.rule == "B3/S23"


def test_a_bad_rule_file_is_told_with_its_line_and_changes_nothing(drive, rule_file):
    rule_file.write_text(still("1,0,0"))
    driver = drive(ls.load("glider"))
    driver.open(rule_file)
    assert "Flip.rule, line 6" in driver.workspace.notices.failure and driver.tabs == ["glider"]


def test_a_rule_dropped_with_a_pattern_or_on_a_simulation_goes_to_the_new_tab(drive, rule_file):
    (pattern := rule_file.with_name("a.rle")).write_text("o!")
    driver = drive(ls.Simulation(np.eye(4), lambda state: state))
    driver.open(rule_file)
    assert driver.world.rule == "Flip" and len(driver.tabs) == 2
    driver.open(rule_file, pattern)
    assert (driver.world.rule, driver.world.population) == ("Flip", 1)


@pytest.mark.parametrize("pattern", ["", "x = 1, y = 1, rule = Flip\nB!\n"])
def test_a_pasted_rule_is_set_undoably(drive, pattern):
    driver = drive(ls.load("block"))
    driver.clipboard.text = pattern + flipping()
    driver.press("Ctrl+V")
    driver.place(9, 9)
    assert (driver.world.rule, driver.world.population) == ("Flip", 4 + bool(pattern))
    driver.press("Ctrl+Z")
    assert (driver.world.rule, driver.world.population) == ("B3/S23", 4)


def test_a_rule_that_is_in_no_folder_goes_wherever_its_world_does(drive):
    rule = rule_of(RED)
    driver = drive(ls.parse(HEADER + "AB!", rule=rule))
    driver.press("Ctrl+A", "Ctrl+C")
    for keys in (["Ctrl+D"], ["Ctrl+N"], ["W"] * 2):
        driver.press(*keys)
        assert rule_in(driver.world).definition == rule.definition
    driver.workspace.opener.ask_for_new_world()
    driver.answer(Size="20", Rule="Still:T20,20")
    driver.workspace.opener.new_soup()
    driver.wait(0)
    assert driver.world.rule == "Still:T20,20" and driver.world.population
    driver.set_rule("Still:P20,20")
    copied, driver.clipboard.text = driver.clipboard.text, "x = 1, y = 1, rule = Still\nB!"
    driver.press("Ctrl+V")
    assert driver.workspace.editor.paste.rule == rule
    assert driver.world.rule == "Still:P20,20"
    assert rule_in(driver.world).definition == rule.definition

    other = drive(ls.parse("x = 0, y = 0\n!"))
    other.clipboard.text = copied
    other.press("Ctrl+V")
    other.place(0, 0)
    assert other.world.to_array().tolist() == [[1, 2]] and RED in rule_in(other.world).definition


def test_a_film_keeps_the_rule_and_its_looks(drive, tmp_path):
    driver = drive(ls.parse(HEADER + "A!", rule=rule_of(f"{RED}\n@ICONS\ndiamonds")))
    driver.workspace.layout.resize(100, 100, 1)
    driver.press("Shift+F12", "Ctrl+E")
    driver.answer(Frames="2", View="the whole pattern")
    driver.answer(name=tmp_path / "a.gif")
    eventually(lambda: driver.wait(0) or driver.workspace.notices.remark == "Saved a.gif")
    with Image.open(tmp_path / "a.gif") as film:
        red = (np.asarray(film.convert("RGB")) == (255, 0, 0)).all(axis=2)
    assert 0.35 < red.sum() / 24**2 < 0.55


def test_recovery_needs_none_of_the_rules_files(drive, rule_file):
    first = drive(ls.parse(HEADER + "A!", rule=rule_of(RED), size=9))
    first.open(rule_file)
    first.press("Space")
    first.drag((3, 3))
    first.close()
    rule_file.unlink()
    second = drive(ls.load("block"))
    second.workspace.offer_recovery()
    second.answer()
    assert second.world == first.world and RED in rule_in(second.world).definition
    assert np.array_equal(second.world.step(), first.world.step())


def test_a_zip_with_several_patterns_gives_a_choice(drive, tmp_path):
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w") as archive:
        archive.writestr("Flip.rule", flipping())
        archive.writestr("one.rle", "o!")
        archive.writestr("in/two.rle", "x = 2, y = 1, rule = Flip\nAB!")
    driver = drive(ls.load("block"))
    driver.open(path)
    assert sorted(driver.dialog.entries) == ["in/two.rle", "one.rle"]
    driver.answer(name="three.rle")
    assert "no such pattern" in driver.dialog.error
    driver.answer(name="in/two.rle")
    assert (driver.world.rule, driver.world.population) == ("Flip", 2)


@pytest.mark.parametrize("rule", ["R2,C0,S1-3,B0-2", "Fill"])
def test_a_new_world_keeps_the_board_of_a_rule_that_fills_empty_space(drive, rule):
    ls.make_rule(lambda cell, _: 1 - cell, name="Fill")
    user = drive(ls.parse("o!", rule=f"{rule}:T30,20"))
    user.press("Ctrl+T", "W", "W")
    assert user.tabs == ["untitled"] and user.world.rule == f"{rule}:T30,20"


def test_pasting_an_old_copy_keeps_the_edited_rule_and_a_post_may_give_its_rule_first(drive):
    user = drive(ls.parse("o!", rule=flipping()))
    user.press("Ctrl+A", "Ctrl+C")
    user.set_rule(flipping(RED))
    user.press("Ctrl+V")
    user.place(5, 5)
    assert user.world.population == 2 and RED in rule_in(user.world).definition

    user = drive(ls.parse("o!"))
    user.clipboard.text = flipping() + "\nx = 1, y = 1, rule = Flip\nB!"
    user.press("Ctrl+V")
    user.place(5, 5)
    assert (user.world.rule, user.world.population) == ("Flip", 2)


def test_a_new_rule_takes_over_the_cells_the_grid_and_the_generation(board_engine):
    world = ls.soup(40, 30, seed=1, engine=board_engine).step(3)
    cells = cells_of(world)
    world.rule = "HighLife"
    high_life = reference.Rule(frozenset({3, 6}), frozenset({2, 3}))
    assert (world.rule, world.generation, world.engine) == ("B36/S23:T40,30", 3, board_engine)
    assert cells_of(world.step(5)) == reference.step(cells, high_life, 5, (40, 30), wrap=True)


def test_a_new_rule_keeps_the_true_cells_with_b0_or_without():
    world = ls.soup(20, seed=1).step()
    for rule in ("AntiLife", "B013/S2", "Life"):
        before = world.to_array()
        world.rule = rule
        assert np.array_equal(world, before)
        world.step(2)


def test_a_rule_that_is_refused_changes_nothing():
    world = ls.from_array([[2, 1]], rule="/2/3")
    before = world.copy()
    for rule in ("B9/S", "/2/3:T1,1"):
        with pytest.raises(ValueError):
            world.rule = rule
    assert world == before


def test_a_rule_that_on_step_sets_is_part_of_the_windows_past(drive):
    def switch(world):
        if world.generation == 3:
            world.rule = "AntiLife"

    expected = ls.soup(20, seed=1).step(3)
    switch(expected)
    driver = drive(ls.soup(20, seed=1), on_step=switch)
    driver.press(*["Space"] * 6)
    timeline = driver.workspace.active.content.timeline
    timeline.seek(1, lambda: False)
    assert driver.world == ls.soup(20, seed=1).step(1)
    timeline.seek(5, lambda: False)
    assert driver.world == expected.step(2)
