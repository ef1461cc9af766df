"""Times rules other than Life, each on a 2048² soup torus with numba."""

import random
from collections.abc import Iterator

import lifescope as ls
from benchmarks.peers import Race, our_seconds
from benchmarks.table import Row, duration, gcups, timed

_SIDE, _GENERATIONS = 2048, 192
_SLOWER = "× the time"
# The largest circuit of any family: an arbitrary table, with the most states.
_LARGEST = "B2ein3cijn4cnrwy5cnq6e/S1c2-ai3acny4anqy5c6ek8/256"


def rows() -> Iterator[Row]:
    life = Race.run(_soup("B3/S23"), _GENERATIONS)
    yield Row("Life", _speed(life.ours), f"QuickLife {_speed(life.golly)}", life.speedup)

    draw = random.Random(1)

    def counts(least: int) -> str:
        return "".join(str(count) for count in range(least, 9) if draw.random() < 0.5)

    candidates = [f"B{counts(1)}/S{counts(0)}" for _ in range(20)]
    slowest = max(candidates, key=lambda rule: our_seconds(_soup(rule), _GENERATIONS))
    race = Race.run(_soup(slowest), _GENERATIONS)
    work = f"Slowest of 20 random Life-like rules, {slowest}"
    yield _beside_life(work, race, life, "QuickLife", most=1.5)

    race = Race.run(_soup("B3/S2-i34q"), _GENERATIONS)
    yield Row(
        "Isotropic, B3/S2-i34q",
        _speed(race.ours),
        f"QuickLife {_speed(race.golly)}",
        race.speedup,
        least=6,
    )

    race = Race.run(_soup("Brian's Brain"), _GENERATIONS, "Generations")
    yield _beside_life("Brian's Brain", race, life, "Generations", most=2)

    seconds = timed(lambda: ls.soup(64, rule=_LARGEST, engine="numba").step())
    yield Row(
        "Compiling a new isotropic rule with 256 states",
        duration(seconds),
        "",
        seconds,
        " s",
        most=2,
    )


def _beside_life(work: str, race: Race, life: Race, algorithm: str, most: float) -> Row:
    beside = f"our Life; {algorithm} {_speed(race.golly)}"
    return Row(work, _speed(race.ours), beside, race.ours / life.ours, _SLOWER, most=most)


def _soup(rule: str) -> ls.World:
    return ls.soup(_SIDE, seed=1, rule=rule, engine="numba")


def _speed(seconds: float) -> str:
    return gcups(_GENERATIONS * _SIDE**2, seconds)
