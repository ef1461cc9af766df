"""Tables and trees mean what they mean in Golly, and the built-in rules equal its own."""

import random
import re
import time
from pathlib import Path

import numpy as np
import pytest
from helpers import golly, reference
from helpers.rule_samples import HEADER, NODES, TINY, TREE, random_table
from helpers.strategies import GRIDS

import lifescope as ls
from lifescope.engine.rules import parse_rule
from lifescope.engine.rules.tables import TableRule, rule_folders, transitions, tree
from lifescope.engine.rules.tables.diagram import NEIGHBOUR_OFFSETS
from lifescope.engine.rules.tables.transitions import SYMMETRIES

BUILT_IN = Path(rule_folders.__file__).with_name("built_in")


def check_with_golly(rule, states, seed, engines, folder, generations=5, side=40):
    cells = reference.random_cells(seed, *ls.Rect.centred(side, side), states)
    (path := folder / "in.rle").write_text(reference.to_rle(cells, rule))
    outcome = golly.evolve(path, rule, 0, generations, folder, rules=folder)
    for engine in engines:
        golly.assert_agrees(ls.load(path, engine=engine).step(generations), outcome, folder)


@pytest.mark.parametrize(
    ("neighbourhood", "symmetry"),
    [(kind, symmetry) for kind, own in SYMMETRIES.items() for symmetry in own],
)
def test_random_tables_agree_with_golly(neighbourhood, symmetry, tmp_path, monkeypatch):
    for attempt in range(4):
        # A table that takes too long to become a diagram is scanned, as the last one always is.
        monkeypatch.setattr(transitions, "MAX_WORK", 200_000 if attempt < 3 else 1_000)
        draw = random.Random(f"{neighbourhood}{symmetry}{attempt}")
        states, text = random_table(draw, neighbourhood, symmetry)
        (tmp_path / "Random.rule").write_text(text)
        engines = ["numpy"] if attempt % 3 else ["numpy", draw.choice(["numba", "hashlife"])]
        check_with_golly("Random", states, attempt, engines, tmp_path)


@pytest.mark.parametrize(
    "rule", [reference.Scrambled(3, "V"), reference.Scrambled(3, "")], ids=repr
)
def test_a_saved_function_agrees_with_golly_on_every_grid(rule, tmp_path):
    rule.made().save(tmp_path / "Saved.rule")
    for seed, grid in enumerate(GRIDS):
        spelling = "Saved" + grid.format(w=20, h=20, shift=7)
        check_with_golly(spelling, 3, seed, ["numpy", "numba"], tmp_path, side=20)


@pytest.mark.parametrize("name", ["JvN29", "Nobili32", "Hutton32"])
def test_von_neumanns_rules_agree_with_golly_on_a_soup_of_every_state(name, tmp_path):
    states = parse_rule(name).states
    soup = np.random.default_rng(1).integers(0, states, (500, 500))
    ls.from_array(soup, rule=name, edges="open").save(path := tmp_path / "in.rle")
    outcome = golly.evolve(path, name, 0, 2, tmp_path)
    golly.assert_agrees(ls.load(path, engine="numpy").step(2), outcome, tmp_path)


@pytest.mark.parametrize("name", ["WireWorld", "Langtons-Ant"])
def test_our_own_tables_equal_gollys_in_every_case(name):
    ours, theirs = (
        rule_folders.read_rule(folder / f"{name}.rule").diagram
        for folder in (BUILT_IN, golly.SHARE / "Rules")
    )
    assert set(ours.inputs) == set(theirs.inputs)
    axes = np.ix_(*[range(ours.states)] * len(ours.inputs))
    cases = dict(zip(ours.inputs, axes, strict=True))
    assert np.array_equal(ours.outcome(cases), theirs.outcome(cases))


def behaviour(text):
    diagram = TableRule.of(text).diagram
    cases = dict(
        zip(
            [(0, 0), *NEIGHBOUR_OFFSETS["vonNeumann"]],
            np.ix_(*[range(diagram.states)] * 5),
            strict=True,
        )
    )
    return diagram.outcome(cases).tolist()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", " \n"),
        ("\n", "\r\n"),
        ("\n", "\r"),
        ("\n", "\n\t"),
        ("@RULE", "\ufeff@RULE"),
        ("@RULE Tiny\n@TABLE\n", "# A bare table.\n"),
        ("@TABLE", "@table"),
        (":", " : "),
        (":", "="),
        ("neighborhood:vonNeumann", "Neighbourhood: von Neumann"),
        (",", ", "),
        (",", "\t"),
        ("0,0,2\n", "0,0,2;  # Grows old."),
        ("0,0,2\n", "0,0,2,\n"),
        ("1,0,0,0,0,2", "100002"),
        ("symmetries:rotate4\n", "symmetries:none\nsymmetries:rotate4\n"),
        ("0,0,2\n", "0,0,2\n@UNKNOWN\n1,2,3\n@TABLE\nn_states:9\n"),
        ("var a={1,2}", "var b={2}\nvar a = {1, b}"),
    ],
)
def test_ordinary_slips_change_nothing(old, new):
    assert behaviour(TINY.replace(old, new)) == behaviour(TINY)


def test_a_tree_may_have_spaces_and_comments_and_is_written_back():
    loose = (
        (TREE + NODES).replace("\n", "  # Yes.\n").replace("=", " = ").replace("Tiny  # Yes.", "")
    )
    assert behaviour(loose) == behaviour(TREE + NODES)
    assert tree.write(TableRule.of(TREE + NODES).diagram) == (TREE + NODES).partition("\n")[2]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (TINY.replace("n_states:3\n", ""), 2, "no n_states"),
        (TINY.replace("states:3", "states:257"), 3, "2 to 256"),
        (TINY.replace("vonNeumann", "Margolus"), 4, "not one of Moore"),
        (TINY.replace("rotate4", "rotate8"), 5, "not one of none, rotate4"),
        (TINY + "n_states:4\n", 9, "second time"),
        (TINY + "0,1,0,0,0\n", 9, "5 of the 6 entries"),
        (TINY + "0,3,0,0,0,1\n", 9, "state 3 is too high"),
        (TINY + "0,b,0,0,0,1\n", 9, '"b" is neither a state nor a variable'),
        (TINY + "0,1,0,0,0,a\n", 9, "must also be one of the transition's inputs"),
        (TINY + "0,{1,2},0,0,0,1\n", 9, "cannot hold a set"),
        (TINY + "var b={}\n", 9, "needs a name and states"),
        (TREE + NODES[:-6], 2, "cut short"),
        (TREE.replace("neighbors=4", "neighbors=6") + NODES, 2, "4 or 8"),
        (TREE + NODES.replace("1 0 1", "1 0 2"), 6, "a new state is too high"),
        (TREE + NODES.replace("2 0 0", "2 0"), 7, "1 entries"),
        (TREE + NODES.replace("2 0 0", "2 0 -1"), 7, "not a node"),
        (TREE + NODES.replace("3 1 1", "3 1 4"), 8, "not defined above it"),
        (TREE + NODES.replace("3 1 1", "3 1 0"), 8, "not 1 less than its own"),
        (TREE + NODES.replace("5 3 3", "4 2 2"), 10, "needs depth 5"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_malformed_rule_gets_its_file_line_and_cause(text, line, cause, tmp_path):
    (path := tmp_path / "Tiny.rule").write_text(text)
    with pytest.raises(ls.RuleError, match=rf"Tiny\.rule, line {line}: .*{re.escape(cause)}"):
        ls.parse("o!", rule=path)


def wide_table(symmetry, variables, lines):
    header = f"@TABLE\nn_states:256\nneighborhood:Moore\nsymmetries:{symmetry}\n"
    declared = (f"var v{n}={{{','.join(map(str, own))}}}\n" for n, own in enumerate(variables))
    return header + "".join(declared) + "".join(line + "\n" for line in lines)


def tangled():
    draw = random.Random(1)
    variables = [draw.sample(range(256), 128) for _ in range(400)]
    lines = (",".join(f"v{n}" for n in draw.sample(range(400), 9)) + ",1" for _ in range(300))
    return wide_table("permute", variables, lines)


HUGE = {
    "bound variables": lambda: wide_table(
        "none", [range(256)] * 4, ["v0,v0,v1,v1,v2,v2,v3,v3,0,1"]
    ),
    "tangled in any order": tangled,
    "lines": lambda: HEADER + "0,1,0,0,0,1\n" * 300_000,
    "characters": lambda: TREE + "1" * 9_000_000,
}


@pytest.mark.parametrize("kind", HUGE)
def test_a_rule_past_the_limits_is_refused_soon(kind, tmp_path):
    (path := tmp_path / "Huge.rule").write_text(HUGE[kind]())
    started = time.process_time()
    with pytest.raises(ls.LimitError, match=r"Huge\.rule"):
        ls.parse("o!", rule=path)
    assert time.process_time() - started < 10


@pytest.mark.parametrize("states", [2, 3, 6])
@pytest.mark.parametrize("engine", ["auto", "numba"])
def test_a_rule_that_fills_empty_space_runs_truthfully_on_a_board_alone(states, engine):
    rule = reference.Scrambled(states, "V", fills_space=True)
    with pytest.raises(ls.RuleError, match="needs a finite board"):
        ls.parse("o!", rule=rule.made())
    world = ls.parse("x = 0, y = 0\n!", rule=rule.made(), size=(700, 20), engine=engine)
    cells = np.zeros((22, 702), int)
    for _ in range(2):
        around = [
            np.roll(cells, (-dy, -dx), (0, 1)).ravel() for dx, dy in reference.NEIGHBOURS["V"]
        ]
        cases = np.column_stack([cells.ravel(), *around]).tolist()
        following = np.reshape(
            [rule.next_state(own, others) for own, *others in cases], cells.shape
        )
        cells = np.pad(following[1:-1, 1:-1], 1)
    assert np.array_equal(world.step(2).to_array(), cells[1:-1, 1:-1])


def test_a_rule_that_is_too_large_for_the_gpu_says_so():
    with pytest.raises(ls.GpuError, match="too large for the GPU"):
        ls.soup(64, rule="Tempesti", engine="gpu")
