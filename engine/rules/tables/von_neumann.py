"""John von Neumann's 29-state rule, and Renato Nobili's and Tim Hutton's extensions to 32 states.

    0        ground
    1–8      sensitised: on the way to being built, by a string of pulses and gaps
    9–12     ordinary arrows, east, north, west and south     13–16  the same, excited
    17–20    special arrows                                   21–24  the same, excited
    25–28    confluent: 26 fires next, 27 now, and 28 both
    29–31    crossings that carry a signal east-west, north-south, or both

A *pulse* is an excited arrow that points at the cell. A *feed* is a confluent or a crossing that is
passing a signal to it. An *exit* is an arrow beside it that does not point at it.

Each rule's function takes a state of the cell, and returns its next state in every neighbourhood at
once, as an array. To keep that small, a neighbour's states are sorted into the kinds that the cell
can tell apart, and one example stands for each kind.
"""

from functools import cache, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.rules.tables.diagram import C, Diagram, E, N, S, W, distinct_rows

CaseArray = NDArray[Any]
"""An array of results, such as next states, for every combination of a cell's four neighbours.

It has an axis for each neighbour, indexed by that neighbour's state. States that the rule treats
alike share an index.
"""

NAMES = "JvN29", "Nobili32", "Hutton32"
_OLD_NAMES = "JvN-29", "JvN-32", "modJvN-32"

_SIDES = E, N, W, S
"""The (dx, dy) of a cell's four neighbours, in the order of von Neumann's directed states."""
ORDINARY, SPECIAL, CONFLUENT, FIRST_CROSSING = 9, 17, 25, 29
EXCITED = 4
"""The amount added to a transmission state (an arrow) of von Neumann's rule when it is excited."""
# The next state of a cell that is being built, indexed by the pulses so far as a binary number
# after a leading 1.
_BUILT = np.array([*range(9), 11, 12, 17, 18, 19, 20, 25, 9, 10])


def _features(states: CaseArray, side: int) -> dict[str, CaseArray]:
    """Return named boolean arrays that classify a neighbour's `states` in von Neumann's rule.

    For example, "points_in" marks the transmission states (arrows) that point at the centre cell.
    `side` is the neighbour's direction: 0 to 3 for east, north, west and south.
    """
    inward = (side + 2) % 4
    is_arrow = (states >= ORDINARY) & (states < CONFLUENT)
    return {
        "resting": states == ORDINARY + inward,
        "ordinary": states == ORDINARY + EXCITED + inward,
        "special": states == SPECIAL + EXCITED + inward,
        "points_in": is_arrow & ((states - ORDINARY) % 4 == inward),
        "exit": is_arrow & ((states - ORDINARY) % 4 != inward),
        "feed": np.isin(states, (27, 28, 31, FIRST_CROSSING + side % 2)),
    }


class _Neighbours:
    """Every combination of the states of a cell's four neighbours under von Neumann's rule.

    Its methods test the neighbours for the properties that `_features` names, such as pointing at
    the cell, in all the combinations at once. A method that is given several properties asks
    whether a neighbour has any of them.
    """

    def __init__(self, examples: list[CaseArray]) -> None:
        self.states = np.ix_(*examples)
        self._features = [_features(states, side) for side, states in enumerate(self.states)]

    def on(self, side: int, *features: str) -> CaseArray:
        return reduce(np.logical_or, (self._features[side][feature] for feature in features))

    def any(self, *features: str, but: int | None = None) -> CaseArray:
        return reduce(np.logical_or, (self.on(side, *features) for side in range(4) if side != but))

    def along(self, axis: int, *features: str) -> CaseArray:
        """Return whether either of a cell's two opposite neighbours has any of these `features`.

        A feature is a name such as "points_in", for a neighbour that points at the cell. `axis` is
        0 for the east and west neighbours, and 1 for the north and south ones.
        """
        return np.asarray(self.on(axis, *features) | self.on(axis + 2, *features))

    def count(self, feature: str) -> CaseArray:
        return reduce(np.add, (self.on(side, feature).astype(int) for side in range(4)))

    @property
    def fires(self) -> CaseArray:
        """Whether a confluent cell of von Neumann's rule gets excited, for each neighbourhood.

        At least one neighbour in an ordinary transmission state must point at it, and all such
        neighbours must be excited.
        """
        return self.any("ordinary") & ~self.any("resting")

    @property
    def crossed(self) -> CaseArray:
        """An array of the next states of a cell where two signal paths cross.

        It has an entry for each combination of the states of the cell's four neighbours. Such
        crossings exist under the rules Nobili32 and Hutton32.
        """
        signals = self.along(0, "ordinary") + 2 * self.along(1, "ordinary")
        return np.where(signals, FIRST_CROSSING - 1 + signals, CONFLUENT)


def _first_of(*cases: tuple[Any, Any], otherwise: Any) -> CaseArray:
    """Return, element by element, the outcome of the first (condition, outcome) pair that holds."""
    outcomes = np.asarray(otherwise)
    for condition, outcome in reversed(cases):
        outcomes = np.where(condition, outcome, outcomes)
    return outcomes


def _jvn29(state: int, around: _Neighbours) -> CaseArray:
    if state < ORDINARY:
        return np.asarray(_BUILT[2 * state + around.any("ordinary", "special")])
    if state >= CONFLUENT:
        following = CONFLUENT + 2 * (state in (26, 28)) + around.fires
        return np.where(around.any("special"), 0, following)
    first, own, other = (
        (ORDINARY, "ordinary", "special") if state < SPECIAL else (SPECIAL, "special", "ordinary")
    )
    front = (state - first) % 4
    is_fed = around.any(own, "feed", but=front)
    return np.where(around.any(other), 0, first + front + EXCITED * is_fed)


def _nobili32(state: int, around: _Neighbours) -> CaseArray:
    if state < CONFLUENT:
        return _jvn29(state, around)
    across, down = (
        around.along(axis, "resting", "ordinary") & around.along(axis, "exit") for axis in (0, 1)
    )
    state = state if state < FIRST_CROSSING else CONFLUENT
    return _first_of(
        (around.any("special"), 0),
        (across & down, around.crossed),
        # A confluent with no exit stores its signal.
        (~around.fires & ~around.any("exit"), state),
        otherwise=_jvn29(state, around),
    )


def _hutton32(state: int, around: _Neighbours) -> CaseArray:
    if state < ORDINARY:
        return _hutton_building(state, around)
    if state < SPECIAL:
        return _hutton_ordinary(state, around)
    if state < CONFLUENT:
        return _hutton_special(state, around)
    is_junction = (around.count("points_in") == 2) & (around.count("exit") == 2)
    crosses = (state >= FIRST_CROSSING) | ((state == CONFLUENT) & is_junction)
    return np.where(crosses & ~around.any("special"), around.crossed, _jvn29(state, around))


def _hutton_building(state: int, around: _Neighbours) -> CaseArray:
    """Return the next state of an empty or partly built cell (states 0 to 8) in the rule Hutton32.

    If the cell becomes a transmission state (an arrow), the arrow is rotated according to the
    direction of the incoming signal. If several signals arrive, west has priority, then south, east
    and north.
    """
    west_first = [2, 3, 0, 1]
    pulses = [(side, around.on(side, "ordinary", "special")) for side in west_first]
    turn = _first_of(*((pulse, (side + 2) % 4) for side, pulse in pulses), otherwise=0)
    first_is_special = _first_of(
        *((pulse, around.on(side, "special")) for side, pulse in pulses), otherwise=False
    )
    ordinary, special = around.any("ordinary"), around.any("special")
    if state == 0:
        return _first_of((ordinary, 1), (special, ORDINARY + turn), otherwise=0)
    built = _BUILT[2 * state + ordinary]
    facing = (built - ORDINARY) % 4
    is_arrow = (built >= ORDINARY) & (built < CONFLUENT)
    turned = np.where(is_arrow, built - facing + (facing + turn) % 4, built)
    # With no pulse there is no direction to rotate by. These are the states that Golly gives.
    unturned = {5: 7, 6: 17, 7: 15, 8: 8}.get(state, turned)
    return _first_of(
        (~ordinary & ~special, unturned),
        ((state == 5) & ordinary & first_is_special, CONFLUENT + turn),
        otherwise=turned,
    )


def _hutton_ordinary(state: int, around: _Neighbours) -> CaseArray:
    is_excited, front = divmod(state - ORDINARY, 4)
    ahead = around.states[front]
    is_fed = around.any("ordinary", "feed", but=front)
    retracts = np.isin(ahead, (8, *range(SPECIAL, SPECIAL + 4), 4 if is_excited else 5))
    return _first_of(
        (around.any("special"), 0),
        (is_fed & retracts, 0),
        (bool(is_excited) & (ahead == 7), is_fed),
        (is_fed, ORDINARY + EXCITED + front),
        (bool(is_excited) & (ahead <= 3), SPECIAL + EXCITED + front),
        otherwise=ORDINARY + front,
    )


def _hutton_special(state: int, around: _Neighbours) -> CaseArray:
    is_excited, front = divmod(state - SPECIAL, 4)
    if not is_excited:
        return _jvn29(state, around)
    ahead = around.states[front]
    is_building = (ahead >= 1) & (ahead < ORDINARY) & around.any("resting", "ordinary")
    pulse = around.any("ordinary", but=front)
    return _first_of(
        (is_building & (ahead <= 4), np.where(pulse, ORDINARY + EXCITED + front, state)),
        (is_building, np.where(pulse, 0, ORDINARY + front)),
        (ahead == 0, np.where(around.any("special", but=front), state, state - EXCITED)),
        otherwise=_jvn29(state, around),
    )


def canonical(name: str) -> str | None:
    """Return "JvN29", "Nobili32" or "Hutton32" if `name` spells that rule, or else None."""
    spellings = [spelling.lower() for spelling in (*NAMES, *_OLD_NAMES)]
    return NAMES[spellings.index(name.lower()) % 3] if name.lower() in spellings else None


@cache
def diagram_of(name: str) -> Diagram:
    """Return the decision diagram of the rule "JvN29", "Nobili32" or "Hutton32"."""
    next_state = (_jvn29, _nobili32, _hutton32)[NAMES.index(name)]
    states = np.arange(FIRST_CROSSING if next_state is _jvn29 else 32)
    # Only Hutton's arrows look at what is being built in front of them.
    ahead = [states.clip(0, ORDINARY), (states >= SPECIAL) & (states < SPECIAL + EXCITED)]
    extra = ahead if next_state is _hutton32 else []
    kinds = [
        distinct_rows(np.column_stack([*_features(states, side).values(), *extra]))[1]
        for side in range(4)
    ]
    examples = [np.unique(own, return_index=True)[1] for own in kinds]
    around = _Neighbours(examples)
    outcomes = np.empty((len(states), *map(len, examples)), np.uint8)
    for state in states.tolist():
        outcomes[state] = next_state(state, around)
    return Diagram.of_outcomes([C, *_SIDES], outcomes, [states, *kinds])
