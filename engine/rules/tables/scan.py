"""A table that is too tangled for a diagram, whose transitions are then tried 64 at a time."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lifescope.engine.rules.lookup import Offset, Scan
from lifescope.engine.rules.tables import symmetries
from lifescope.engine.rules.tables.diagram import RINGS, C
from lifescope.engine.rules.tables.transitions import Transitions


@dataclass(frozen=True, eq=False)
class Listing:
    """It stands in for a `Diagram`."""

    inputs: tuple[Offset, ...]
    states: int
    scan: Scan

    @classmethod
    def of(cls, table: Transitions) -> "Listing":
        sets, outputs = symmetries.written_out(table)
        states = table.members.shape[1]
        planes = (states - 1).bit_length()
        words = len(sets) // 64 + 1
        accepted = np.zeros((words, sets.shape[1], 1 << planes), np.uint64)
        for state, cell in np.ndindex(states, sets.shape[1]):
            flags = np.pad(table.members[:, state].take(sets[:, cell]), (0, 64 * words - len(sets)))
            accepted[:, cell, state] = np.packbits(flags, bitorder="little").view(np.uint64)
        # The last bit takes anything, so that a scan ends whatever it is given.
        accepted[-1] |= np.uint64(1 << 63)
        outputs = np.pad(outputs, (0, 64 * words - len(sets))).astype(np.uint8)
        inputs = C, *RINGS[table.neighbourhood]
        return cls(inputs, states, Scan(planes, tuple((one,) for one in inputs), accepted, outputs))

    def outcome(self, neighbourhood: dict[Offset, Any]) -> Any:
        """As `Diagram.outcome`."""
        keys = np.broadcast_arrays(*(neighbourhood[offset] for offset in self.inputs))
        return self.scan.answers([key.ravel() for key in keys]).reshape(keys[0].shape)
