"""Coverage-guided fuzzing of the parsers. It needs atheris, and is not part of the test suite.

.venv/bin/python tests/fuzz.py TARGET CORPUS_FOLDER -max_total_time=600 -timeout=10

A TARGET is formats, rules, edges or looks.

atheris itself leaks about 2 kB an input, so split a long run into several on one corpus.
"""

import io
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["lifescope"]):
    import lifescope as ls
    from lifescope.engine import create
    from lifescope.engine.rules import parse_with_grid, spell
    from lifescope.engine.space.topology import split_rule
    from lifescope.engine.world import automaton_of
    from lifescope.viewer.looks.choosing import read_looks

from strategies import GRIDS
from test_formats import SAMPLES
from test_looks import CORNER, xpm
from test_rules import SPELLINGS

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
    looks: [xpm(CORNER * 2), "@ICONS\ntriangles", "@COLORS\n1 2 3 4\n1 2 3 4 5 6\n@NAMES\n1 on"],
    formats: [*SAMPLES.values(), "[M2]\n#R /2/3\n1 0 1 2 0\n2 1 0 1 1\n", "P1\n2 2\n1 0 0 1\n"],
    rules: " ".join([*SPELLINGS, *SPELLINGS.values(), "B1/S2H@odd"]).split(),
    edges: [grid[1:].format(w=8, h=6, shift=-3) for grid in GRIDS],
}


def main():
    target, corpus = globals()[sys.argv.pop(1)], Path(sys.argv[1])
    corpus.mkdir(exist_ok=True)
    for number, seed in enumerate(SEEDS[target]):
        (corpus / f"seed-{number}").write_text(seed)

    def one_input(data):
        try:
            target(data)
        except ls.LifescopeError as error:
            assert str(error).isprintable()

    atheris.Setup(sys.argv, one_input)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
