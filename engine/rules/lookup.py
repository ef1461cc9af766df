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
    """The outputs of a lookup rule's circuit, grouped by what they mean."""

    may_change: Value
    """A bit that is set for the cells that need looking up. The rest keep their states."""
    own: list[Value]
    """The bits of the cell's present state."""
    keys: list[list[Value]]
    """The bits of each byte that indexes the lookup tables, from the lowest."""


@dataclass(frozen=True, eq=False)
class Lookup(ABC):
    """The base class of the two ways to look up a cell's next state from its neighbours' states.

    Those states are packed into bytes, called *keys*.
    """

    planes: int
    keys: tuple[tuple[Offset, ...], ...]
    """The cells whose states make up each key. A key's first cell takes its highest bits."""

    @property
    def widths(self) -> list[int]:
        """The number of bits used in each of the bytes that index the lookup tables."""
        return [self.planes * len(key) for key in self.keys]

    def split_inputs(self, outputs: list[Value]) -> LookupInputs[Value]:
        """Group the outputs of the rule's circuit into the inputs of the lookup."""
        rest = iter(outputs[1 + self.planes :])
        keys = [[next(rest) for _ in range(width)] for width in self.widths]
        return LookupInputs(outputs[0], outputs[1 : 1 + self.planes], keys)

    @abstractmethod
    def answers(self, keys: Sequence[NDArray[Any]]) -> NDArray[Any]:
        """Return the next state of each of a list of cells, given an array for each key."""


@dataclass(frozen=True, eq=False)
class ScanLookup(Lookup):
    """A lookup that tests a table's transitions 64 at a time, and takes the first that matches.

    Each key is one cell's state. This is the slow last resort, for a table that is too complex to
    become a decision diagram.
    """

    accepted: NDArray[np.uint64]
    """The transitions that accept each state of each cell, as `[word, key, state]`.

    Bit i of word w stands for transition 64w + i.
    """
    outputs: NDArray[np.uint8]
    """The new state that each transition gives."""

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
    """A lookup through a chain of arrays, made from the layers of a decision diagram."""

    tables: tuple[NDArray[Any], ...]
    """The arrays, each indexed by `(answer so far << width) | key`.

    The first key serves as the first answer.
    """

    @classmethod
    def of(
        cls, inputs: Sequence[Offset], layers: Sequence[NDArray[np.int32]], planes: int
    ) -> "ChainLookup":
        """Make the lookup from a `Diagram`'s inputs and layers, of which there must be two or more.

        A key gets as many cells as fit in a byte, or fewer if the arrays would be too large.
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
    """Flatten consecutive layers of a diagram into one array.

    The array is indexed by a node of the first layer followed by the bits of each layer's state,
    and gives the node or the new state that those lead to.
    """
    answers: NDArray[Any] = np.arange(len(layers[0]))
    for layer in layers:
        answers = np.pad(layer, ((0, 0), (0, (1 << planes) - layer.shape[1])))[answers].ravel()
    return answers.astype(np.min_scalar_type(answers.max()))
