"""What only HashLife does: its memo, its garbage collection, and its vast jumps and patterns."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import golly, reference
from helpers.reference import cells_of, random_cells, world_of
from helpers.strategies import reference_rules, seeds
from hypothesis import given
from hypothesis import strategies as st

import lifescope as ls
from lifescope import Rect
from lifescope.engine.algorithms.auto import Request, selector
from lifescope.engine.algorithms.hashlife import memo, small_leaves
from lifescope.engine.rules import parse_rule
from lifescope.engine.world import automaton_of

GLIDER = "bo$2bo$3o!"


def memo_of(world):
    return automaton_of(world).selector.lead.universe.stepper.memo


def checkerboard_of_blocks(level):
    """Return a macrocell file of 4**(level - 3) blocks, 2**level cells wide."""
    nodes = (f"{n} " + f"{n - 3} " * 4 for n in range(4, level + 1))
    return "\n".join(["[M2]", "$.**$.**$", *nodes])


@given(
    st.lists(
        st.one_of(st.sampled_from([1, 2, 3, 8, 13]), st.tuples(seeds), reference_rules()),
        max_size=6,
    ),
    st.sampled_from([None, "200kB"]),
)
def test_steps_edits_and_rule_changes_in_any_order(actions, memory):
    rule, cells = reference.LIFE, random_cells(0, -5, -5, 12, 12)
    world = world_of(cells, engine="hashlife", memory=memory)
    for action in actions:
        if isinstance(action, int):
            cells = reference.step(cells, rule, action)
            world.step(action)
        elif isinstance(action, tuple):
            cells |= random_cells(action[0], action[0] % 70 - 35, -9, 6, 6, rule.states)
            automaton_of(world).restore(
                replace(
                    automaton_of(world).snapshot(),
                    cells=automaton_of(world_of(cells, rule)).snapshot().cells,
                )
            )
        elif max(cells.values(), default=0) < action.states:
            rule = action
            automaton_of(world).restore(
                replace(automaton_of(world).snapshot(), rule=parse_rule(str(rule)))
            )
        assert cells_of(world) == cells


@pytest.mark.parametrize(
    ("rule", "memory"),
    [("B3/S23", "40kB"), ("B013/S2", "20kB"), ("345/2/4", "250kB"), ("LifeHistory", "50kB")],
)
def test_a_budget_so_small_that_collection_runs_constantly(rule, memory, tmp_path):
    cells = random_cells(3, -30, -30, 60, 60)
    world = world_of(cells, rule, engine="hashlife", memory=memory)
    expected = world_of(cells, rule, engine="numba")
    for generations in (1, 64, 7, 128, 33, 200):
        world.step(generations).save(tmp_path / "a.mc")
        assert cells_of(ls.load(tmp_path / "a.mc")) == cells_of(expected.step(generations))
        assert memo_of(world).nbytes <= automaton_of(world).budget.limit
    assert memo_of(world).collections > 10


@pytest.mark.parametrize(
    "rule", ["B3/S23", "B3/S2-i34q", "B013/S2", "B2/S34H", "345/2/4", "23/3/256", "LifeHistory"]
)
def test_a_soup_that_fills_many_batches_agrees_with_tiles_at_every_length_of_jump(rule):
    cells = random_cells(5, -90, -70, 180, 140)
    world, expected = (world_of(cells, rule, engine=name) for name in ("hashlife", "numba"))
    for generations in (1, 2, 4, 8, 16, 32, 64, 31):
        assert cells_of(world.step(generations)) == cells_of(expected.step(generations))


@pytest.mark.parametrize("hashes_collide", [False, True])
def test_a_pattern_of_repeated_leaves_is_exact_under_a_rule_with_tables(
    hashes_collide, monkeypatch
):
    if hashes_collide:
        monkeypatch.setattr(small_leaves, "_MIX", np.uint64(0))
    patch = random_cells(7, 0, 0, 40, 20)
    cells = {(x + 48 * copy, y): state for (x, y), state in patch.items() for copy in range(5)}
    world, expected = (world_of(cells, "JvN29", engine=name) for name in ("hashlife", "numpy"))
    assert cells_of(world.step(9)) == cells_of(expected.step(9))


@pytest.mark.parametrize("memory", [None, "150kB"])
def test_an_ant_wakes_the_still_leaves_that_it_returns_to(memory):
    path = next(golly.PATTERNS.rglob("FibonacciSpiral.rle"))
    world = ls.load(path, engine="hashlife", memory=memory)
    expected = ls.load(path, engine="numba")
    for generations in (5000, 3, 5000):
        assert cells_of(world.step(generations)) == cells_of(expected.step(generations))
    assert (memo_of(world).collections > 0) == bool(memory)


def test_a_pool_that_grows_a_piece_at_a_time_loses_nothing(monkeypatch):
    monkeypatch.setattr(memo, "_PIECE_BYTES", 1000)
    world, expected = (
        ls.soup(200, seed=2, edges="open", engine=name) for name in ("hashlife", "numba")
    )
    first_size = memo_of(world.step()).nbytes
    assert cells_of(world.step(999)) == cells_of(expected.step(1000))
    assert memo_of(world).nbytes > 2 * first_size


@pytest.mark.parametrize("memory", [None, "300kB"])
def test_cells_can_be_read_and_edited_while_the_memo_grows_or_is_collected(memory, monkeypatch):
    monkeypatch.setattr(memo, "_ITEMS_PER_SLICE", 100)
    world = ls.soup(200, seed=2, edges="open", engine="hashlife", memory=memory).step()
    expected = ls.soup(200, seed=2, edges="open", engine="numba")
    for edit in range(2):
        while memo_of(world).catch_up():
            automaton_of(world).step_towards(Request(10**4, lambda: False), seconds=0)
        expected.step(world.generation - expected.generation)
        assert cells_of(world) == cells_of(expected)
        for one in (world, expected):
            one[0:3, edit] = 1
    assert cells_of(world.step(100)) == cells_of(expected.step(100))
    assert (memo_of(world).collections > 0) == bool(memory)


def test_memory_is_taken_as_needed():
    assert memo_of(ls.parse(GLIDER, engine="hashlife").step(10**6)).nbytes < 2**20


def test_a_pattern_that_outgrows_the_budget_stops_whole(tmp_path):
    world = ls.parse("3o$o!", rule="B2/S", engine="hashlife", memory="100kB")
    for _ in range(2):
        with pytest.raises(
            ls.LimitError, match="outgrown the limit of 98 KiB; pass a larger memory="
        ):
            world.step(10**6)
    world.save(tmp_path / "a.mc")
    expected = ls.parse("3o$o!", rule="B2/S").step(world.generation)
    assert world.generation > 100 and cells_of(ls.load(tmp_path / "a.mc")) == cells_of(expected)


@pytest.mark.parametrize("engine", ["hashlife", "auto"])
@pytest.mark.parametrize("generations", [4 * 10**12 + 4, 2**100, 4 * 3**300])
def test_any_number_of_generations_is_exact(engine, generations):
    world = ls.parse(GLIDER, engine=engine).step(generations)
    assert world.bounds == (generations // 4, generations // 4, 3, 3)
    assert world.to_array().tolist() == [[0, 1, 0], [0, 0, 1], [1, 1, 1]]


@pytest.mark.parametrize("engine", ["auto", "numpy", "numba", "hashlife"])
def test_beyond_the_longest_jump_only_cells_at_rest_get_there(engine, monkeypatch):
    monkeypatch.setattr(selector, "_SETTLING_SECONDS", 0)
    blinker = ls.load("blinker", engine=engine).step(2**3000 + 1)
    assert (blinker.generation, blinker.bounds) == (2**3000 + 1, (1, -1, 1, 3))
    assert ls.load("block", engine=engine).step(3**3000).population == 4

    glider = ls.parse(GLIDER, engine=engine)
    with pytest.raises(ls.LimitError, match="a pattern that has settled"):
        glider.step(2**3000)
    reached = glider.step(-glider.generation % 4).generation // 4
    assert glider.bounds == (reached, reached, 3, 3)

    monkeypatch.setattr(selector, "_SETTLING_SECONDS", 100)
    assert ls.load("diehard", engine=engine).step(2**3000).population == 0


def test_a_vast_field_of_blocks_takes_any_count():
    assert ls.parse(checkerboard_of_blocks(60)).step(2**3000).population == 4**58


def test_a_population_beyond_64_bits_is_exact_and_survives_a_save(tmp_path):
    world = ls.load("gosper-glider-gun", engine="hashlife").step(30 * 2**100)
    assert world.population == 36 + 5 * 2**100
    world.save(tmp_path / "a.mc.gz")
    again = ls.load(tmp_path / "a.mc.gz")
    assert (again.generation, again.population, again.bounds) == (
        30 * 2**100,
        world.population,
        world.bounds,
    )
    assert (tmp_path / "a.mc.gz").stat().st_size < 20_000


def test_beyond_the_deepest_tree_is_a_message_and_no_crash():
    world = ls.parse(checkerboard_of_blocks(2048))
    assert world.population == 4**2046
    with pytest.raises(ls.LimitError, match="HashLife cannot jump more than"):
        world.step()
    assert ls.parse(checkerboard_of_blocks(2040)).step(3).population == 4**2038


def test_what_is_astronomical_is_refused_with_the_way_out(tmp_path):
    world = ls.parse(checkerboard_of_blocks(60))
    for ask in (world.to_array, lambda: world.save(tmp_path / "a.rle")):
        with pytest.raises(ls.LifescopeError, match=r"\.mc"):
            ask()
    with pytest.raises(ls.LimitError, match='engine="hashlife"'):
        ls.parse(checkerboard_of_blocks(60), engine="numba")
    assert world.identify().kind == "unknown" and not list(tmp_path.iterdir())


def test_a_pattern_2_to_the_60_wide_is_drawn_whole_and_down_to_single_cells():
    world = ls.parse(checkerboard_of_blocks(60)).step(2)
    whole = automaton_of(world).raster(world.bounds, 52).texels
    assert whole.shape == (256, 256) and (whole == 16).all()
    close = automaton_of(world).raster(Rect(2**58, 1 - 2**58, 16, 8), 0).texels
    assert np.argwhere(close).tolist() == [[y, x] for y in (1, 2) for x in (1, 2, 9, 10)]


def test_a_jump_can_be_stopped_and_taken_up_again():
    world, expected = (
        ls.soup(300, seed=1, edges="open", engine=name) for name in ("hashlife", "numba")
    )
    unfinished = 0
    while (before := world.generation) < 2048:
        automaton_of(world).step_towards(Request(2048, lambda: False), seconds=0)
        unfinished += world.generation == before
        assert world.population == expected.step(world.generation - before).population
    assert unfinished > 0


def test_auto_takes_a_breeder_further_than_tiles_could():
    path = golly.PATTERNS / "Life/Breeders/breeder.lif"
    world = ls.load(path).step(2**24)
    assert world.population == golly.population(path, world.rule, 2**24, step=2**24)


def test_small_leaves_survive_collections_and_edits():
    path = golly.PATTERNS / "Loops/Evoloop.rle"
    jumping, stepping = (
        ls.load(path, engine="hashlife", memory="3MB"),
        ls.load(path, engine="numba"),
    )
    for world in (jumping, stepping):
        world.step(1500)[3, 5] = 2
    assert jumping.step(1001) == stepping.step(1001)
    assert memo_of(jumping).collections > 0
