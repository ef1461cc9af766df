"""The tile engine finds the fastest number of threads, on machines with a pretend clock."""

import random

import pytest

from lifescope.engine.algorithms.tiles.tuner import ThreadTuner


def run(tuner, speedup, tiles_a_generation=1000):
    """Simulate ten seconds of one thread's work, and return the fraction of that time it took."""
    seconds = 0
    for _ in range(2000):
        threads = tuner.thread_count(10**6)
        taken = 0.005 / (speedup(threads) if threads > 1 else 1)
        tuner.report(threads, 100_000 // tiles_a_generation, 100_000, taken)
        seconds += taken
    return seconds / 10


@pytest.mark.parametrize("cores", [2, 3, 8, 64])
def test_the_tuner_uses_the_cores_that_are_free(cores):
    assert run(ThreadTuner(cores), lambda threads: threads) < 1.3 / min(cores, 16)
    assert run(ThreadTuner(cores), lambda threads: 0.3) < 1.05
    assert run(ThreadTuner(2 * cores), lambda threads: threads if threads <= cores else 0.3) < 0.6


def test_the_tuner_adds_threads_again_once_the_cores_are_free():
    tuner = ThreadTuner(2)
    run(tuner, lambda _: 0.3)
    assert run(tuner, lambda _: 2) < 0.65


def test_a_small_pattern_keeps_to_one_thread():
    assert run(ThreadTuner(8), lambda _: 0, tiles_a_generation=30) == pytest.approx(1)


def machine(speeds, wait=0.007):
    """Return a function from a number of threads to their speed-up, on cores of these speeds.

    The system gives out the fastest cores first, and each generation waits for the slowest thread.
    Each extra thread adds `wait`, as a fraction of the time that one thread takes for a generation
    divided by the number of cores.
    """
    speeds = sorted(speeds, reverse=True)
    return lambda threads: (
        1 / (1 / (threads * speeds[threads - 1]) + wait * (threads - 1) / len(speeds))
    )


def hyper_threaded(cores):
    """Model cores that each run one thread at full speed, or two at 0.6 of that speed."""
    alone, shared = machine([1] * 2 * cores), machine([0.6] * 2 * cores)
    return lambda threads: alone(threads) if threads <= cores else shared(threads)


def gain(tuner, speedup, seconds, noise=0.0):
    """Step for `seconds` of pretend time, and return the speed-up over one thread.

    As in the engine, each thread steps the same number of tiles in a call. `noise` is how much the
    time of a call varies, and also the chance that the system holds the call up for 3 ms.
    """
    chance = random.Random(1)
    now = alone = 0
    while now < seconds:
        threads = tuner.thread_count(10**6)
        taken = 0.005 * threads / speedup(threads) * chance.uniform(1 - noise, 1 + noise)
        taken += 0.003 * (chance.random() < noise)
        tuner.report(threads, 50 * threads, 100_000 * threads, taken)
        now += taken
        alone += 0.005 * threads
    return alone / now


MACHINES = {
    "6 fast and 2 slow": (8, machine([1] * 6 + [1 / 3] * 2)),
    "4 fast and 4 slow": (8, machine([1] * 4 + [1 / 3] * 4)),
    "5 fast and 6 slow": (11, machine([1] * 5 + [1 / 3] * 6)),
    "8 fast and 16 slow": (24, machine([1] * 8 + [0.4] * 16)),
    "8 fast and 16 nearly as fast": (24, machine([1] * 8 + [0.7] * 16)),
    "2 equal": (2, machine([1] * 2)),
    "16 equal": (16, machine([1] * 16)),
    "8 with hyper-threads": (16, hyper_threaded(8)),
    "12 with hyper-threads": (24, hyper_threaded(12)),
    "a small job on 16": (16, machine([1] * 16, wait=1)),
}


@pytest.mark.parametrize(
    ("seconds", "noise", "share"), [(1, 0, 0.8), (10, 0, 0.96), (10, 0.1, 0.75)]
)
@pytest.mark.parametrize("name", MACHINES)
def test_the_tuner_comes_close_to_the_best_number_of_threads(name, seconds, noise, share):
    cores, speedup = MACHINES[name]
    best = max(map(speedup, range(1, min(cores, 16) + 1)))
    assert gain(ThreadTuner(cores), speedup, seconds, noise) > share * best


@pytest.mark.parametrize("cores", [2, 8, 16])
def test_the_tuner_gives_up_a_core_only_while_another_program_has_it(cores):
    free, taken = machine([1] * cores), machine([1] * (cores - 1) + [0.2])
    tuner = ThreadTuner(cores)
    gain(tuner, free, 3)
    assert gain(tuner, taken, 3) > 0.9 * taken(cores - 1)
    gain(tuner, free, 3)
    assert gain(tuner, free, 1) > 0.97 * free(cores)


@pytest.mark.parametrize("before", [0, 5])
def test_one_slow_call_does_not_keep_threads_away_for_long(before):
    tuner, speedup = ThreadTuner(2), machine([1, 1])
    gain(tuner, speedup, before + 0.001)
    tuner.report(2, 1, 2000, 0.05)
    assert gain(tuner, speedup, 0.5) > 1.8


def test_a_growing_pattern_gets_each_new_thread_at_once():
    tuner = ThreadTuner(16)
    for threads in range(1, 17):
        tuner.report(max(1, threads - 1), 2500 // threads, 100_000, 0.005 / threads)
        assert tuner.thread_count(10**6) == threads
