"""What a soup search counts: against apgsearch, and against the plain census."""

import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import psutil
import pytest
from helpers.paths import CASES
from helpers.waiting import wait_until

import lifescope as ls
from lifescope.engine.analysis import take_census
from lifescope.engine.analysis.rule_table import rule_table_of
from lifescope.engine.grid.blocks import Blocks
from lifescope.engine.pattern_data import PatternData
from lifescope.engine.rules import LIFE, parse_rule
from lifescope.engine.search import batches
from lifescope.engine.search.batches import run_batch
from lifescope.engine.search.coordinator import Search
from lifescope.engine.search.findings import Findings, SearchSpec, SoupTotals
from lifescope.engine.search.soups import soups_of
from lifescope.engine.system.memory import Budget
from lifescope.engine.world import automaton_of

ROOT = "k_lifescope"
APGSEARCH = json.loads((CASES / "census.json").read_text())


@pytest.fixture(scope="module")
def thread():
    with ThreadPoolExecutor(1) as executor:
        yield executor


def alone(number, rule="Life", symmetry="C1"):
    return run_batch(SearchSpec.of(ROOT, rule, symmetry), range(number, number + 1)).totals


def plainly(cells, rule):
    return take_census(PatternData(Blocks.from_states(cells), rule), Budget.of())


def counter_for(rule):
    from lifescope.engine.search.fast.counter import SoupCounter

    return SoupCounter(rule)


@pytest.mark.parametrize("symmetry", APGSEARCH)
def test_every_soup_leaves_what_apgsearch_found(symmetry, thread):
    theirs = list(APGSEARCH[symmetry].values())
    assert [alone(number, symmetry=symmetry).objects for number in range(len(theirs))] == theirs

    found = ls.search(len(theirs), ROOT, symmetry=symmetry, executor=thread)
    assert found.objects == sum(map(Counter, theirs), Counter())
    assert list(found.objects.values()) == sorted(found.objects.values())
    prefix = "soup:" if symmetry == "C1" else f"soup:{symmetry}/"
    for code, samples in found.samples.items():
        soups = [prefix + id for id, objects in APGSEARCH[symmetry].items() if code in objects]
        assert samples == soups[:10]


@pytest.mark.parametrize(
    ("rule", "symmetry"),
    [
        ("Life", "D4_+2"),
        ("HighLife", "C1"),
        ("B3/S2-i34q", "C1"),  # Its commonest ship is slower than the speed limit.
        ("B368/S245", "C1"),  # It has no speed limit.
        ("Day & Night", "C2_4"),
        ("B2/S34H", "C1"),
    ],
)
def test_objects_and_lifespans_are_those_of_the_plain_census(rule, symmetry):
    rule = parse_rule(rule)
    counter = counter_for(rule)
    for cells in soups_of([f"{ROOT}{number}" for number in range(8)], symmetry):
        totals, hard = counter.run(cells[None], 0, -1)
        census = plainly(cells, rule)
        assert not hard
        assert (totals.objects, totals.lifespans) == (census.objects, ((census.generation, 0),))


@pytest.mark.parametrize("number", [7318, 50078])
def test_a_soup_whose_population_pauses_is_not_counted_early(number):
    assert alone(number).objects == plainly(soups_of([f"{ROOT}{number}"])[0], LIFE).objects


def test_gliders_that_will_meet_far_from_the_ash_are_not_counted():
    world = ls.parse("bo$2bo$3o!")
    world[0:3, 300:303] = [[0, 1, 0], [1, 0, 0], [1, 1, 1]]
    cells = world[world.bounds]
    totals, _ = counter_for(LIFE).run(cells[None], 0, -1)
    assert totals.objects == plainly(cells, LIFE).objects != {"xq4_153": 2}


@pytest.mark.parametrize(
    ("rule", "has_one"),
    [("Life", True), ("HighLife", True), ("B3/S234w", False), ("B3/S235a", False), ("B2/S", False)],
)
def test_the_diagonal_speed_limit_is_worked_out_from_the_rule(rule, has_one):
    from lifescope.engine.search.fast.counter import has_speed_limit

    assert has_speed_limit(rule_table_of(parse_rule(rule)), 1, -1) == has_one


def test_the_longest_lived_are_listed_with_their_lifespans(thread):
    assert alone(734438).lifespans == ((21457, 734438),)
    lifespans = {f"soup:{ROOT}{number}": alone(number).lifespans[0][0] for number in range(100)}
    longest = sorted(lifespans.items(), key=lambda pair: -pair[1])[:10]
    assert ls.search(100, ROOT, executor=thread).longest_lived == longest


def test_a_soup_that_grows_is_reported_as_that():
    totals = alone(229712)
    assert (totals.soups, totals.unsettled, totals.lifespans) == (1, 1, ())
    assert totals.samples["yl144_1_16_afb5f3db909e60548f086e22ee3353ac"] == (229712,)


@pytest.mark.parametrize("number", [34, 444, 671])
def test_a_soup_that_a_replicator_escapes_from_is_reported_as_that(number):
    totals = alone(number, "HighLife")
    assert (totals.unsettled, totals.objects) == (1, {"zz_REPLICATOR": 1})
    # It is still changing, twice as far out as it was seen.
    world = ls.load(f"soup:{ROOT}{number}", rule="HighLife").step(2 * totals.generations)
    assert max(world.bounds[2:]) > 1000
    assert not take_census(automaton_of(world).snapshot(), Budget.of(), limit=256).is_settled


def test_a_search_in_an_explosive_rule_ends(thread):
    found = ls.search(1, ROOT, "B34/S34", executor=thread)
    assert (found.soups, found.unsettled) == (1, 1)
    assert found.objects == {"zz_QUADRATIC": 1}


def test_a_soup_too_large_for_a_census_is_still_counted(monkeypatch):
    def with_little_memory(pattern, _, **limit):
        return take_census(pattern, Budget(100_000), **limit)

    monkeypatch.setattr(batches, "take_census", with_little_memory)
    totals = alone(0, "B3/S12345")
    assert (totals.soups, totals.unsettled, totals.generations) == (1, 1, 1024)
    assert totals.samples == {"zz_QUADRATIC": (0,)}


def test_forgetting_the_pieces_changes_nothing():
    from lifescope.engine.search.fast import layout

    soups = soups_of([f"{ROOT}{number}" for number in range(20)])
    counter = counter_for(LIFE)
    usual = counter.run(soups, 0, -1)
    # The next new piece fills the table.
    counter.clear_cache()
    counter.run(soups[:5], 0, -1)
    counter.state[layout.KEYS_LENGTH] = layout.MOST_CACHED_KEYS
    assert counter.run(soups, 0, -1) == usual
    assert counter.state[layout.KEYS_LENGTH] < layout.MOST_CACHED_KEYS


def test_an_object_has_its_name_only_where_it_does_as_in_life():
    codes = "xs4_33", "xq4_6frc"
    totals = SoupTotals(1, objects=Counter(codes), samples=dict.fromkeys(codes, (0,)))
    assert Findings.of(SearchSpec.of(ROOT, "Life", "C1"), totals).names["xq4_6frc"] == "LWSS"
    assert Findings.of(SearchSpec.of(ROOT, "B3/S234", "C1"), totals).names == {"xs4_33": "block"}


def test_a_search_in_the_background_shows_its_finds_and_stops(thread):
    others = set(psutil.Process().children())
    search = Search(None, ROOT)
    ended = search.start(workers=1)
    wait_until(lambda: search.totals.soups >= 10 or ended.done())
    # A worker that is killed is replaced.
    (worker,) = set(psutil.Process().children()) - others
    worker.kill()
    before = search.totals.soups
    wait_until(lambda: search.totals.soups >= before + 100 or ended.done())
    search.stop()
    ended.result()
    assert set(psutil.Process().children()) <= others
    assert search.findings() == ls.search(search.totals.soups, ROOT, executor=thread)


def test_no_soups_leave_nothing():
    found = ls.search(0)
    assert found.root.startswith("k_") and not found.objects
    assert replace(found, root="") == ls.search(0, "")


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"soups": -1}, "at least 0"),
        ({"soups": 10**30}, "at most"),
        ({"root": 5}, "a root must be"),
        ({"root": "a\nb"}, "a root must be"),
        ({"rule": "B0/S8"}, "census cannot be taken"),
        ({"rule": "Brian's Brain"}, "census cannot be taken"),
        ({"rule": "B3/S23:T40,40"}, "on the unbounded plane"),
        ({"symmetry": "D8"}, "D8_1"),
        ({"workers": 0}, "at least 1"),
        ({"workers": 10**6}, "too many workers"),
        ({"executor": 4}, "concurrent.futures"),
    ],
)
def test_bad_settings_are_refused(options, said):
    with pytest.raises(ls.LifescopeError, match=said):
        ls.search(**{"soups": 1} | options)
