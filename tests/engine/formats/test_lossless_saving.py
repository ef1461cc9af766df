"""Saving drops nothing that a file held, or else `Origin.loss` says that it would."""

import gzip
import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import rasterio
from helpers import golly
from helpers.pattern_samples import GLIDER
from helpers.reference import cells_of, state_of

import lifescope as ls
from lifescope.engine import formats
from lifescope.engine.grid import algebra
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
    assert "past the limit of 4 MB" in loss_of(path)
    assert 3_500_000 < len("".join(notes_of(world).trailer)) < 4_200_000
    for name in ("b.rle", "b.mc", "b.cells"):
        world.save(tmp_path / name)
        assert notes_of(ls.load(tmp_path / name)).all_comments == notes_of(world).all_comments


MACROCELL = "#R B3/S23\n.*$..*$***$\n4 1 0 0 0\n"


def loss_of(path, content=None, **options):
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return automaton_of(ls.load(path, **options)).origin.loss


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.rle", f"A title\n#CXRLE Pos = 1, 2 Gen=3\n#N a\n#O b\n#D c\n#\n{RLE}prose\n#P 1 2"),
        ("a.rle", "#r 23/3\nx = 9, y = 9, \nbo$2bo$\n#C among the cells\n3o!"),
        ("a.rle", "x = 2, y = 1, rule = /2/99\npAB!"),
        ("A.RLE.GZ", "bo$2bo$3o!"),
        ("a.rle", gzip.compress(RLE.encode(), mtime=0)),
        ("a.mc", f"[M2] (golly 3.3)\n#G 4\n#C text\n{MACROCELL}"),
        ("a.cells", "!Name: a\n!text\n.*\n..*\n***\n"),
        ("a.life", "#Life 1.06\n0 -1\n1 0\n"),
        ("a.lif", "0 -1\n1 0\n"),
    ],
)
def test_a_file_that_can_be_written_back_has_no_loss(tmp_path, name, content):
    path = tmp_path / name
    assert loss_of(path, content) == ""
    world = ls.load(path)
    world.save(path)
    assert loss_of(path) == "" and state_of(ls.load(path)) == state_of(world)
    assert notes_of(ls.load(path)) == notes_of(world)


@pytest.mark.parametrize(
    ("name", "content", "loss"),
    [
        ("a.lif", "#Life 1.05\n#P 0 0\n***\n", "is in Life 1.05 format, which lifescope does not"),
        ("a.rle", f"[M2]\n{MACROCELL}", "is in macrocell format"),
        ("a.rle", b"P1\n2 1\n1 0\n", "is in a picture format"),
        ("a.mcl", "#MCell 4\n#L 3A\n", "is in MCell format"),
        ("a.cells", "xq4_153", "is in apgcode format"),
        ("a.txt", RLE, "is in RLE format"),
        ("a.npy.gz", RLE, "is in RLE format"),
        ("a.rle", f"#P 10 20\n{RLE}", 'has the position "#P 10 20", which saving would drop'),
        ("a.rle", f"#R -1 -1\n{RLE}", "the position"),
        ("a.rle", f"#C a\n#CXRLE Pos=1,1\n{RLE}", "a #CXRLE line after"),
        ("a.rle", f"#CXRLE Pos=1,1 Step=8\n{RLE}", '"Step=8"'),
        ("a.rle", f"#CXRLE Gen=1\n#CXRLE Gen=2\n{RLE}", 'a second value for "gen"'),
        ("a.rle", f"#r 23/36\n{RLE}", 'a second rule, "23/36"'),
        ("a.rle", f"#O one\n#O two\n{RLE}", "a second author"),
        ("a.rle", f"{HEADER}, colour = red\n3o!", 'the field "colour"'),
        ("a.rle", f"{HEADER} (my own)\n3o!", '"(my own)" in its header'),
        ("a.rle", "x = 3 cells, y = 1\n3o!", '"cells" in its header'),
        ("a.rle", f"Try this: {RLE}", "text before its pattern"),
        ("a.rle", f"{HEADER}\nbo$2bo$2oz!", "letters that mark"),
        ("a.rle", f"{HEADER}\nbo$2bo$2ox!", "letters that mark"),
        ("a.rle", f"#N a\n#C a\0b\n{RLE}", "NUL"),
        ("a.mc", f"[M2] (golly 3.3) by me\n{MACROCELL}", '"by me"'),
        ("a.mc", f"[M2]\n#R B2/S\n{MACROCELL}", "a second rule"),
        ("a.mc", f"[M2]\n#G 1\n#G 2\n{MACROCELL}", "a second generation"),
        ("a.cells", "!\n....\n.OOO\n", "empty rows or columns"),
        ("a.cells", "!\nOXO\n", "letters that mark"),
        ("a.lif", "#Life 1.06\n#D text\n0 0\n", "comments"),
        ("a.lif", "#Life 1.06\n#N name\n0 0\n", "comments"),
        ("a.lif", "#Life 1.06 by me\n0 0\n", "comments"),
        ("a.lif", "A title\n#Life 1.06\n0 0\n", "comments"),
        ("a.lif", "#Life 1.06\n#R 23/36\n0 0\n", "a rule"),
    ],
)
def test_whatever_saving_would_drop_is_a_loss(tmp_path, name, content, loss):
    assert loss in loss_of(tmp_path / name, content)


@pytest.mark.parametrize(
    ("own", "options", "changes"),
    [
        ("B3/S23", {"rule": "Life", "edges": "open"}, False),
        ("23/3:T8,8", {"rule": "b3s23", "size": 8, "edges": "wrap"}, False),
        ("B3/S23:P8,8", {"edges": "dead"}, False),
        ("B0/S:P8,8", {"edges": "dead"}, True),
        ("B3/S23", {"rule": "HighLife"}, True),
        ("WireWorld", {"rule": "Life"}, True),
        ("B3/S23", {"size": 8}, True),
        ("B3/S23:T8,8", {"size": 9}, True),
        ("B3/S23:T8,8", {"edges": "open"}, True),
    ],
)
def test_options_are_a_loss_only_if_they_change_what_the_file_says(tmp_path, own, options, changes):
    loss = loss_of(tmp_path / "a.rle", f"x = 3, y = 1, rule = {own}\n3o!", **options)
    assert loss == "was opened with another rule or grid than its own" * changes


def test_an_array_file_is_a_loss_if_reshaped_misnamed_or_followed_by_more(tmp_path):
    np.save(path := tmp_path / "a.npy", np.eye(4, dtype=np.int16))
    assert loss_of(path) == loss_of(path, rule="HighLife", edges="wrap", size=4) == ""
    assert "another rule or grid" in loss_of(path, size=9)
    assert "another rule or grid" in loss_of(path, edges="open")
    assert "is in numpy format" in loss_of(tmp_path / "a.rle", path.read_bytes())
    assert "more after its first array" in loss_of(path, path.read_bytes() * 2)


ADDITIONS = {
    "a tag": lambda file: file.update_tags(SURVEYOR="someone"),
    "a standard tag": lambda file: file.update_tags(TIFFTAG_COPYRIGHT="someone"),
    "points": lambda file: file.update_tags(AREA_OR_POINT="Point"),
    "a band's tag": lambda file: file.update_tags(1, YEAR="1970"),
    "a description": lambda file: file.set_band_description(1, "forest"),
    "colours": lambda file: file.write_colormap(1, {0: (0, 0, 0), 1: (0, 99, 0)}),
    "overviews": lambda file: file.build_overviews([2]),
}


@pytest.mark.parametrize("addition", ADDITIONS)
def test_a_geotiff_is_a_loss_if_it_holds_more_than_we_write(tmp_path, addition):
    transform = rasterio.Affine(10, 0, 1000, 0, -10, 2000)
    path = tmp_path / "a.tif"
    with rasterio.open(path, "w", "GTiff", 8, 8, 1, "EPSG:28992", transform, "uint8") as file:
        file.write(np.eye(8, dtype=np.uint8), 1)
    assert loss_of(path) == loss_of(path, rule="HighLife") == ""
    ls.load(path, rule="HighLife").save(path)
    assert loss_of(path) == "" and "another rule" in loss_of(path, rule="Life")
    with rasterio.open(path, "r+") as file:
        ADDITIONS[addition](file)
    assert "which saving would drop" in loss_of(path)


def text_around_the_cells(path):
    """Count each line in a file's comments and after its end, without using our reader."""
    data = path.read_bytes()
    data = gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
    # A table's definition is added on saving.
    lines = re.split(rb"\n(?:#\| )?@RULE ", data)[0].splitlines()
    ends = (n for n, line in enumerate(lines) if b"!" in line and not line.startswith(b"#"))
    end = next(ends, len(lines))
    comments = [line for line in lines[:end] if line.startswith(b"#")]
    texts = [re.sub(rb"^#(CXRLE.*|[RG] .*|C|[NOD](?!\S))?", b"", line) for line in comments]
    texts += b"\n".join(lines[end:]).partition(b"!")[2].splitlines()
    return Counter(text.strip() for text in texts if text.strip())


def test_in_gollys_collection_no_loss_means_that_every_comment_and_cell_survives(tmp_path):
    losses = Counter()
    for path in sorted(path for path in golly.PATTERNS.rglob("*") if path.is_file()):
        try:
            world = automaton_of(ls.load(path))
        except ls.LifescopeError:
            continue
        kind = "read only" if path.suffix in (".mcl", ".lif", ".zip") else "writable"
        losses[kind, bool(world.origin.loss)] += 1
        if not world.origin.loss:
            before = world.snapshot()
            formats.save(saved := tmp_path / path.name, before, None, world.budget)
            after = automaton_of(ls.load(saved)).snapshot()
            assert text_around_the_cells(saved) == text_around_the_cells(path), path
            assert replace(after, cells=before.cells) == before, path
            assert algebra.xor(before.cells, after.cells).bounds is None, path
    assert losses == {("writable", False): 304, ("read only", True): 45}
