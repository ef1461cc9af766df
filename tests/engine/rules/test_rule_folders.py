"""A table is found wherever it lies, and goes wherever its world goes."""

import io
import pickle
import re
import zipfile
from random import Random

import numpy as np
import pytest
from gridkit import BoundedHexGrid, BoundedRectGrid
from helpers import golly, reference
from helpers.rule_samples import PATTERN, ripen

import lifescope as ls
from lifescope.engine import create
from lifescope.engine.rules.tables import rule_folders
from lifescope.engine.system.errors import ChoiceError
from lifescope.engine.world import automaton_of


def ripened(world):
    return int(world.copy().step().to_array().max(initial=0))


def zipped(path, members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_DATA_DIRS", str(tmp_path / "share"))
    rule_folders.made_rules.clear()
    return tmp_path / "home"


def test_the_places_are_searched_in_order(tmp_path, home):
    folders = tmp_path / "work", rule_folders.user_rules_folder(), home / ".golly/Rules"
    folders += (tmp_path / "share/golly/Rules",)
    files = [put(folder / "Ripen.rule", ripen(to)) for to, folder in enumerate(folders, 4)]
    path = tmp_path / "work/a.zip"
    assert ripened(ls.load(zipped(path, {"a": PATTERN + ripen(2), "Ripen.rule": ripen(3)}))) == 2
    assert ripened(ls.load(zipped(path, {"a": PATTERN, "deep/Ripen.rule": ripen(3)}))) == 3
    zipped(path, {"a": PATTERN})
    for to, file in enumerate(files, 4):
        assert ripened(ls.load(path)) == to
        file.unlink()
    places = ", ".join(map(str, (path, *folders))) + " or the built-in rules"
    with pytest.raises(ls.RuleError, match=re.escape(f'"Ripen" was not found in {places}')):
        ls.load(path)


def test_gollys_preferences_move_its_folder_and_bare_files_count(tmp_path, home):
    put(home / ".golly/GollyPrefs", f"debug=0\nuser_rules={tmp_path}/moved/\n")
    put(tmp_path / "moved/Ripen.table", ripen(5).partition("@TABLE\n")[2].partition("@")[0])
    assert ripened(ls.parse(PATTERN)) == 5


def test_the_built_in_rules_need_no_golly():
    for name in ("WireWorld", "Langtons-Ant", "JvN29", "Nobili32", "Hutton32"):
        assert ls.parse("o!", rule=name).rule == name
    with pytest.raises(ls.RuleError, match="not found"):
        ls.parse("o!", rule="Codd")


def test_looks_come_from_a_file_that_only_dresses_a_rule_and_from_the_shared_one(tmp_path):
    put(tmp_path / "Ripen-fast.rule", "@RULE Ripen-fast\n@COLORS\n1 1 2 3\n")
    put(rule_folders.user_rules_folder() / "Ripen-fast.rule", ripen(4))
    put(rule_folders.user_rules_folder() / "Ripen-shared.rule", ripen(5) + "@NAMES\n1 green\n")
    world = ls.load(put(tmp_path / "a.rle", PATTERN.replace("Ripen", "Ripen-fast")))
    definition = automaton_of(world).rule.definition
    assert ripened(world) == 4
    assert "1 1 2 3" in definition and "1 green" in definition and "9 8 7" not in definition


def test_a_rule_is_given_by_its_path_its_name_or_another_worlds_spelling(tmp_path):
    path = put(tmp_path / "my rules/Ripen.rule", ripen(3))
    assert ls.parse("o!", rule=f"{path}:T8,8").rule == "Ripen:T8,8"
    assert ripened(ls.load(put(path.with_name("a.rle"), "o!"), rule="Ripen")) == 3
    assert ripened(ls.parse(PATTERN + ripen(2), rule=path)) == 3
    world = ls.parse(PATTERN + ripen(2), rule="Ripen:T8,8")
    assert ripened(ls.parse("o!", rule=world.rule)) == 2
    world.rule = "Ripen:P9,9"
    assert (world.rule, ripened(world)) == ("Ripen:P9,9", 2)
    world.rule = path
    assert (world.rule, ripened(world)) == ("Ripen:P9,9", 3)


def test_a_name_alone_takes_up_an_edited_file_and_an_older_copy_says_so(tmp_path, caplog):
    file = put(rule_folders.user_rules_folder() / "Ripen.rule", ripen(2))
    world = ls.parse(PATTERN)
    world.save(path := tmp_path / "a.rle")
    assert ripened(ls.load(path)) == 2 and not caplog.text
    file.write_text(ripen(3))
    assert ripened(ls.load(path)) == 2
    assert caplog.text.count(f"uses its own Ripen, which differs from {file}") == 1
    assert ripened(ls.load(path, rule="Ripen")) == 3
    world.rule = "Ripen"
    assert ripened(world) == 3


def test_a_rule_may_be_its_text_a_second_download_or_a_function_named_like_a_family(tmp_path):
    assert ripened(ls.parse("o!", rule=ripen(4))) == 4
    assert ls.parse("o!", rule=put(tmp_path / "Ripen (1).rule", ripen(2))).rule == "Ripen"
    ls.make_rule(lambda cell, _: cell, name="Seeds")
    assert ripened(ls.parse("o!", rule="Seeds:T10,10")) == 1
    assert ls.parse("x = 1, y = 1, rule = Seeds\no!").rule == "B2/S"


def test_a_world_changes_back_to_its_table_and_on_to_one_beside_its_file(tmp_path):
    put(tmp_path / "Other.rule", ripen(5, "Other"))
    world = ls.load(put(tmp_path / "a.rle", PATTERN + ripen(2)))
    for name, state in (("Life", 0), ("Ripen", 2), ("Other", 5)):
        world.rule = name
        assert ripened(world) == state


def test_worlds_differ_if_their_tables_do():
    assert ls.parse(PATTERN + ripen(2)) == ls.parse(PATTERN + ripen(2))
    assert ls.parse(PATTERN + ripen(2)) != ls.parse(PATTERN + ripen(3))


@pytest.mark.parametrize("name", ["Ripen", "Seeds", "Life", "B2a3", "größer"])
@pytest.mark.parametrize("suffix", [".rle", ".rle.gz", ".mc", ".npz", ".tif", ".pickle"])
def test_a_saved_world_opens_without_its_rules_file(name, suffix, tmp_path):
    file = put(tmp_path / f"{name}.rule", ripen(8) + "# <A & B>\n" * 5000)
    cells = np.zeros((5, 6), np.uint8)
    cells[1, 1], cells[3, 4] = 1, 7
    world = ls.from_grid(BoundedRectGrid(cells), rule=file)
    file.unlink()
    if suffix == ".pickle":
        again = pickle.loads(pickle.dumps(world))
    else:
        world.save(path := tmp_path / f"saved{suffix}")
        again = ls.load(path)
        assert automaton_of(again).origin.loss == ""
    assert again == world and ripened(again) == 8


def test_saving_again_keeps_the_text_around_an_embedded_rule_and_adds_none(tmp_path):
    text = PATTERN + "Found today.\n" + ripen(5, "Other") + ripen(2)
    ls.parse(text).save(first := tmp_path / "first.rle")
    ls.load(first).save(second := tmp_path / "second.rle")
    assert first.read_text() == second.read_text()
    assert re.findall("Found today|@RULE .*", first.read_text()) == [
        "Found today",
        "@RULE Ripen",
        "@RULE Other",
    ]


def test_a_fault_in_an_embedded_rule_gets_the_line_of_the_pattern_file():
    with pytest.raises(ls.RuleError, match="the text, line 8: state 9 is past the last"):
        ls.parse(PATTERN + ripen(9))
    with pytest.raises(ls.FileError, match="state 10, but the last of Ripen is 8"):
        ls.parse(PATTERN.replace("A!", "J!") + ripen(2))


@pytest.mark.parametrize("name", ["out.rle", "out.mc"])
def test_golly_opens_a_file_that_embeds_its_rule(name, tmp_path):
    rule = reference.Scrambled(3, "V").made()
    rule.save(tmp_path)
    world = ls.soup(20, seed=1, rule=rule, edges="open")
    world.save(tmp_path / name)
    outcome = golly.evolve(tmp_path / name, world.rule, 0, 4, tmp_path, rules=tmp_path)
    golly.assert_agrees(world.step(4), outcome, tmp_path)


def test_a_zip_of_several_patterns_lists_them_and_opens_each(tmp_path):
    members = {"a/one.rle": "o!", "two": "2o!", "README": "Hello", "notes.txt": "Hi", "go.py": ""}
    path = zipped(tmp_path / "some.zip", members | {"__MACOSX/._two": "\0", ".DS_Store": "\0"})
    with pytest.raises(ChoiceError, match=r"holds 2 patterns \(a/one.rle, two\)") as refusal:
        ls.load(path)
    assert [ls.load(choice).population for choice in refusal.value.choices] == [1, 2]
    assert "zip" in automaton_of(ls.load(path / "two")).origin.loss
    with pytest.raises(ChoiceError, match='has no "three"'):
        ls.load(path / "three")
    assert list(tmp_path.glob("**/*.rle")) == []


def test_a_zip_comes_down_a_pipe_too(tmp_path):
    data = zipped(tmp_path / "a.zip", {"a.txt": PATTERN, "Ripen.rule": ripen(3)}).read_bytes()
    assert ripened(create.read(io.BytesIO(data), "standard input")) == 3


def test_any_damage_to_a_zip_gets_one_line_or_changes_nothing(tmp_path):
    whole = zipped(path := tmp_path / "a.zip", {"a": PATTERN, "Ripen.rule": ripen(3)}).read_bytes()
    flipped = (whole[:n] + bytes([whole[n] ^ 0xFF]) + whole[n + 1 :] for n in range(len(whole)))
    for data in (*flipped, *(whole[:n] for n in range(4, len(whole), 7))):
        path.write_bytes(data)
        try:
            assert ripened(ls.load(path)) == 3
        except ls.LifescopeError as error:
            assert "a.zip" in str(error)


def test_zips_past_the_limits_are_refused(tmp_path):
    path = tmp_path / "a.zip"
    with pytest.raises(ls.LimitError, match="over 10,000 files"):
        ls.load(zipped(path, dict.fromkeys(map(str, range(10_001)), ""), zipfile.ZIP_STORED))
    with pytest.raises(ls.LimitError, match="at most 8 MB"):
        ls.load(zipped(path, {"a.rle": PATTERN, "Ripen.rule": "#" * 9_000_000}))
    with pytest.raises(ls.FileError, match="rare way"):
        ls.load(zipped(path, {"a.rle": "o!"}, zipfile.ZIP_BZIP2))
    with pytest.raises(ls.FileError, match="zip inside a zip"):
        ls.load(zipped(path, {"inner.rle": path.read_bytes()}))


def test_a_functions_neighbours_run_clockwise_from_north():
    for kind, steps in {
        "moore": [(0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1)],
        "von neumann": [(0, -1), (1, 0), (0, 1), (-1, 0)],
        "hexagonal": [(0, -1), (1, 0), (1, 1), (0, 1), (-1, 0), (-1, -1)],
    }.items():
        for place, (dx, dy) in enumerate(steps):
            rule = ls.make_rule(lambda _, around, place=place: around[place], 2, kind)
            assert ls.parse("o!", rule=rule).step().bounds == (-dx, -dy, 1, 1)


def test_life_as_a_function_is_life_and_is_identified():
    def life(cell, neighbours):
        return sum(neighbours) == 3 or (cell and sum(neighbours) == 2)

    world = ls.load("glider", rule=ls.make_rule(life, name="Mine"))
    assert world.identify().apgcode == "xq4_153"
    assert ls.load("acorn", rule="Mine", engine="hashlife").step(5206).population == 633


@pytest.mark.parametrize("shape", ["pointy", "flat"])
@pytest.mark.parametrize("states", [2, 3])
def test_a_hexagonal_function_runs_on_gridkits_hexagons(shape, states, engine):
    def next_state(cell, neighbours):
        return reference.Rule({2}, {3, 4}, "H", states).next_state(cell, list(neighbours))

    grid = BoundedHexGrid(np.random.default_rng(1).integers(0, 2, (12, 14)), shape=shape)
    family = "B2/S34" if states == 2 else "34/2/3"
    made, spelled = (
        ls.from_grid(grid, rule=rule, engine=engine).step(3).to_array()
        for rule in (ls.make_rule(next_state, states, "hexagonal"), family)
    )
    assert made.any() and np.array_equal(made, spelled)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((lambda *_: 1 / 0, 7), "40,353,607 cases.*ls.Simulation"),
        ((lambda *_: 1 / 0, 10**9, "von neumann"), "ls.Simulation"),
        ((lambda *_: 3, 3), r"gave 3 for cell 0 with neighbours \(0, 0,"),
        ((lambda *_: None,), "gave None"),
        ((lambda *_: 0.5,), "gave 0.5"),
        ((lambda *_, chance=Random(1): chance.random() < 0.01,), "two answers.*ls.Simulation"),  # noqa: B008
        ((lambda *_: 0, 1), "number of states"),
        ((lambda *_: 0, 2, "square"), "no neighbourhood"),
        ((lambda *_: 0, 2, "moore", "a\n@TREE"), "name is letters"),
        (("B3/S23",), "takes a function"),
    ],
)
def test_a_function_that_cannot_be_a_rule_is_refused(arguments, cause):
    with pytest.raises(ls.LifescopeError, match=cause):
        ls.make_rule(*arguments)
