"""The rule that runs is the one that the user meant, or else they are told."""

import os
import random
import zipfile
from functools import partial

import numpy as np
import pytest
from helpers.paths import CASES
from helpers.reference import cells_of

import lifescope as ls
from lifescope.cli import execute
from lifescope.engine.formats import apgcode
from lifescope.engine.rules.tables import rule_folders
from lifescope.engine.world import automaton_of

OWN_CORAL = (CASES / "own_rule_name/Coral.rule").read_text()
TLIFE = "B3/S2-i34q"


def is_own_table(world):
    """The table gives a lone cell a neighbour to its east. Each built-in rule here kills it."""
    return world.copy().step().population == 2


def lone_cell(folder, rule):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "cell.rle").write_text(f"x = 1, y = 1, rule = {rule}\no!")
    return folder / "cell.rle"


@pytest.mark.parametrize("name", ["Coral", "HighLife", "Life", "BriansBrain", "CoralHistory"])
def test_a_users_file_wins_over_a_built_in_name(tmp_path, name):
    pattern = lone_cell(tmp_path / "work", name)
    assert not is_own_table(ls.load(pattern)) or name == "CoralHistory"
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(pattern, "cell.rle")
        archive.writestr(f"rules/{name}.rule", OWN_CORAL)
    pattern.with_name(f"{name}.rule").write_text(OWN_CORAL)
    for world in (ls.load(pattern), ls.load(tmp_path / "a.zip"), ls.load(pattern, rule=name)):
        assert world.rule == name and is_own_table(world)
    rule_folders.user_rules_folder().mkdir(parents=True)
    pattern.with_name(f"{name}.rule").rename(rule_folders.user_rules_folder() / f"{name}.rule")
    assert is_own_table(ls.parse("o!", rule=name.lower()))


@pytest.mark.parametrize("name", ["B3/S23", "LifeHistory", "W30"])
def test_no_file_takes_over_a_spelling_that_lifescope_saves(tmp_path, name):
    (tmp_path / f"{name.replace('/', '_')}.rule").write_text(OWN_CORAL)
    assert ls.load(lone_cell(tmp_path, name)) == ls.parse("o!", rule=name)


def test_a_worlds_own_table_keeps_its_name_with_no_file():
    world = ls.parse(f"x = 1, y = 1, rule = Coral\no!\n{OWN_CORAL}")
    for text in ("Coral", "Coral:T9,9"):
        world.rule = text
        assert is_own_table(world)
    assert is_own_table(ls.parse("o!", rule=world.rule.replace(":T", ":P")))


def test_an_unpacked_golly_has_its_rules_beside_its_patterns(tmp_path):
    (tmp_path / "golly/Rules").mkdir(parents=True)
    for name in ("Eastward", "Life"):
        (tmp_path / f"golly/Rules/{name}.rule").write_text(OWN_CORAL)
    folder = tmp_path / "golly/Patterns/Loops/Small"
    assert is_own_table(ls.load(lone_cell(folder, "Eastward")))
    world = ls.load(lone_cell(folder, "Life"))
    assert world.rule == "B3/S23"
    world.rule = "Eastward"
    assert is_own_table(world)


def test_a_rule_that_is_added_to_an_old_folder_is_found(tmp_path):
    pattern = lone_cell(tmp_path, "Coral")
    os.utime(tmp_path, (1e9, 1e9))
    assert not is_own_table(ls.load(pattern))
    (tmp_path / "Coral.rule").write_text(OWN_CORAL)
    assert is_own_table(ls.load(pattern))


@pytest.mark.parametrize(
    ("name", "rule"),
    [
        ("Conway's Life", "B3/S23"),
        ("high-life", "B36/S23"),
        ("Day-&-Night", "B3678/S34678"),
        ("Brian\u2019s_Brain", "/2/3"),
        ("Life-History", "LifeHistory"),
        *((name, None) for name in ("Conway--", "-Life", "Life'", "Maze_", "High--Life")),
        ("Life--History", None),
    ],
)
def test_only_punctuation_between_words_is_ignored_in_a_name(name, rule):
    if rule:
        assert ls.parse("o!", rule=name).rule == rule
    else:
        with pytest.raises(ls.RuleError):
            ls.parse("o!", rule=name)


def drifting(side):
    def drift(cell, neighbours):
        return neighbours[side]

    return drift


@pytest.mark.parametrize(
    "make",
    [
        lambda side: ls.make_rule(lambda cell, neighbours: neighbours[side]),
        lambda side: ls.make_rule(drifting(side)),
        lambda side: ls.make_rule(drifting(side), name="Drifting"),
    ],
)
def test_two_rules_from_like_functions_are_never_mixed_up(make):
    def moves(world):
        before, after = world.bounds, world.copy().step().bounds
        return after.x - before.x, after.y - before.y

    down, left = make(0), make(2)
    assert moves(ls.parse("o!", rule=f"{down}:T64,64")) == (0, 1)
    world = ls.parse("o!", rule=down, size=64)
    assert moves(ls.parse("o!", rule=world.rule.replace(":P", ":T"))) == (0, 1)
    assert moves(ls.parse("o!", rule=ls.parse("o!", rule=down).rule + ":T9,9")) == (0, 1)
    for text in (world.rule.replace(":P", ":T"), world.rule.partition(":")[0] + ":T32,32"):
        world.rule = text
        assert moves(world) == (0, 1) and ":T" in world.rule
    world.rule = f"{left}:T64,64"
    assert moves(world) == moves(ls.parse("o!", rule=left.name)) == (-1, 0)


def rarely(cell, neighbours, draw):
    return cell or draw() < 1e-9


OWN_GENERATOR = np.random.default_rng(1)
OWN_RANDOM = random.Random(1)


@pytest.mark.parametrize(
    "function",
    [
        partial(rarely, draw=random.random),
        partial(rarely, draw=np.random.random),
        lambda cell, _: cell or OWN_GENERATOR.random() < 1e-9,
        lambda cell, _, chance=OWN_RANDOM: cell or chance.random() < 1e-9,
    ],
)
def test_a_function_that_draws_random_numbers_is_refused_however_rare_the_event(function):
    with pytest.raises(ls.OptionError, match=r"draws random numbers.*ls\.Simulation"):
        ls.make_rule(function)


@pytest.mark.parametrize(
    ("text", "tells"),
    [
        ("4, B3/S2-i34q, 1, 0, 5, 3o$bo!\n3, B2/S, 1, 0, 1, 2o$o!", True),
        ("4,  B3/S2-i34q, 1, 0, 5,3o$bo!", True),
        ("4,B3/S2-i34q,1,0,5,3o$bo!", True),
        ("# Small ships\n4, B3/S2-i34q, 1, 0, 5, 3o$bo!", True),
        ("https://example.org/object?apgcode=xq5_27&rule=b3s2-i34q", False),
        ("B3/S2-i34q\n3o$bo!", False),
        ("b3s2-i34q\n\nx = 3, y = 2\n3o$bo!", False),
        ("Rule: B3/S2-i34q (the T rule)\n3o$bo!", False),
        ("The T ship\nRule: tlife\n3o$bo!", False),
        ("#N T\n#C rule = B3/S2-i34q\n3o$bo!", False),
        ("B3/S2-i34q:\nOOO\n.O.", False),
        ("B3/S2-i34q,,\n1,1,1\n0,1,0", False),
        ("tlife\nxq5_27", False),
        ("A ship in tlife (B3/S2-i34q)\n3o$bo!", True),
        ("In `B3/S2-i34q`, unlike Life, try `3o$bo!` for a start.", True),
        ("This one is from B3/S2-i34q.\n```\n3o$bo!\n```\nThanks", True),
    ],
)
def test_a_rule_in_the_text_before_a_pattern_is_its_rule(text, tells, caplog):
    world = ls.parse(text)
    assert world.rule == TLIFE and world.identify().apgcode == "xq5_27"
    assert sum("text before it" in notice for notice in caplog.messages) == tells
    assert ls.parse(text, rule="Seeds").rule == "B2/S"


@pytest.mark.parametrize(
    "text",
    [
        "Maze\n3o$bo!",
        "Rule: Conway's Game of Life\n3o$bo!",
        "Rule: keep it small, see map/diagram\n3o$bo!",
        "A still life, or B52s\n3o$bo!",
        "For B36/S23\nx = 3, y = 2, rule = Life\n3o$bo!",
    ],
)
def test_a_word_or_a_rule_beside_a_header_chooses_nothing(text, caplog):
    assert ls.parse(text).rule == "B3/S23" and not caplog.messages


@pytest.mark.parametrize(
    "text",
    [
        "!Rule: B36/S23\nOOO\n.O.",
        "#C It also works in HighLife.\n3o$bo!",
        "3o$bo! in B36/S23",
        "Try `3o$bo!` in B36/S23.",
        ":T: It also works in {HighLife}.\n\tOOO\n\t.O.",
    ],
)
def test_a_rule_that_is_only_mentioned_is_pointed_out(text, caplog):
    assert ls.parse(text).rule == "B3/S23"
    (notice,) = caplog.messages
    assert "runs in B3/S23, although its text mentions" in notice


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("From B36/S23 or B38/S23\n3o$bo!", 'names both "B36/S23" and "B38/S23"'),
        ("Unlike in HighLife, this lives in Life\n3o$bo!", 'both "HighLife" and "Life"'),
        ("B9/S23\n3o$bo!", "counts 9 neighbours"),
        ("In rule = Conway-- try\n```\n3o$bo!\n```", "Conway--"),
    ],
)
def test_an_unclear_rule_in_the_text_is_refused_unless_one_is_given(text, cause):
    with pytest.raises(ls.RuleError, match=cause):
        ls.parse(text)
    assert ls.parse(text, rule="Seeds").population == 4


@pytest.mark.parametrize(
    ("words", "rule"),
    [
        ("In Day & Night:", "B3678/S34678"),
        ("Found in Seeds", "B2/S"),
        ("For rule 23/36", "B36/S23"),
    ],
)
def test_a_name_or_digits_count_as_a_rule_after_in_or_rule(words, rule):
    assert ls.parse(f"{words}\n3o$bo!").rule == rule


def test_a_collection_of_ships_opens_its_first_and_says_so(caplog):
    ls.parse("4, B3/S2-i34q, 1, 0, 5, 3o$bo!\n3, B2/S, 1, 0, 1, 2o$o!")
    assert any("more than one pattern" in notice for notice in caplog.messages)


@pytest.mark.parametrize("rule", [TLIFE, "B2/S34H", "B13/S012V", "B3/S23", "WireWorld", "/2/3"])
def test_a_copied_code_opens_in_its_own_rule(rule):
    code = apgcode.with_rule("xq5_27", rule)
    assert ls.load(code) == ls.parse(code) == ls.load("xq5_27", rule=rule)


def test_codes_are_in_catagolues_form(capsys):
    assert apgcode.with_rule("xq5_27", TLIFE) == "xq5_27/b3s2-i34q"
    assert apgcode.with_rule("PATHOLOGICAL", TLIFE) == "PATHOLOGICAL"
    assert ls.load("https://example.org/object/xq5_27/b3s2-i34q").identify().period == 5
    assert execute(["search", "--soups", "3", "--rule", "HighLife", "--root", "k_a"]) == 0
    assert "xs4_33/b36s23" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("text", "command"),
    [
        ("b!\n[[ RLE seed b2o$2o$bo! PASTE seed 10 20 ]]", "PASTE"),
        ("#C [[ ZOOM 4\n#C randomize ]]\nx = 1, y = 1\no!", "RANDOMIZE"),
        ("[[ KILLGLIDERS ]]\n```\nx = 1, y = 1\no!\n```", "KILLGLIDERS"),
        ('#C Paste this. [[ LABEL 0 0 4 "do not PASTE it" PASTET 3 ]]\nx = 1, y = 1\no!', None),
    ],
)
def test_a_lifeviewer_script_that_changes_cells_is_pointed_out(text, command, caplog):
    ls.parse(text if "x = " in text else f"x = 1, y = 1\n{text}")
    assert [f"script with {command}," in notice for notice in caplog.messages] == [True] * bool(
        command
    )


def test_saving_an_array_says_when_it_drops_the_rule(tmp_path, caplog):
    ls.from_array(np.eye(4)).save(tmp_path / "a.npy")
    assert not caplog.messages
    ls.from_array(np.eye(4), rule="HighLife").save(tmp_path / "a.npy")
    (notice,) = caplog.messages
    assert "cannot hold the rule and edges B36/S23:P4,4" in notice


@pytest.mark.parametrize(
    "make",
    [
        lambda: ls.parse("x = 1, y = 1, rule = Bosco:T20,4\no!"),
        lambda: ls.parse("o!", rule="Bosco", size=(20, 4)),
        lambda: ls.soup(20, 4, rule="Bosco"),
        lambda: ls.from_array(np.eye(4, 20), rule="Bosco:T20,4"),
        lambda: setattr(ls.soup(20, 4), "rule", "Bosco"),
    ],
)
def test_a_board_that_is_made_larger_than_was_asked_is_pointed_out_once(make, caplog):
    make()
    (notice,) = caplog.messages
    assert "is 20×10 and not 20×4" in notice


@pytest.mark.parametrize("name", ["a.rle", "a.mc", "a.npz", "a.npy"])
@pytest.mark.parametrize("rule", ["B0/S", "B0123478/S01234678"])
def test_equal_worlds_stay_equal_under_a_rule_with_b0(tmp_path, name, rule):
    world = ls.from_array(np.random.default_rng(1).integers(2, size=(6, 7)))
    world.save(tmp_path / name)
    again = ls.load(tmp_path / name)
    assert again == world
    world.rule = again.rule = rule
    assert again.rule == f"{rule}:D7,6" and again.step(3) == world.step(3)


def test_only_a_copy_of_the_whole_pattern_carries_its_comments(drive):
    post = "#N Two\n#O An author\n#C A remark\nx = 9, y = 1\n3o3b3o!\nx = 1, y = 1\no!"
    driver = drive(ls.parse(post))
    driver.select(0, 0, 3, 0)
    driver.press("Ctrl+C")
    assert driver.clipboard.text.strip() == "x = 3, y = 1, rule = B3/S23\n3o!"
    driver.select(-2, -2, 12, 2)
    driver.press("Ctrl+C")
    copied = ls.parse(driver.clipboard.text)
    assert automaton_of(copied).notes == automaton_of(driver.world).notes
    assert cells_of(copied) == cells_of(driver.world)
