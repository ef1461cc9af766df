"""The policy by which the snapshots of worlds and of models are thinned."""

from itertools import pairwise

from lifescope.viewer.document.snapshots import Importance, Moment, Snapshot, SnapshotStore

SIZE = 100


def store_after(generations, most_bytes, importance=lambda _: Importance.ORDINARY):
    """Return a store that was given a snapshot of each generation, and thinned each time."""
    store = SnapshotStore(lambda: Snapshot(Moment(0), "first", SIZE), usual_bytes=10**9, most=200)
    for generation in range(1, generations + 1):
        store.add(Snapshot(Moment(generation), "later", SIZE))
        store.thin(generation, generation, importance, most_bytes, SIZE)
        assert store.nbytes <= max(most_bytes, SIZE)
    return store


def kept(store, generations):
    return [generation for generation in range(generations + 1) if store.has(Moment(generation))]


def test_a_step_back_replays_no_more_than_about_its_own_length():
    generations = kept(store_after(1000, 20 * SIZE), 1000)
    assert len(generations) == 20 and generations[0] == 0 and generations[-1] == 1000
    assert all(after - before <= 2 * (1001 - after) for before, after in pairwise(generations))


def test_irreplaceable_snapshots_go_last_and_abandoned_ones_first():
    def importance(moment):
        ranks = {3: Importance.IRREPLACEABLE, 49: Importance.ABANDONED}
        return ranks.get(moment.generation, Importance.ORDINARY)

    generations = kept(store_after(50, 6 * SIZE, importance), 50)
    assert 3 in generations and 49 not in generations


def test_the_first_snapshot_is_kept_even_with_no_room():
    assert kept(store_after(5, 0), 5) == [0]


def test_a_snapshot_retaken_at_the_first_moment_is_preferred_to_the_first():
    store = store_after(0, SIZE)
    store.add(Snapshot(Moment(0), "painted", SIZE))
    assert store.latest(lambda _: True).state == "painted"
    store.drop(Moment(0))
    assert store.latest(lambda _: True).state == "first"
