"""The colours, icons and names of a rule's states."""

import random
import time
from pathlib import Path

import numpy as np
import pytest
from helpers.rule_samples import CORNER, rule_of, xpm

import lifescope as ls
from lifescope.engine.rules import parse_rule
from lifescope.engine.rules.tables import TableRule
from lifescope.engine.world import automaton_of
from lifescope.viewer.view.appearance import appearance_of, built_in
from lifescope.viewer.view.appearance.lookup import read_appearance
from lifescope.viewer.view.colours import Colours
from lifescope.viewer.view.themes import THEMES
from lifescope.viewer.view.thumbnail import thumbnail_rects_with_states
from lifescope.viewer.workspace import status_text

LIGHT, DARK = THEMES[:2]
GOLLYS = Path("/usr/share/golly/Rules")


def palette(rule, theme):
    return Colours().of_states(theme, rule)[: rule.states].astype(int)


def luminance(colours):
    shares = np.asarray(colours) / 255
    linear = np.where(shares <= 0.04045, shares / 12.92, ((shares + 0.055) / 1.055) ** 2.4)
    return linear @ (0.2126, 0.7152, 0.0722)


def contrasts(colours):
    ratios = (luminance(colours[1:]) + 0.05) / (luminance(colours[0]) + 0.05)
    return np.maximum(ratios, 1 / ratios)


def nearest_pair(colours):
    distances = np.linalg.norm(colours[:, None] - colours, axis=2)
    return distances[np.triu_indices(len(colours), 1)].min()


def test_colours_apply_in_order_and_lines_that_make_no_sense_are_passed_over():
    lines = (
        "0 1 2 3\n1 9 9 9\n0 0 0  255 101 0\n3 7 8 9 blue\n4 1 1 1\n2 256 0 0\n1 2\nred\n-1 0 0 0"
    )
    colours = read_appearance(f"@COLORS\n{lines}", 4, False).colours
    assert colours == {0: (1, 2, 3), 1: (0, 0, 0), 2: (128, 51, 0), 3: (7, 8, 9)}
    assert read_appearance("@COLORS\n1 2 3 4 5 6", 2, False).colours == {1: (1, 2, 3)}


def test_names_stay_text_and_short():
    names = read_appearance(
        f"@NAMES\n0 off\n1 a\x1b[2J b\n2 {'x' * 999}\n3 gone\nno", 3, False
    ).names
    assert names == {0: "off", 1: "a?[2J b", 2: "x" * 59 + "…"}


def test_an_appearance_from_a_web_page_may_have_no_break_spaces():
    text = "@COLORS\n1 20 30 40\n@NAMES\n1 live cell\n" + xpm(CORNER * 2)
    appearance = read_appearance(text.replace(" ", "\xa0"), 3, False)
    assert (appearance.colours, appearance.names) == ({1: (20, 30, 40)}, {1: "live cell"})
    assert np.array_equal(appearance.icons.stacks, read_appearance(text, 3, False).icons.stacks)


@pytest.mark.parametrize("theme", THEMES, ids=lambda theme: theme.name)
def test_no_colour_vanishes_and_no_two_become_one(theme):
    hard = ["255 255 255", "0 0 0", "255 255 0", "0 0 128", "48 48 48", "0 255 255", "200 200 200"]
    lines = "\n".join(f"{state} {colour}" for state, colour in enumerate(hard, 1))
    for background in ("", "0 255 255 255"):
        colours = palette(rule_of(f"@COLORS\n{background}\n{lines}", 8), theme)
        assert colours[0].tolist() == [round(255 * share) for share in theme.background]
        assert contrasts(colours).min() > 1.5 and nearest_pair(colours) > 15


def test_a_colour_that_is_legible_stays_as_it_is_and_white_is_black_on_a_light_background():
    rule = rule_of("@COLORS\n1 255 255 255\n2 255 0 0")
    assert palette(rule, DARK)[1:].tolist() == [[255, 255, 255], [255, 0, 0]]
    assert palette(rule, LIGHT)[1:].tolist() == [[0, 0, 0], [255, 0, 0]]
    photograph = rule_of("@COLORS\n1 200 140 130\n2 70 50 40")
    assert palette(photograph, LIGHT)[1:].tolist() == [[200, 140, 130], [70, 50, 40]]


def test_a_picture_keeps_its_own_background_and_colours_in_every_theme():
    rule = rule_of("@COLORS\n0 30 40 90\n1 255 255 255\n2 30 40 99")
    for theme in THEMES:
        assert palette(rule, theme).tolist() == [[30, 40, 90], [255, 255, 255], [30, 40, 99]]


@pytest.mark.parametrize(("states", "apart"), [(2, 300), (9, 45), (32, 45), (256, 15)])
def test_a_table_with_no_colours_gets_separate_ones(states, apart):
    rule = rule_of(states=states, neighbourhood="oneDimensional")
    for theme in THEMES:
        colours = palette(rule, theme)
        assert contrasts(colours).min() > 1.5 and nearest_pair(colours) >= apart


@pytest.mark.parametrize("name", ["JvN29", "Hutton32", "LifeSuper", "LifeInvestigator"])
def test_every_state_of_a_built_in_rule_has_its_own_name_and_appearance(name):
    rule = parse_rule(name)
    assert len({appearance_of(rule).names[state] for state in range(rule.states)}) == rule.states
    icons = appearance_of(rule).icons
    shapes = icons.stacks[0][: rule.states - 1].reshape(rule.states - 1, -1) if icons else []
    for theme in THEMES:
        colours = palette(rule, theme)[1:]
        assert nearest_pair(np.hstack([colours, shapes[:, ::9]]) if icons else colours) > 10


def test_our_arrows_point_the_way_that_their_names_say():
    for appearance in (built_in.for_table("JvN29", 29), built_in.for_table("Langtons-Ant", 10)):
        for state, name in appearance.names.items():
            if "arrow" in name or "facing" in name:
                icon = appearance.icons.stacks[0][state - 1, ..., 0] > 127
                turns = ["east", "north", "west", "south"].index(name.split()[-1])
                widths = np.rot90(icon != icon[0, 0], -turns).sum(axis=0)
                # Turned to face east, it tapers to a point there.
                assert (np.diff(widths[35:]) <= 0).all() and widths[35] > 10 > widths[55] > 0


def test_every_rule_of_gollys_has_its_icons_read_and_wireworlds_head_is_its_head():
    for path in GOLLYS.glob("*.rule"):
        text = path.read_text(errors="replace")
        assert (read_appearance(text, 256, False).icons is not None) == ("\nXPM" in text)
    wireworld = TableRule.of((GOLLYS / "WireWorld.rule").read_text(), "a test")
    assert "head" in appearance_of(wireworld).names[1]


def test_a_damaged_appearance_is_never_an_error():
    chance, whole = random.Random(1), xpm(CORNER * 2) + "@COLORS\n1 2 3 4\n@NAMES\n1 on\n"
    read = 0
    for _ in range(300):
        letters = list(whole)
        for _ in range(chance.randint(1, 6)):
            letters[chance.randrange(len(letters))] = chance.choice(['"', "", "9" * 12, *"0 \n#c٣"])
        if icons := read_appearance("".join(letters), 3, False).icons:
            read += 1
            assert icons.stacks[0].shape in [(1, 7, 7, 3), (2, 7, 7, 3)]
    assert 50 < read < 300


def test_a_huge_appearance_takes_no_more_than_the_rule_has_states_for():
    started = time.process_time()
    icons = xpm(["A" * 31] * 31 * 2000).replace(" 62000 ", " 999999999 ")
    appearance = read_appearance(
        icons + "@COLORS\n" + "0 0 0 9 9 9\n" * 10**5 + "1" * 10**6, 256, False
    )
    assert appearance.icons.stacks[0].shape == (255, 31, 31, 3) and len(appearance.colours) == 255
    assert time.process_time() - started < 10


def drawn(rule, size=8, **options):
    world = ls.from_array(np.array([[1, 2, 0]]), rule=rule)
    return ls.render(world, cell_size=size, grid=False, theme="dark", **options).astype(int)


def test_grey_icons_take_their_states_colour_and_the_last_repeats():
    rule = rule_of("@COLORS\n1 255 0 0\n2 0 255 0\n" + xpm(CORNER))
    expected = np.zeros((8, 24), int)
    expected[:4, :4], expected[:4, 8:12] = 1, 2
    assert abs(drawn(rule) - palette(rule, DARK)[expected]).max() <= 1
    # From afar, and in the user's colours, cells are plain.
    assert abs(drawn(rule, 4)[3, ::4] - palette(rule, DARK)[[1, 2, 0]]).max() <= 1
    plain = drawn(rule, colors=["black", "blue", "white"])
    assert plain[7, 7::8].tolist() == [[0, 0, 255], [255, 255, 255], [0, 0, 0]]


def test_painted_icons_show_as_they_are_at_the_size_that_suits():
    large = xpm(["A" * 15] * 15, "#0000FFFF0000").removeprefix("@ICONS\n")
    rule = rule_of("@COLORS\n0 9 9 9\n" + xpm(CORNER, "#FF8000") + large)
    assert abs(drawn(rule)[[0, 7], 1] - [[255, 128, 0], [9, 9, 9]]).max() <= 1
    assert abs(drawn(rule, 16)[:, :32] - [0, 255, 0]).max() <= 1


@pytest.mark.parametrize(
    ("word", "share"),
    [("circles", 0.71), ("diamonds", 0.5), ("hexagons", 0.75), ("triangles", 0.46)],
)
def test_a_word_gives_a_shape(word, share):
    rule = rule_of(f"@COLORS\n1 255 255 255\n@ICONS\n{word}", 4)
    assert (drawn(rule, 32)[1:, 1:32, 0] > 136).mean() == pytest.approx(share, abs=0.04)


def test_icons_on_hexagons_are_sheared_so_that_their_lines_join():
    line = ["." * row + "A" + "." * (6 - row) for row in range(7)]
    rule = rule_of("@COLORS\n1 255 255 255\n" + xpm(line), neighbourhood="hexagonal")
    world = ls.parse("A$.A$2.A!", rule=rule)
    rows, columns = np.nonzero(
        ls.render(world, cell_size=32, grid=False, theme="dark")[..., 0] > 128
    )
    # One stroke, 30° from the vertical.
    assert (np.diff(np.unique(rows)) == 1).all() and np.ptp(rows) > 75
    assert np.polyfit(rows, columns, 1)[0] == pytest.approx(3**-0.5, abs=0.03)


@pytest.mark.parametrize("side", [8, 2])
def test_a_thumbnail_keeps_the_states(side):
    rule = rule_of()
    cells = automaton_of(ls.parse("4A4B$" * 4 + "!", rule=rule)).snapshot().cells
    parts = thumbnail_rects_with_states(cells, side, Colours().of_states(LIGHT, rule)[:3])
    assert {(rect.x, rect.width, state) for rect, state in parts} == {(0, 4, 1), (4, 4, 2)}


def test_the_bars_name_the_cell_under_the_pointer_and_the_pen(drive):
    driver = drive(ls.parse("B!", rule=rule_of("@NAMES\n1 grass\n2 fire")))
    workspace, view = driver.workspace, driver.workspace.camera.view
    workspace.pointer = view.width // 2, view.height // 2
    assert status_text.pointed_cell(workspace).endswith("state 2: fire")
    assert status_text.status_fields(workspace)["State"] == "2 fire"
    workspace.pointer = None
    driver.press("F2")
    assert status_text.status_fields(workspace)["Pen"] == "1 grass"
