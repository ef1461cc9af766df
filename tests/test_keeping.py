"""Saving drops nothing that a file held, or else `Origin.loss` says that it would."""

import golly
import pytest
from reference import cells_of
from test_formats import GLIDER

import lifescope as ls
from lifescope.engine.world import automaton_of

HEADER = "x = 3, y = 3, rule = B3/S23"
RLE = f"{HEADER}\nbo$2bo$3o!\n"
TRAILER = (
    "Found in 1970!",
    "",
    "   an indented caf\udce9",
    "#N Block",
    "#R B36/S23",
    "#G 7",
    "x = 2, y = 2, rule = B2/S",
    "2o$2o!",
    "OO.O",
    "4 1 1 1 1",
)


def notes_of(world):
    return automaton_of(world).notes


@pytest.mark.parametrize("cells", [RLE, RLE.replace("\n", " "), "bo$2bo$3o!\n\n"])
def test_what_follows_an_rles_end_is_written_back_after_it(tmp_path, cells):
    world = ls.parse("#C Above.\n" + cells + "\n".join(TRAILER) + "\n\n")
    assert notes_of(world).all_comments == ("Above.", "", *TRAILER)
    world.save(path := tmp_path / "a.rle")
    assert path.read_text(errors="surrogateescape").endswith("\n".join(["3o!", *TRAILER, ""]))
    assert notes_of(ls.load(path)) == notes_of(world) and cells_of(ls.load(path)) == GLIDER
    golly.assert_agrees(world.step(), golly.evolve(path, world.rule, 0, 1, tmp_path), tmp_path)


@pytest.mark.parametrize("name", ["a.mc", "a.cells"])
def test_other_formats_keep_the_trailer_as_comments(tmp_path, name):
    ls.parse(RLE + "\n".join(TRAILER)).save(tmp_path / name)
    world = ls.load(tmp_path / name)
    assert (world.rule, world.generation, cells_of(world)) == ("B3/S23", 0, GLIDER)
    assert notes_of(world).comments == TRAILER


def test_the_turing_machines_description_survives_a_save(tmp_path):
    source = golly.PATTERNS / "Life/Signal-Circuitry/Turing-Machine-3-state.rle"
    ls.load(source).save(tmp_path / "saved.rle")
    before, after = (
        path.read_text().partition("!\n")[2] for path in (source, tmp_path / "saved.rle")
    )
    assert after.split() == before.split() and len(after.strip().splitlines()) > 27


@pytest.mark.parametrize("line", ["words " * 12 + "\n", "words "], ids=["lines", "one line"])
def test_a_trailer_past_the_limit_is_cut_and_still_opens_and_saves(tmp_path, line):
    (path := tmp_path / "a.rle").write_text(f"#N Long\n{RLE}" + line * (6_000_000 // len(line)))
    world = ls.load(path)
    assert 3_500_000 < len("".join(notes_of(world).trailer)) < 4_200_000
    for name in ("b.rle", "b.mc", "b.cells"):
        world.save(tmp_path / name)
        assert notes_of(ls.load(tmp_path / name)).all_comments == notes_of(world).all_comments
