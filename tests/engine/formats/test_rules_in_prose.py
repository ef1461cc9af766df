"""A rule that is named in the text round a pattern is used, or else the user is told."""

import pytest

import lifescope as ls
from lifescope.cli import execute
from lifescope.engine.formats import apgcode

TLIFE = "B3/S2-i34q"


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
