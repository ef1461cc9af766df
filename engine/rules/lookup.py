"""A rule that is too large for gates, as tables to look each cell up in.

The states of a neighbourhood are packed into *keys* of a byte each, as many whole states to a key
as fit. The first table takes two keys, and each further table takes the last answer and one more
key. With 9 states, each of four bits, and von Neumann's neighbourhood:

    keys     C N   E S                W
             └──┬──┘                  │
    tables    first ──► a node ──► second ──► the new state

The circuit of such a rule only gathers the bits of the keys. `kernels/lookup.py` does the rest.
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
"""A neighbour's dx and dy. y grows southwards."""

_MAX_ENTRIES = 1 << 22


class LookupInputs(NamedTuple, Generic[Value]):
    """What such a circuit gives, sorted out."""

    may_change: Value
    own: list[Value]
    keys: list[list[Value]]


@dataclass(frozen=True, eq=False)
class Lookup(ABC):
    planes: int
    keys: tuple[tuple[Offset, ...], ...]
    """The cells in each key, of which the first takes the highest bits."""

    @property
    def widths(self) -> list[int]:
        """The bits in each key."""
        return [self.planes * len(key) for key in self.keys]

    def split_inputs(self, outputs: list[Value]) -> LookupInputs[Value]:
        rest = iter(outputs[1 + self.planes :])
        keys = [[next(rest) for _ in range(width)] for width in self.widths]
        return LookupInputs(outputs[0], outputs[1 : 1 + self.planes], keys)

    @abstractmethod
    def answers(self, keys: Sequence[NDArray[Any]]) -> NDArray[Any]:
        """The new states, given each key of a list of cells."""


@dataclass(frozen=True, eq=False)
class ScanLookup(Lookup):
    """The last resort: each key is one state, and the first transition to accept them all wins."""

    accepted: NDArray[np.uint64]
    """`[word, key, state]`, with a bit for each transition."""
    outputs: NDArray[np.uint8]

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
    tables: tuple[NDArray[Any], ...]
    """Each is indexed by `(answer so far << width) | key`. The first key is the first answer."""

    @classmethod
    def of(
        cls, inputs: Sequence[Offset], layers: Sequence[NDArray[np.int32]], planes: int
    ) -> "ChainLookup":
        """From a diagram, which has at least two layers."""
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
    """Where each node of the first layer leads, for every value of all these layers' bits."""
    answers: NDArray[Any] = np.arange(len(layers[0]))
    for layer in layers:
        answers = np.pad(layer, ((0, 0), (0, (1 << planes) - layer.shape[1])))[answers].ravel()
    return answers.astype(np.min_scalar_type(answers.max()))
