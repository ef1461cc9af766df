"""Lookup tables that give each cell's next state, for a rule that would need too many gates.

The states of a neighbourhood are packed into *keys* of one byte, with as many whole states in a key
as fit. The first table is indexed by two keys, and each further table by the last table's answer
and one more key. With 9 states, each of four bits, and von Neumann's neighbourhood:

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
    """The bits that a rule's logic circuit gathers so that a cell's next state can be looked up."""

    may_change: Value
    """A bit that is set for each cell whose next state must be read from the rule's tables.

    The other cells stay the same.
    """
    own: list[Value]
    """The bits of the cell's present state."""
    keys: list[list[Value]]
    """The neighbourhood's states packed into bytes that index the lookup tables, as lists of bits.

    Each list starts with its byte's lowest bit.
    """


@dataclass(frozen=True, eq=False)
class Lookup(ABC):
    """The base class of tables that give a cell's next state from the states of its neighbourhood.

    The tables are indexed by *keys*: bytes that each hold the states of one or more cells.
    """

    planes: int
    keys: tuple[tuple[Offset, ...], ...]
    """For each byte that indexes a rule's lookup tables, the cells whose states it packs.

    Each cell is given as (dx, dy). A byte's first cell takes its highest bits.
    """

    @property
    def widths(self) -> list[int]:
        """The number of bits used in each byte of packed states that indexes the lookup tables."""
        return [self.planes * len(key) for key in self.keys]

    def split_inputs(self, outputs: list[Value]) -> LookupInputs[Value]:
        """Divide the list of outputs of a rule's `Circuit` into the fields of `LookupInputs`."""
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

    The first that matches wins. Each entry of `Lookup.keys` lists just one cell. This is the slow
    last resort, for a table that is too complex to become a decision diagram.
    """

    accepted: NDArray[np.uint64]
    """Bit sets of the transitions that accept each state in each cell of the neighbourhood.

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
    """The lookup arrays, in order. Each gives part of the next one's index, and the last a state.

    An array is indexed by `(previous result << width) | key`, where `key` is the next `width` bits
    of packed neighbour states. The first key serves as the first array's previous result.
    """

    @classmethod
    def of(
        cls, inputs: Sequence[Offset], layers: Sequence[NDArray[np.int32]], planes: int
    ) -> "ChainLookup":
        """Make a chain of lookup arrays from a decision diagram's inputs and layers.

        There must be at least two layers. Each byte of an array's index packs as many cells' states
        as fit, or fewer if the arrays would be too large.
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

    The index is a node of the first layer, followed by the bits of the state that each layer reads.
    The entry is the node, or the cell's new state, that those lead to.
    """
    answers: NDArray[Any] = np.arange(len(layers[0]))
    for layer in layers:
        answers = np.pad(layer, ((0, 0), (0, (1 << planes) - layer.shape[1])))[answers].ravel()
    return answers.astype(np.min_scalar_type(answers.max()))
