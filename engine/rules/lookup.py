"""Lookup tables that give each cell's next state, for a rule that would need too many gates.

The states of a neighbourhood are packed into *keys* of one byte, with as many whole states in a key
as fit. The first table is indexed by two keys, and each further table by the previous table's
answer and one more key. With 9 states, each of four bits, and von Neumann's neighbourhood:

    keys     C N   E S                W
             └──┬──┘                  │
    tables    first ──► a node ──► second ──► the new state

The circuit of such a rule only gathers the bits of the keys. The lookups are done by
`codegen/arrays.py` for numpy, and by `codegen/llvm_lookup.py` for compiled code.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

Value = TypeVar("Value")
Offset = tuple[int, int]
"""A neighbour's position relative to a cell, as (dx, dy). y grows southwards."""

_MAX_ENTRIES = 1 << 22


class LookupInputs(NamedTuple, Generic[Value]):
    """The bits of a cell's own and its neighbours' states, arranged to look up its next state.

    The logic circuit of a rule that is stepped by lookup tables has these bits as its outputs.
    """

    may_change: Value
    """A bit mask of the cells whose next state must be read from the rule's lookup tables.

    The other cells stay the same.
    """
    own: list[Value]
    """The present states of the cells being stepped, as bit planes: item n holds their bit n."""
    keys: list[list[Value]]
    """The indices into a rule's lookup tables: bytes that pack the states of a neighbourhood.

    There is a list for each byte, with an item for each of its bits, lowest first. An item holds
    that bit for many cells at once.
    """


@dataclass(frozen=True, eq=False)
class Lookup(ABC):
    """The base class of tables that give a cell's next state from the states of its neighbourhood.

    The tables are indexed by *keys*: bytes that each hold the states of one or more cells.
    """

    planes: int
    keys: tuple[tuple[Offset, ...], ...]
    """Which cells of a neighbourhood have their states packed into each byte, as (dx, dy) pairs.

    The bytes index the tables that give a cell's next state. The first cell listed for a byte goes
    in the most significant position.
    """

    @property
    def widths(self) -> list[int]:
        """A list of how many bits are used in each index into a rule's lookup tables.

        An index is a byte that holds the states of one or more cells of a neighbourhood. For
        example, five cells of four bits each need three indices, of widths [8, 8, 4].
        """
        return [self.planes * len(key) for key in self.keys]

    def split_inputs(self, outputs: list[Value]) -> LookupInputs[Value]:
        """Sort into three groups the bits that are needed to look up cells' next states.

        For a rule that is stepped by lookup tables, a logic circuit first gathers these bits from
        each neighbourhood, as its `outputs`. The groups are a mask of the cells that may change,
        the bits of the cells' own states, and the bits of each index into the tables.
        """
        rest = iter(outputs[1 + self.planes :])
        keys = [[next(rest) for _ in range(width)] for width in self.widths]
        return LookupInputs(outputs[0], outputs[1 : 1 + self.planes], keys)

    @abstractmethod
    def answers(self, keys: Sequence[NDArray[Any]]) -> NDArray[Any]:
        """Look up the next states of many cells at once, given their neighbourhoods' packed states.

        `keys` has an array for each byte of packed states, with an item for each cell.
        """


@dataclass(frozen=True, eq=False)
class ScanLookup(Lookup):
    """A way to find a cell's next state by testing a rule table's transitions 64 at a time.

    The first transition that matches wins. Each cell of the neighbourhood is looked up by itself,
    so each entry of `Lookup.keys` lists just one cell. This is the slow last resort, for a table
    that is too complex to become a decision diagram.
    """

    accepted: NDArray[np.uint64]
    """Bit sets of a rule table's transitions that accept each state in each neighbourhood cell.

    The array is `[word, cell, state]`. Bit i of word w is the rule's transition 64w + i.
    """
    outputs: NDArray[np.uint8]
    """The new state that each transition of the rule's table gives a cell."""

    def answers(self, keys: Sequence[NDArray[Any]]) -> NDArray[Any]:
        answers = np.zeros(len(keys[0]), np.uint8)
        open_cells = np.arange(len(answers))
        for word, accepted in enumerate(self.accepted):
            by_key = (masks[key[open_cells]] for masks, key in zip(accepted, keys, strict=True))
            matches = reduce(np.bitwise_and, by_key)
            found = matches[matches != 0]
            firsts = np.bitwise_count(~found & (found - np.uint64(1)))
            answers[open_cells[matches != 0]] = self.outputs[64 * word :][firsts]
            if not len(open_cells := open_cells[matches == 0]):
                break
        return answers


@dataclass(frozen=True, eq=False)
class ChainLookup(Lookup):
    """A way to find a cell's next state through a chain of arrays, each indexing the next.

    The arrays are made from the layers of the rule's decision diagram.
    """

    tables: tuple[NDArray[Any], ...]
    """The arrays that are consulted in turn to look up a cell's next state.

    The neighbourhood's states are packed into several bytes, or *keys*. The first array is indexed
    by the first two keys, and each later array by the previous result and the next key, as
    `(previous << width) | key` for a key of `width` bits. The last array gives the new state.
    """

    @classmethod
    def of(
        cls, inputs: Sequence[Offset], layers: Sequence[NDArray[np.int32]], planes: int
    ) -> "ChainLookup":
        """Turn a rule's decision diagram into a series of arrays that look up a cell's next state.

        The diagram has a layer for each cell of the neighbourhood, at least two, and `inputs` gives
        those cells' (dx, dy). Each array is indexed by the previous array's result and a byte of
        cell states. A byte packs as many states as fit, or fewer if the arrays would be too large.
        """
        for per_key in range(min(8 // planes, len(layers) - 1), 0, -1):
            parts = [slice(first, first + per_key) for first in range(0, len(layers), per_key)]
            groups = [layers[part] for part in parts]
            if sum(len(group[0]) << (planes * len(group)) for group in groups) <= _MAX_ENTRIES:
                break
        tables = (_table(group, planes) for group in [[*groups[0], *groups[1]], *groups[2:]])
        return cls(planes, tuple(tuple(inputs[part]) for part in parts), tuple(tables))

    def answers(self, keys: Sequence[NDArray[Any]]) -> NDArray[Any]:
        answers = keys[0]
        for key, width, table in zip(keys[1:], self.widths[1:], self.tables, strict=True):
            answers = table.take((answers.astype(np.uint32) << width) | key)
        return answers


def _table(layers: Sequence[NDArray[np.int32]], planes: int) -> NDArray[Any]:
    """Flatten consecutive layers of a rule's decision diagram into one lookup array.

    Each layer maps a node and one cell's state to the next node. The array's index is a starting
    node followed by the bits of a state for each layer. Its entry is the node reached at the end
    or, after the diagram's last layer, the cell's new state.
    """
    answers: NDArray[Any] = np.arange(len(layers[0]))
    for layer in layers:
        answers = np.pad(layer, ((0, 0), (0, (1 << planes) - layer.shape[1])))[answers].ravel()
    return answers.astype(np.min_scalar_type(answers.max()))
