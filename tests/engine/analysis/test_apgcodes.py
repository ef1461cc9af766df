"""`identify` and the census give an object the same apgcode, whatever its rule."""

import base64
import itertools

import numpy as np
import pytest
from helpers import reference
from helpers.strategies import seeds
from hypothesis import given

import lifescope as ls
from lifescope.engine.formats import apgcode
from lifescope.engine.grid import orientations


def life_without_birth_from_above():
    """Return a rule whose only symmetry is the flip of left and right."""
    numbers = np.arange(512)
    count, is_alive = np.bitwise_count(numbers & ~16), (numbers & 16) != 0
    table = ((count == 3) | (is_alive & (count == 2))) & (numbers != 0b111_000_000)
    return "MAP" + base64.b64encode(np.packbits(table).tobytes()).decode().rstrip("=")


def orbit(cells, *moves):
    """Return every set of cells that the moves lead to, each with its corner at (0, 0)."""
    found, waiting = set(), [list(cells)]
    while waiting:
        cells = waiting.pop()
        left, top, _, _ = reference.bounds_of(cells)
        image = frozenset((x - left, y - top) for x, y in cells)
        if image not in found:
            found.add(image)
            waiting += [[move(*cell) for cell in image] for move in moves]
    return found


def spelling(cells):
    array = np.zeros(reference.bounds_of(cells)[:1:-1], np.uint8)
    for x, y in cells:
        array[y, x] = 1
    return apgcode.encode(array)


SQUARE = (lambda x, y: (-y, x), lambda x, y: (y, x))
HEXAGON = (lambda x, y: (x - y, x), lambda x, y: (y, x))
MIRROR = (lambda x, y: (-x, y),)


@pytest.mark.parametrize(
    ("rule", "moves"),
    [
        ("B36/S23", SQUARE),
        ("B2/S34H", HEXAGON),
        ("B24/S35H", HEXAGON),
        ("B2/S13V", SQUARE),
        ("B3/S2-i34q", SQUARE),
        pytest.param(life_without_birth_from_above(), MIRROR, id="lopsided"),
    ],
)
def test_an_object_has_the_least_spelling_of_any_phase_and_orientation(rule, moves):
    codes = set()
    for seed in range(4):
        soup = ls.soup(16, 16, 0.4, seed=seed, rule=rule, edges="open")
        codes |= set(soup.census())
    assert len(codes) > 2
    for code in sorted(codes):
        world = ls.load(code, rule=rule)
        phases = [reference.cells_of(world.step()) for _ in range(world.identify().period)]
        images = sorted(set().union(*(orbit(phase, *moves) for phase in phases)), key=sorted)
        assert code.split("_")[1] == min(map(spelling, images), key=lambda text: (len(text), text))
        for image in images[0], images[-1]:
            turned = reference.world_of(dict.fromkeys(image, 1), rule)
            assert (turned.identify().apgcode, turned.census()) == (code, {code: 1})


def test_two_hexagons_side_by_side_have_one_code_in_every_direction():
    for pattern in "o$bo!", "2o!", "o$o!":
        world = ls.parse(pattern, rule="B2/S34H")
        assert (world.identify().apgcode, world.census()) == ("xp2_3", {"xp2_3": 1})
        assert ls.parse(pattern, rule="R1,C0,S3-4,B2,NH").identify().apgcode == "xp2_3"


def test_an_object_cut_by_a_seam_does_not_get_the_code_of_its_pieces():
    whole = ls.load("xp2_f", rule="B368/S245").to_array()
    board = np.pad(whole, ((0, 8 - whole.shape[0]), (0, 8 - whole.shape[1])))
    codes = set()
    for shift in itertools.product(range(8), (3, 7)):
        world = ls.from_array(np.roll(board, shift, (0, 1)), rule="B368/S245", edges="wrap")
        assert world.census() == {"xp2_f": 1}
        codes.add(world.identify().apgcode)
    assert codes == {"xp2_f", None}


def test_the_symmetries_of_arrays_are_numpys():
    array = np.arange(6).reshape(2, 3)
    for symmetry, expected in (
        (orientations.QUARTER_LEFT, np.rot90(array)),
        (orientations.QUARTER_RIGHT, np.rot90(array, -1)),
        (orientations.HALF_TURN, np.rot90(array, 2)),
        (orientations.FLIP_X, np.fliplr(array)),
        (orientations.FLIP_Y, np.flipud(array)),
        (orientations.TRANSPOSE, array.T),
    ):
        assert np.array_equal(symmetry.map_array(array), expected)


@pytest.mark.parametrize("name", ["loafer", "koks-galaxy", "morley-glider", "beehive"])
def test_the_code_is_the_same_in_every_phase_and_orientation_and_gives_the_object_back(name):
    world = ls.load(name)
    code = world.identify().apgcode
    for turns in range(4):
        cells = np.rot90(world.step().to_array(), turns)[::-1]
        assert ls.from_array(cells, rule=world.rule, edges="open").identify().apgcode == code
    assert ls.load(code, rule=world.rule).identify().apgcode == code


def test_a_code_is_turned_only_as_the_rule_allows():
    world = ls.parse("bo$o!", rule="B/S0H")
    code = world.identify().apgcode
    assert code == "xs2_14" and ls.load(code, rule=world.rule).step().population == 2


@given(seeds)
def test_a_code_decodes_to_its_cells(seed):
    cells = reference.random_cells(seed, 0, 0, 130, 23, density=(0.005, 0.3)[seed % 2]) | {
        (0, 0): 1
    }
    code = apgcode.encode(reference.world_of(cells).to_array())
    assert reference.cells_of(ls.load(f"xs1_{code}")) == cells
