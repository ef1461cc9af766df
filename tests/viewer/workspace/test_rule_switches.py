"""A rule's counts and letters as switches."""

import random

import numpy as np
import pytest
from helpers import desktop

import lifescope as ls
from lifescope.engine.rules import neighbourhoods, parse_with_grid
from lifescope.viewer.workspace.rule_switches import Switch, Switches

LETTERS = [
    Switch(is_survival, count, letter)
    for is_survival in (False, True)
    for count in range(9)
    for letter in neighbourhoods.hensel_letters(count)
]


def flipped(text, name):
    rule, topology = parse_with_grid(text)
    return Switches.of(rule).flipped(Switch(name[0] == "S", int(name[1]), name[2:]), topology)


@pytest.mark.parametrize(
    ("before", "switch", "after"),
    [
        ("Life", "B6", "B36/S23"),
        ("B3/S23:K30*,20", "S2i", "B3/S2-i3:K30*,20"),
        ("B3/S2-i3", "S2", "B3/S23"),
        ("345/2/4:T9,9", "B3a", "345/23a/4:T9,9"),
        ("B2/S34H@odd:P8,8", "S6", "B2/S346H@odd:P8,8"),
        ("1/2/5V", "S1", "/2/5V"),
        ("LifeHistory", "B6", "B36/S23History"),
        ("B36/S23Super", "B6", "LifeSuper"),
        ("LifeInvestigator", "S8", "B3/S238Investigator"),
        ("B03/S23:D9,9", "B0", "B3/S23:P9,9"),
    ],
)
def test_a_switch_keeps_the_states_the_suffix_and_the_grid(before, switch, after):
    assert flipped(before, switch) == after


@pytest.mark.parametrize("text", ["W30", "WireWorld", "R2,C0,M1,S5..9,B6..8,NM"])
def test_other_families_have_no_switches(text):
    assert Switches.of(parse_with_grid(text)[0]) is None


def test_a_family_without_b0_says_so():
    with pytest.raises(ls.LifescopeError, match="that rule has B0"):
        flipped("LifeHistory", "B0")


def test_a_letter_changes_the_fate_of_its_own_picture_and_no_other():
    text, on = "B/S", set()
    for switch in random.Random(1).choices(LETTERS, k=60):
        text, on = flipped(text, switch.name), on ^ {switch}
    cells = np.zeros((5, 4 * len(LETTERS)), np.uint8)
    for number, switch in enumerate(LETTERS):
        example = [int(digit) for digit in f"{switch.example:09b}"]
        cells[1:4, 4 * number : 4 * number + 3] = np.reshape(example, (3, 3))
    fates = ls.from_array(cells, rule=text).step().to_array()[2, 1::4]
    switches = Switches.of(parse_with_grid(text)[0])
    assert (
        list(fates)
        == [switch in on for switch in LETTERS]
        == list(map(switches.fraction_on, LETTERS))
    )


def test_switches_are_clicked_and_the_panels_key_goes_back_to_its_field(screen):
    with desktop.viewer(screen, "glider", "--paused") as viewer:
        viewer.press("ctrl+u")
        right = viewer.size[0]
        viewer.click(right - 95, 159)
        viewer.click(right - 65, 194)
        assert "rule = B36/S237" in viewer.copied()
        viewer.press("ctrl+u")
        viewer.enter("B2/S")
        assert "rule = B2/S\n" in viewer.copied()
