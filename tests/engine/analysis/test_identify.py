"""`identify` on patterns that repeat or die, on every kind of grid."""

import base64
import functools
import itertools
import random
import tracemalloc

import numpy as np
import pytest
from helpers import reference
from helpers.paths import CASES

import lifescope as ls
from lifescope import Identity, Rect
from lifescope.engine.analysis import shapes
from lifescope.engine.analysis.identify import identify, identify_all_states
from lifescope.engine.analysis.recurrence import GenerationMatcher
from lifescope.engine.analysis.shapes import displacement, shape_of
from lifescope.engine.grid import algebra
from lifescope.engine.grid.blocks import UNLIMITED
from lifescope.engine.rules import parse_with_grid
from lifescope.engine.system.choices import IDENTIFY_GENERATIONS
from lifescope.engine.world import automaton_of

# Every cell becomes what its north-western neighbour was.
DRIFT = "MAP" + base64.b64encode(bytes(32) + b"\xff" * 32).decode().rstrip("=")


@pytest.mark.parametrize(
    ("pattern", "identity"),
    [
        ("2o$2o!", Identity("still life", 1, (0, 0), "xs4_33", 0)),
        ("2o$o!", Identity("still life", 1, (0, 0), "xs4_33", 1)),
        ("4o!", Identity("still life", 1, (0, 0), "xs6_696", 2)),
        ("#CXRLE Gen=50\nx = 3, y = 1\n3o!", Identity("oscillator", 2, (0, 0), "xp2_7", 50)),
        ("10o!", Identity("oscillator", 15, (0, 0), "xp15_4r4z4r4", 2)),
        ("bo$2bo$3o!", Identity("spaceship", 4, (1, 1), "xq4_153", 0)),
        ("bo2bo$o$o3bo$4o!", Identity("spaceship", 4, (-2, 0), "xq4_6frc", 0)),
        ("xp2_31a08zy0123cko", Identity("oscillator", 2, (0, 0), "xp2_31a08zy0123cko", 0)),
        ("6bo$2o$bo3b3o!", Identity("dies", settles_at=130)),
        ("x = 0, y = 0\n!", Identity("dies", settles_at=0)),
        ("x = 2, y = 2, rule = /2/3\n2A$2B!", Identity("spaceship", 1, (0, -1), None, 0)),
        (
            "x = 3, y = 3, rule = B3/S23:T9,7\nbo$2bo$3o!",
            Identity("spaceship", 4, (1, 1), "xq4_153", 0),
        ),
        (
            "x = 3, y = 3, rule = B3/S23:T0,7\nbo$2bo$3o!",
            Identity("spaceship", 4, (1, 1), "xq4_153", 0),
        ),
        (
            "x = 3, y = 3, rule = B3/S23:P20,20\nbo$2bo$3o!",
            Identity("still life", 1, (0, 0), "xs4_33", 35),
        ),
        (
            "x = 3, y = 3, rule = B3/S23:K10*,10\nbo$2bo$3o!",
            Identity("oscillator", 80, (0, 0), None, 0),
        ),
        ("x = 8, y = 1, rule = B3/S23:T8,2\n8o!", Identity("still life", 1, (0, 0), None, 0)),
    ],
)
def test_what_a_pattern_settles_into(pattern, identity):
    world = ls.parse(pattern)
    before = reference.state_of(world)
    assert world.identify() == identity
    assert reference.state_of(world) == before


@pytest.mark.parametrize("name", ["gliders25-torus.rle", "gliders16-shifted-torus.rle"])
def test_a_fleet_on_a_torus_is_a_spaceship_from_the_start(name):
    found = ls.load(CASES / name).identify()
    assert (found.kind, found.period, found.displacement) == ("spaceship", 4, (1, 1))
    assert found.settles_at == 0


def naive_identity(world, grid, limit):
    """Tries every move between every two generations. `grid` has its sides and then its shifts."""
    width, height, shift_x, shift_y = grid

    def folded(x, y):
        if height and not shift_y:
            x, y = x + shift_x * (y // height), y % height
        if width:
            x, y = x % width, y + shift_y * (x // width)
        return x, y % height if height else y

    def moved(cells, dx, dy):
        return {folded(x + dx, y + dy): state for (x, y), state in cells.items()}

    past = []
    for generation in range(limit + 1):
        cells = moved(reference.cells_of(world), 0, 0)
        if not cells:
            return "dies", None, generation, {None}
        for earlier, old in enumerate(past):
            old_x, old_y = next(iter(old))
            tries = {(x - old_x, y - old_y) for x, y in cells if len(old) == len(cells)}
            if moves := {folded(*move) for move in tries if moved(old, *move) == cells}:
                period = generation - earlier
                near = range(-2 * limit, 2 * limit + 1)
                ways = [(x, y) for x in near for y in near if folded(x, y) in moves]
                least = min(x * x + y * y for x, y in ways)
                kind = "spaceship" if least else "oscillator" if period > 1 else "still life"
                return kind, period, earlier, {(x, y) for x, y in ways if x * x + y * y == least}
        past.append(cells)
        world.step()
    return "unknown", None, None, {None}


@pytest.mark.parametrize("surface", ["plain", "shift x", "shift y", "tube x", "tube y"])
@pytest.mark.parametrize("as_list", [False, True])
def test_on_tori_and_tubes_it_agrees_with_trying_every_move(monkeypatch, surface, as_list):
    monkeypatch.setattr(shapes, "_WORDS_PER_CELL", 0 if as_list else 10**9)
    kinds = set()
    for seed in range(30):
        draw = random.Random(f"{surface}{seed}")
        # Repeated tiles give symmetric patterns, in which many cells could be the anchor.
        tile = draw.choice([1, 2, 3, 5, 7]), draw.choice([1, 2, 3, 5, 7])
        rows, columns = (side * draw.choice([1, 2, 3, 70 // side][: 4 - seed % 4]) for side in tile)
        rows = min(rows, 300 // columns)
        rule, states = draw.choice(
            [("B3/S23", 2), ("B2/S", 2), ("/2/3", 3), (DRIFT, 2), (DRIFT, 2)]
        )
        cells = np.random.default_rng(seed).integers(0, states, tile)
        cells = np.tile(cells, (70, 70))[:rows, :columns]
        cells[0, 0] |= seed % 3 == 0 and states == 2
        width, height = columns * (surface != "tube x"), rows * (surface != "tube y")
        shift_x = draw.randint(-9, 9) * (surface == "shift x")
        shift_y = draw.randint(-9, 9) * (surface == "shift y")
        text = f"{rule}:T{width}{shift_x:+},{height}{shift_y:+}".replace("+0", "")
        placed = reference.from_array(cells, *Rect.centred(columns, rows)[:2])
        world = reference.world_of(placed, text)

        found = world.identify(12)
        *expected, moves = naive_identity(world, (width, height, shift_x, shift_y), 12)
        assert [found.kind, found.period, found.settles_at] == expected, text
        assert found.displacement in moves, text
        kinds.add(found.kind)
    assert {"spaceship", "dies"} < kinds


@pytest.mark.parametrize("grid", ["T300,200", "T300+7,200", "T300,200-131", "T0,200", "T300,0"])
def test_a_soup_that_drifts_is_a_spaceship_however_many_cells_it_has(grid):
    world = ls.soup(300, 200, seed=1, rule=f"{DRIFT}:{grid}")
    found = world.identify()
    assert (found.period, found.displacement, found.settles_at) == (1, (1, 1), 0)


@pytest.mark.parametrize("grid", ["T{0},{0}", "T{0}+5,{0}", "T{0},{0}-5", "T0,{0}"])
@pytest.mark.parametrize("side", [10**6, 10**18])
def test_a_few_cells_on_a_vast_torus_are_compared_in_little_memory(grid, side):
    topology = parse_with_grid(f"B3/S23:{grid.format(side)}")[1]
    glider = automaton_of(ls.load("glider")).snapshot().cells
    fleet = functools.reduce(algebra.xor, (glider.moved(n, n) for n in range(0, 2000, 100)))
    fleet = algebra.xor(fleet, glider.moved(side // 3, -side // 3))
    tracemalloc.start()
    before, after = (shape_of(one, topology, UNLIMITED) for one in (fleet, fleet.moved(70, -3)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert before.data == after.data and displacement(before, after, topology) == (70, -3)
    assert peak < 2 << 20


@pytest.mark.parametrize("grid", ["T1000000,1000000", "T1000000,1000000+9", "T0,1000000"])
def test_a_glider_on_a_vast_torus_needs_little_memory(grid):
    world = ls.load("glider", rule=f"B3/S23:{grid}", memory="5MB")
    assert world.identify() == Identity("spaceship", 4, (1, 1), "xq4_153", 0)


def test_it_gives_up_after_the_bound():
    found = ls.load("r-pentomino").step(2).identify(1100)
    assert (found.kind, found.looked_to) == ("unknown", 1102)
    assert str(found) == "unknown · looked as far as generation 1,102"
    assert ls.load("r-pentomino").identify(1103).kind == "ash"
    assert ls.load("diehard").identify(129).kind == "unknown"
    assert ls.load("diehard").identify(130).kind == "dies"


def first_repeat(world):
    """The period and the first generation of the cycle, where nothing moves."""
    seen = {}
    while (cells := world.to_array().tobytes()) not in seen:
        seen[cells] = world.generation
        world.step()
    return world.generation - seen[cells], seen[cells]


@pytest.mark.parametrize("memory", [None, "100KB"])
@pytest.mark.parametrize("grid", ["P40,40", "K20*,21", "K7*,13", "C30,30", "S25"])
def test_striding_finds_the_very_first_repeat_and_no_later_one(grid, memory):
    for seed in range(3):
        world = ls.soup(seed=seed, rule=f"B3/S23:{grid}", memory=memory)
        period, start = first_repeat(world.copy())
        found = world.identify(start + period)
        assert (found.period or 1, found.settles_at) == (period, start)
        if found.period:
            assert world.identify(start + period - 1).kind == "unknown"


@pytest.mark.parametrize("side", [7, 11, 43, 151, 331])
def test_a_period_that_no_stride_divides_is_found_right_at_the_bound(side):
    # One cell drifts down a Klein bottle, and needs two laps.
    world = reference.world_of({(0, 0): 1}, f"{DRIFT}:K{side}*,{side}")
    period, start = first_repeat(world.copy())
    assert period % side == 0
    found = world.identify(period)
    assert (found.period, found.settles_at) == (period, start)
    assert world.identify(period - 1).kind == "unknown"


def identify_with(matcher_class, world, limit=IDENTIFY_GENERATIONS):
    automaton = automaton_of(world)
    return identify_all_states(
        automaton.snapshot(), automaton.budget, limit, make_matcher=matcher_class
    )


@pytest.mark.parametrize("edges", ["wrap", "dead", "open"])
def test_few_generations_are_looked_at_and_fewer_shapes_worked_out(edges):
    sketches, shapes = [], []

    class CountingMatcher(GenerationMatcher):
        def sketch(self, generation):
            sketches.append(generation)
            return super().sketch(generation)

        def shape(self, generation):
            shapes.append(generation)
            return super().shape(generation)

    found = identify_with(CountingMatcher, ls.soup(256, seed=1, edges=edges))
    assert found.settles_at == {"wrap": 4614, "dead": 3271, "open": 2484}[edges]
    assert 0 < len(sketches) < 300 and len(shapes) < 10


def test_a_search_can_be_stopped():
    automaton, asked = automaton_of(ls.soup(256, seed=1)), itertools.count()
    found = identify(automaton.snapshot(), automaton.budget, 10**9, lambda: next(asked) > 20)
    assert found == Identity("unknown") and next(asked) < 30


def test_a_match_of_hashes_is_confirmed_on_the_cells():
    class CollidingMatcher(GenerationMatcher):
        def sketch(self, generation):
            return b"all the same"

        def shape_digest(self, generation):
            return b"all the same"

    assert identify_with(CollidingMatcher, ls.load("r-pentomino"), 30).kind == "unknown"
    assert identify_with(CollidingMatcher, ls.load("pulsar")).period == 3


@pytest.mark.parametrize("height", [12, 24, 40])
def test_a_ring_that_turns_up_across_its_torus_is_no_spaceship(height):
    world = ls.parse(f"x = 10, y = 1, rule = B3/S23:T10,{height}\n10o!")
    found = world.identify()
    assert (found.kind, found.displacement, found.speed) == ("oscillator", (0, 0), None)
    settled = world.step(found.settles_at).to_array()
    periods = (n for n in range(1, 200) if np.array_equal(world.step().to_array(), settled))
    assert next(periods) == found.period
