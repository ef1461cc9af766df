"""Parses `@TABLE` into a list of transitions, and expands them by the table's symmetry.

    n_states:3
    neighborhood:vonNeumann
    symmetries:rotate4
    var a={1,2}               a variable
    0,a,0,0,0,a               the centre, its neighbours, and then the new state

A variable that a line names once is just a set of states. One that it names twice is *bound*: the
line stands for a transition for each of its values. The first transition that matches wins.
"""

import math
import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import product
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.rules.lookup import Offset, ScanLookup
from lifescope.engine.rules.tables.diagram import MAX_STATES, NEIGHBOUR_OFFSETS, C, distinct_rows
from lifescope.engine.rules.tables.rule_file import Section
from lifescope.engine.system.errors import LimitError, quoted

MAX_TRANSITIONS = 250_000
"""The most transitions in a rule table held as a list, with variables and symmetries expanded.

A rule table with more is still accepted if it can be turned into a decision diagram (a graph that
finds the next state by testing one cell at a time) within `MAX_WORK`.
"""
MAX_WORK = 1_400_000
"""The most work allowed for parsing a rule table and turning it into a decision diagram.

The unit is about a microsecond.
"""

_ROTATIONS = ("rotate4", "rotate4reflect", "reflect_horizontal")
SYMMETRIES = {
    "Moore": ("none", *_ROTATIONS, "rotate8", "rotate8reflect", "permute"),
    "vonNeumann": ("none", *_ROTATIONS, "permute"),
    "hexagonal": ("none", "rotate2", "rotate3", "rotate6", "rotate6reflect", "permute"),
    "oneDimensional": ("none", "reflect", "permute"),
}

_SETTINGS = "n_states", "neighborhood", "symmetries"
_SETTING = re.compile(r"(n_states|neighbou?rhood|symmetries)\s*[:=]\s*(.*)", re.IGNORECASE)
_VARIABLE = re.compile(r"var\s", re.IGNORECASE)
_DECLARED = re.compile(r"[^\s={},]+")
_NUMBER = re.compile(r"[0-9]{1,9}")


class WorkLimit:
    """A count of the work spent compiling a rule table, so as to give up after about a second."""

    def __init__(self, location: str) -> None:
        self._location = location
        self._done = 0.0

    def add(self, steps: float) -> None:
        """Add `steps`, each about a microsecond, to the work spent on compiling a rule table.

        Raise `LimitError` once the total passes `MAX_WORK`.
        """
        self._done += steps
        if self._done > MAX_WORK:
            raise _too_many_transitions(self._location)


def _too_many_transitions(location: str) -> LimitError:
    return LimitError(
        f"{location}: the table expands to over {MAX_TRANSITIONS:,} transitions",
        "name fewer variables twice in a line, or use less symmetry",
    )


@dataclass(frozen=True)
class Transitions:
    """The transitions of a rule's `@TABLE`, before they are expanded by its symmetry.

    A transition names a set of states for each cell of the neighbourhood. The sets are numbered,
    and shared. A line that names a variable twice has become a transition for each of its values.
    """

    neighbourhood: str
    symmetry: str
    members: NDArray[np.bool_]
    """The sets of states that a rule table's transitions use, as booleans `[set, state]`.

    The first sets are the single states in order, and the next is the set of all states.
    """
    sets: NDArray[np.int32]
    """The set of states that each transition of a rule table accepts in each neighbourhood cell.

    The array is `[transition, cell]`, with the centre first. It holds indices into `members`, the
    table's list of such sets.
    """
    outputs: NDArray[np.int32]
    """The new state that each transition of the rule's table gives a cell."""

    @cached_property
    def takes_any(self) -> NDArray[Any]:
        """A boolean for each set of states in a rule table: whether the set holds every state."""
        return np.asarray(self.members.all(axis=1))


def read(section: Section, work: WorkLimit) -> Transitions:
    """Parse a `@TABLE` section.

    A last transition is added for each state, so that a cell stays as it is if nothing matches.
    """
    lines = [
        (number, text) for number, line in section.lines if (text := line.partition("#")[0].strip())
    ]
    settings: dict[str, tuple[int, str]] = {}
    others = []
    for number, line in lines:
        if setting := _SETTING.fullmatch(line):
            key = setting[1].lower().replace("bour", "bor")
            # A later symmetry replaces the first for the whole table.
            if key != "symmetries" and settings.get(key, (0, setting[2]))[1] != setting[2]:
                section.refuse(number, f"{key} is given a second time; a table has only one")
            settings[key] = number, setting[2]
        else:
            others.append((number, line))
    work.add(len(lines))
    table = _TableParser(section, settings, work)
    for number, line in others:
        table.add(number, line)
    return table.finish()


class _TableParser:
    """Collects the variables and transitions of a rule's `@TABLE`, a line at a time."""

    def __init__(
        self, section: Section, settings: dict[str, tuple[int, str]], work: WorkLimit
    ) -> None:
        self._section = section
        self._work = work
        for key in _SETTINGS:
            if key not in settings:
                section.refuse(section.heading, f"the table has no {key}: line")
        self._line, text = settings["n_states"]
        count = _NUMBER.match(text)
        self._states = int(count[0]) if count else 0
        if not 2 <= self._states <= MAX_STATES:
            self._refuse(f"n_states is {quoted(text)}, but it must be from 2 to {MAX_STATES}")
        self._neighbourhood = self._one_of(tuple(NEIGHBOUR_OFFSETS), *settings["neighborhood"])
        self._symmetry = self._one_of(SYMMETRIES[self._neighbourhood], *settings["symmetries"])
        self._width = len(NEIGHBOUR_OFFSETS[self._neighbourhood]) + 2

        every = range(self._states)
        self._set_numbers = {frozenset([state]): state for state in every}
        self._set_numbers[frozenset(every)] = self._states
        self._variables: dict[str, tuple[int, ...]] = {}
        self._set_named = {str(state): state for state in every}
        self._entries: list[int] = []
        """The rule table's transitions that have been parsed so far, end to end in one flat list.

        A transition is the index of a set of states for each cell of the neighbourhood, followed by
        the new state that it gives.
        """

    def _refuse(self, cause: str) -> NoReturn:
        self._section.refuse(self._line, cause)

    def _one_of(self, choices: tuple[str, ...], line: int, text: str) -> str:
        """Return the item of `choices` that `text`, from a rule table, spells, or raise an error.

        Case, spaces, underscores and semicolons are ignored.
        """

        def key(name: str) -> str:
            return re.sub(r"[\s_;]", "", name.lower())

        for choice in choices:
            if key(choice) == key(text):
                return choice
        self._section.refuse(line, f"{quoted(text)} is not one of {', '.join(choices)}")

    def add(self, number: int, line: str) -> None:
        self._line = number
        self._work.add(4 + len(line) / 20)
        if _VARIABLE.match(line):
            self._declare(_DECLARED.findall(line)[1:])
        else:
            self._add_transition(self._split(line))

    def _declare(self, words: list[str]) -> None:
        """Define a rule table's variable from the words of a line like `var a={0,1,b}`.

        The first word is the variable's name. The rest are states or earlier variables.
        """
        if len(words) < 2:
            self._refuse("a variable needs a name and states, like var a={0,1}")
        values: dict[int, None] = {}
        for word in words[1:]:
            named = self._variables.get(word) or (self._set_of(word),)
            self._work.add(0.5 + len(named) / 15)
            values |= dict.fromkeys(named)
        self._variables[words[0]] = tuple(values)
        numbers = self._set_numbers
        self._set_named[words[0]] = numbers.setdefault(frozenset(values), len(numbers))

    def _split(self, line: str) -> list[str]:
        """Split a rule table's line into tokens: the centre, each neighbour, and the new state."""
        words = line.replace(",", " ").split()
        if len(words) < self._width and self._states <= 10 and words and words[0].isdecimal():
            # With few states the commas may be left out.
            words = words if "," in line else list("".join(words))
        if "{" in line and any("{" in word for word in words[: self._width]):
            self._refuse("a transition cannot hold a set; name it first, like var a={0,1}")
        if len(words) < self._width:
            self._refuse(
                f"{quoted(line)} has {len(words)} of the {self._width} entries that a "
                f"{self._neighbourhood} transition needs"
            )
        return words[: self._width]

    def _set_of(self, word: str) -> int:
        """Return the index of the set of states that a token in a rule table stands for.

        The token is a single state, or the name of a variable.
        """
        if word in self._set_named:
            return self._set_named[word]
        # Golly passes over whatever follows a number, and published tables rely on that.
        if not (number := _NUMBER.match(word)):
            self._refuse(f"{quoted(word)} is neither a state nor a variable declared above")
        if (state := int(number[0])) >= self._states:
            self._refuse(f"state {state} is too high, as the last state is {self._states - 1}")
        return state

    def _add_transition(self, words: list[str]) -> None:
        """Add the transitions for one line of a rule table.

        There is one for each combination of values of the variables that the line repeats.
        """
        sets = list(map(self._set_of, words))
        named = [word for word in words if word in self._variables]
        bound = []
        if len(set(named)) < len(named):
            # The variable whose name sorts first changes fastest, as in Golly.
            bound = sorted(
                (name for name, uses in Counter(named).items() if uses > 1), reverse=True
            )
        if sets[-1] >= self._states and words[-1] not in bound:
            self._refuse(
                f"the new state is the variable {quoted(words[-1])}, which must also be one of the "
                "transition's inputs"
            )
        values = [self._variables[name] for name in bound]
        places = [(place, bound.index(word)) for place, word in enumerate(words) if word in bound]
        self._work.add(math.prod(map(len, values)) * (1 + len(places) / 5))
        for chosen in product(*values):
            for place, variable in places:
                sets[place] = chosen[variable]
            self._entries += sets

    def finish(self) -> Transitions:
        for state in range(self._states):
            self._entries += [state, *[self._states] * (self._width - 2), state]
        entries = np.array(self._entries, np.int32).reshape(-1, self._width)
        members = np.zeros((len(self._set_numbers), self._states), bool)
        for states, number in self._set_numbers.items():
            members[number, list(states)] = True
        sets, outputs = entries[:, :-1], entries[:, -1]
        return Transitions(self._neighbourhood, self._symmetry, members, sets, outputs)


Numbers = NDArray[Any]


class PermuteGroup(NamedTuple):
    """A group of a rule table's transitions that need the same counts of neighbours.

    For example, all those that need two neighbours in one set of states and six in another form a
    group. This is only for a table that ignores the order of the neighbours, whose symmetry Golly
    calls `permute`.
    """

    transitions: Numbers
    """The indices in a rule table of a group of transitions that need the same neighbour counts."""
    sets: Numbers
    """The sets of states that some transitions of a rule table require of a cell's neighbours.

    The array has a row for each transition, and holds indices into the table's list of sets,
    `Transitions.members`. For example, if a transition needs two neighbours in {1, 2} and six in
    {0}, its row has the indices of those two sets.
    """
    needs: tuple[int, ...]
    """How many neighbours a rule table's transition requires in each of its sets of states.

    For example, (2, 6) means two neighbours in the first set and six in the second.
    `PermuteGroup.sets` lists each transition's sets.
    """


def permute_groups(table: Transitions) -> list[PermuteGroup]:
    """Group the transitions of a rule table that ignores the order of neighbours (`permute`).

    A group's transitions have the same counts of neighbours, so numpy can handle them together.
    """
    rings = np.sort(table.sets[:, 1:], axis=1)
    run_starts, layouts = distinct_rows(np.diff(rings, axis=1, prepend=-1) != 0)
    groups = []
    for layout, starts in enumerate(map(np.flatnonzero, run_starts)):
        chosen = np.flatnonzero(layouts == layout)
        needs = np.diff(starts, append=rings.shape[1])
        groups.append(PermuteGroup(chosen, rings[chosen][:, starts], tuple(needs.tolist())))
    return groups


def count_written_out(table: Transitions) -> int:
    """Return an upper limit on how many transitions a rule table has with its symmetry expanded."""
    if table.symmetry != "permute":
        return len(table.sets) * len(symmetric_orders(table))
    orders = math.factorial(table.sets.shape[1] - 1)
    return sum(
        len(group.transitions) * orders // math.prod(map(math.factorial, group.needs))
        for group in permute_groups(table)
    )


def written_out(table: Transitions) -> tuple[Numbers, Numbers]:
    """Expand a rule table's transitions into every arrangement that its symmetry allows.

    Return two arrays, in order and without duplicates. The first is `[transition, cell]`, and gives
    the set of states that each cell must be in, as an index into `table.members`. The second gives
    each transition's new state.
    """
    if table.symmetry == "permute":
        rings, sources = [], []
        for group in permute_groups(table):
            orders = np.array(_arrangements(group.needs))
            rings.append(group.sets[:, orders].reshape(-1, orders.shape[1]))
            sources.append(group.transitions.repeat(len(orders)))
        order = np.concatenate(sources).argsort()
        source = np.concatenate(sources)[order]
        sets = np.column_stack([table.sets[source, 0], np.concatenate(rings)[order]])
    else:
        orders = symmetric_orders(table)
        sets = table.sets[:, orders].reshape(-1, orders.shape[1])
        source = np.arange(len(table.sets)).repeat(len(orders))
    _, firsts = np.unique(distinct_rows(sets)[1], return_index=True)
    firsts.sort()
    return sets[firsts], table.outputs[source[firsts]]


def symmetric_orders(table: Transitions) -> Numbers:
    """Return the rotations and reflections that a rule table's symmetry allows, as permutations.

    Each row of the result reorders the cells of a neighbourhood, where index 0 is the centre. The
    symmetry must not be `permute`.
    """
    symmetry, neighbours = table.symmetry, table.sets.shape[1] - 1
    rotation = re.match(r"rotate(\d)", symmetry)
    # In one dimension, a reflection is half a turn of the ring of two.
    turns = int(rotation[1]) if rotation else 2 if symmetry == "reflect" else 1
    rings = np.arange(neighbours) + np.arange(0, neighbours, neighbours // turns)[:, None]
    if "reflect" in symmetry:
        rings = np.vstack([rings, -rings])
    return np.pad(1 + rings % neighbours, ((0, 0), (1, 0)))


@lru_cache(maxsize=256)
def _arrangements(needs: tuple[int, ...]) -> list[tuple[int, ...]]:
    """List the distinct orderings of `needs[0]` zeros, `needs[1]` ones, and so on."""
    return [
        (first, *rest)
        for first, need in enumerate(needs)
        if need
        for rest in _arrangements((*needs[:first], need - 1, *needs[first + 1 :]))
    ] or [()]


@dataclass(frozen=True, eq=False)
class TransitionList:
    """A rule table held as a list, because making its decision diagram would take too long.

    It stands in for a `Diagram`. Each cell is tested against 64 transitions at a time.
    """

    inputs: tuple[Offset, ...]
    states: int
    scan: ScanLookup

    @classmethod
    def of(cls, table: Transitions) -> "TransitionList":
        sets, outputs = written_out(table)
        states = table.members.shape[1]
        planes = (states - 1).bit_length()
        words = len(sets) // 64 + 1
        accepted = np.zeros((words, sets.shape[1], 1 << planes), np.uint64)
        for state, cell in np.ndindex(states, sets.shape[1]):
            flags = np.pad(table.members[:, state].take(sets[:, cell]), (0, 64 * words - len(sets)))
            accepted[:, cell, state] = np.packbits(flags, bitorder="little").view(np.uint64)
        # The last bit accepts every state, so that a scan always finds a match.
        accepted[-1] |= np.uint64(1 << 63)
        outputs = np.pad(outputs, (0, 64 * words - len(sets))).astype(np.uint8)
        inputs = C, *NEIGHBOUR_OFFSETS[table.neighbourhood]
        return cls(
            inputs, states, ScanLookup(planes, tuple((one,) for one in inputs), accepted, outputs)
        )

    def outcome(self, neighbourhood: dict[Offset, Any]) -> Any:
        """Return a cell's next state, given the state at each (dx, dy) of its neighbourhood.

        The states may be arrays, to step many cells at once.
        """
        keys = np.broadcast_arrays(*(neighbourhood[offset] for offset in self.inputs))
        return self.scan.answers([key.ravel() for key in keys]).reshape(keys[0].shape)
