"""Coverage-guided fuzzing of the parsers. It needs atheris, and is not part of the test suite.

.venv/bin/python tests/fuzz.py TARGET CORPUS_FOLDER -max_total_time=600 -timeout=10

A TARGET is formats, zips, rules, edges, rule_file, table, tree or looks.

atheris itself leaks about 2 kB an input, so split a long run into several on one corpus.
"""

import io
import sys
import tempfile
import zipfile
from pathlib import Path
from random import Random

import atheris
import numpy as np

with atheris.instrument_imports(include=["lifescope"]):
    import lifescope as ls
    from lifescope.engine import create
    from lifescope.engine.rules import parse_with_grid, spell
    from lifescope.engine.rules.tabulated import TableRule
    from lifescope.engine.rules.tabulated.transitions import SYMMETRIES
    from lifescope.engine.space.topology import split_rule
    from lifescope.engine.world import automaton_of
    from lifescope.viewer.looks.choosing import read_looks

from strategies import GRIDS
from test_formats import SAMPLES
from test_looks import CORNER, xpm
from test_rule_files import PATTERN, ripen
from test_rules import SPELLINGS
from test_tables import NODES, TINY, TREE, random_table

SCRATCH = Path(tempfile.mkdtemp())


def formats(data):
    """Whatever opens can be stepped, and saved and opened again."""
    world = create.read(io.BytesIO(data), "fuzz", engine="numpy", memory="2MB")
    world.step().save(path := SCRATCH / ("a.rle", "a.mc")[len(data) % 2])
    try:
        again = ls.load(path, engine="numpy")
    except ls.LifescopeError as error:
        raise AssertionError("a saved file was refused") from error
    assert (again.rule, again.generation, again.bounds) == (
        world.rule,
        world.generation,
        world.bounds,
    )
    assert again.population == world.population
    before, after = (automaton_of(one).notes.all_comments for one in (world, again))
    assert " ".join(after).split() == " ".join(before).replace("\0", " ").split()


def rules(data):
    name = spell(*parse_with_grid(data.decode(errors="replace")))
    assert spell(*parse_with_grid(name)) == name


def edges(data):
    text = "B3/S23:" + data.decode(errors="replace")
    grid = split_rule(text)[2]
    assert grid.is_open or split_rule(str(grid))[2] == grid
    ls.parse("o!", rule=text, engine="numpy", memory="200kB").step()


def _rule_survives(text):
    """Whatever is read can be stepped, and is the same rule once written out."""
    rule = TableRule.of(text)
    cells = np.arange(64).reshape(8, 8) * 7 % rule.states
    again = TableRule.of(rule.definition)
    assert again.definition == rule.definition
    first, second = (ls.from_array(cells, rule=one, engine="numpy").step() for one in (rule, again))
    assert first == second


def table(data):
    _rule_survives("@TABLE\n" + data.decode(errors="replace"))


def tree(data):
    _rule_survives("@TREE\n" + data.decode(errors="replace"))


def rule_file(data):
    _rule_survives(data.decode(errors="replace"))


def zips(data):
    formats(b"PK\3\4" + data)


def _zipped(members):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return stream.getvalue()[4:]


def looks(data):
    """They are never an error, and stay within the rule's states."""
    states = 2 + len(data) % 255
    found = read_looks(data.decode(errors="replace"), states, is_hexagonal=False)
    assert all(0 <= state < states for state in (*found.colours, *found.names))
    assert all(0 <= level < 256 for colour in found.colours.values() for level in colour)
    assert all(name.isprintable() for name in found.names.values())
    for stack in found.icons.stacks if found.icons else ():
        assert 0 < len(stack) < states and stack.shape[1:] == (stack.shape[1], stack.shape[1], 3)


SEEDS = {
    table: [random_table(Random(1), kind, own[-1])[1][20:] for kind, own in SYMMETRIES.items()],
    tree: [(TREE + NODES).partition("@TREE\n")[2]],
    rule_file: [TINY, TREE + NODES, ripen(2)],
    zips: [
        _zipped({"a": PATTERN, "b/Ripen.rule": ripen(2)}),
        _zipped({"a.rle": "o!", "b.txt": ""}),
    ],
    looks: [xpm(CORNER * 2), "@ICONS\ntriangles", "@COLORS\n1 2 3 4\n1 2 3 4 5 6\n@NAMES\n1 on"],
    formats: [
        *SAMPLES.values(),
        PATTERN + ripen(2),
        "[M2]\n#R /2/3\n1 0 1 2 0\n2 1 0 1 1\n",
        "P1\n2 2\n1 0 0 1\n",
    ],
    rules: " ".join(
        [
            *SPELLINGS,
            *SPELLINGS.values(),
            "B1/S2H@odd LifeSuper 5,34,45,34,58 R2,C3,S2-4,B3,N@891891 R1,C0,S1,B2,NW111101111,010",
        ]
    ).split(),
    edges: [grid[1:].format(w=8, h=6, shift=-3) for grid in GRIDS],
}


def main():
    target, corpus = globals()[sys.argv.pop(1)], Path(sys.argv[1])
    corpus.mkdir(exist_ok=True)
    for number, seed in enumerate(SEEDS[target]):
        (corpus / f"seed-{number}").write_bytes(seed if isinstance(seed, bytes) else seed.encode())

    def one_input(data):
        try:
            target(data)
        except ls.LifescopeError as error:
            assert str(error).isprintable()

    atheris.Setup(sys.argv, one_input)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
