"""lifescope and bgolly agree, cell for cell."""

import math
import random
import re
import zipfile

import pytest
from helpers import golly, reference
from helpers.strategies import FAMILIES, GRIDS

import lifescope as ls
from lifescope.engine.grid import algebra
from lifescope.engine.rules import parse_rule
from lifescope.engine.world import automaton_of

COLLECTION = sorted(
    path
    for path in golly.PATTERNS.rglob("*")
    if path.is_file() and path.suffix not in (".zip", ".lua")
)
SHARES = 8


def check_as_in_golly(world, path, scratch, rules=golly.SHARE / "Rules"):
    is_large_table = world.population > 100_000 and re.fullmatch(r"[\w-]+", world.rule)
    if ".mc" in path.suffixes or is_large_table:
        theirs = golly.evolve_tree(path, world.rule, world.generation + 33, scratch, rules)
        assert algebra.same(automaton_of(world.step(33)).snapshot().cells, theirs)
    else:
        outcome = golly.evolve(path, world.rule, world.generation, 33, scratch, rules)
        golly.assert_agrees(world.step(33), outcome, scratch)
        assert world.rule == outcome.rule


@pytest.mark.parametrize("share", range(SHARES))
def test_the_whole_collection_runs_as_in_golly(share, tmp_path, subtests):
    assert len(COLLECTION) == 341
    for path in COLLECTION[share * 341 // SHARES : (share + 1) * 341 // SHARES]:
        with subtests.test(path.name):
            world = ls.load(path, engine="hashlife" if ".mc" in path.suffixes else "numba")
            check_as_in_golly(world, path, tmp_path)


def test_the_macrocell_files_match_1024_generations_on(subtests):
    for path in (path for path in COLLECTION if ".mc" in path.suffixes):
        with subtests.test(path.name):
            world = ls.load(path, engine="hashlife")
            expected = golly.population(path, world.rule, world.generation + 1024)
            assert world.step(1024).population == expected


@pytest.mark.parametrize("path", sorted(golly.PATTERNS.rglob("*.zip")), ids=lambda path: path.stem)
def test_the_patterns_in_the_zips_run_as_in_golly(path, tmp_path):
    if path.stem == "unit-fraction-orthogonal-spaceships":
        with pytest.raises(ls.FileError, match="holds no pattern"):
            ls.load(path)
        return
    with zipfile.ZipFile(path) as archive:
        archive.extractall(unpacked := tmp_path / "unpacked")
    rules = unpacked if list(unpacked.glob("*.rule")) else golly.SHARE / "Rules"
    patterns = [
        member
        for member in unpacked.rglob("*")
        if member.is_file() and member.suffix in ("", ".rle", ".mc")
    ]
    assert len(patterns) == (10 if path.stem == "Flow6" else 1)
    for member in patterns:
        world = ls.load(path / member.relative_to(unpacked) if len(patterns) > 1 else path)
        check_as_in_golly(world, member, tmp_path, rules)


@pytest.mark.parametrize(
    "rule", ["B3/S23", "345/2/4", "23/3/2", "LifeHistory", "B3/S23:T300,200", "Banks-I", "JvN29"]
)
def test_golly_opens_our_macrocells_and_we_open_its(rule, tmp_path):
    states = parse_rule(rule.split(":")[0]).states
    world = reference.world_of(reference.random_cells(1, -91, 13, 150, 70, states), rule, 5)
    world.save(ours := tmp_path / "ours.mc.gz")
    options = golly.algorithm_for(rule, hashing=True)
    golly.bgolly(*options, "-m", 12, "-o", theirs := tmp_path / "theirs.mc", ours)
    assert reference.state_of(ls.load(theirs)) == reference.state_of(world.step(7))


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("grid", GRIDS)
def test_random_rules_on_every_grid_and_back_end(family, grid, tmp_path, restless, request):
    # Families take turns, so that each grid is held both ways by half of them.
    is_sparse = (list(FAMILIES).index(family) + GRIDS.index(grid)) % 2
    if is_sparse:
        request.getfixturevalue("sparse")
    draw = random.Random(f"{family}{grid}{is_sparse}")
    width, height = (draw.choice([6, 9, 20, 63, 64, 65]) for _ in range(2))
    height = width if ":S" in grid else height
    own = FAMILIES[family](draw)
    rule = own + grid.format(w=width, h=height, shift=draw.randint(-70, 70))
    rect = ls.Rect.centred(width, height)
    cells = reference.random_cells(draw.getrandbits(32), *rect, parse_rule(own).states)
    start, generations = draw.randrange(3), draw.choice([1, 2, 9, 20])
    path = tmp_path / "in.rle"
    path.write_text(reference.to_rle(cells, rule, start))

    outcome = golly.evolve(path, rule, start, generations, tmp_path)
    plain_board = grid in (":P{w},{h}", ":T{w},{h}")
    for engine in ["numpy", "numba", "auto" if grid else "hashlife"] + ["gpu"] * plain_board:
        world = ls.load(path, engine=engine).step(generations)
        assert world.rule == outcome.rule
        golly.assert_agrees(world, outcome, tmp_path)
        assert reference.state_of(ls.load(tmp_path / "ours.rle")) == reference.state_of(world)


@pytest.mark.parametrize("grid", ["T20,20", "P30,20", "K20*,30", "C24,20", "S20", "T20+3,20"])
def test_skipped_periods_end_where_golly_does(grid, tmp_path):
    cells = reference.random_cells(3, -10, -10, 20, 20)
    (path := tmp_path / "in.rle").write_text(reference.to_rle(cells, f"B3/S23:{grid}", 0))
    outcome = golly.evolve(path, "B3/S23", 0, 5001, tmp_path)
    # These have settled by then, into periods that divide the leap.
    leap = 2**100 * math.factorial(12)
    golly.assert_agrees(ls.load(path).step(leap + 5001), outcome, tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        "x = 3, y = 3, rule = B3/S23:T10,9\nbo$2bo$3o!",
        "x = 6, y = 5, rule = B3/S23:T10,9\nbo$2bo$3o!",
        "x = 0, y = 0, rule = B3/S23:T10,9\nbo$2bo$3o!",
        "x = 30, y = 3, rule = B3/S23:T10,9\nbo$2bo$3o!",
        "x = 5, y = 3, rule = B3/S23:T0,9\nbo$2bo$3o!",
        "x = 5, y = 30, rule = B3/S23:T0,9\nbo$2bo$3o!",
        "x = 5, y = 3, rule = B3/S23:P9,0\nbo$2bo$3o!",
        "#CXRLE Pos=-7,12\n#C text\nx = 3, y = 3\n2$3bo$4bo$2b3o!",
        "#C text\n#CXRLE Pos=-7,12\nx = 3, y = 3\nbo$2bo$3o!",
        "#N a\n#P 5 5\n#R 7 7\n#r 23/36\nx = 3, y = 3\nbx$2by$3o!",
        "x = 2, y = 1, rule = 23/3/30\np\nA2A!",
        "#Life 1.05\n#D text\n#R 23/36\n#P -3 4\n.*\n\n..*\n***\n#P 10 -10\n***\n.\n***\n",
        "#Life 1.06\n0 -1\n1 0\n-1 1\n0 1\n1 1\n1 1\n",
        "!Name: rows\n\n.O\n\n..O\n! in the middle\nOOO\nOO\n",
        "#MCell 4.20\n#GAME Life\n#RULE 23/3\n#BOARD 21x10\n#WRAP 1\n#L .A$2.A\n#L $4A\n",
        "#MCell 4.20\n#GAME Life\n#RULE 23/3\n#BOARD 20x11\n#WRAP 0\n#L $3.C$4.A$2.3A\n",
        "#MCell 4.20\n#GAME Generations\n#RULE 345/2/40\n#L 2A2aA$2AaC\n",
    ],
)
def test_patterns_are_placed_as_golly_places_them(text, tmp_path):
    (path := tmp_path / "in.txt").write_text(text + "\n")
    world = ls.load(path)
    golly.assert_agrees(world.step(1), golly.evolve(path, world.rule, 0, 1, tmp_path), tmp_path)


@pytest.mark.parametrize("name", ["out.rle", "out.rle.gz", "out.cells", "out.lif"])
def test_golly_opens_what_we_save(name, tmp_path):
    world = ls.parse(reference.to_rle(reference.random_cells(1, 0, 0, 90, 40), "B3/S23"))
    world.save(tmp_path / name)
    outcome = golly.evolve(tmp_path / name, world.rule, 0, 5, tmp_path)
    golly.assert_agrees(world.step(5), outcome, tmp_path)
