"""Copies of a world or a model at some of its generations, which make going back quick.

When the snapshots outgrow their memory they are thinned, so that the spaces between them grow with
the distance from the present. A short step back then replays little, and a long one replays more.

    generation   0 ─────────────── 32 ────── 48 ── 56 ─ 60 61 62
                 first                                        present
"""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import Generic, NamedTuple, TypeVar

from lifescope.viewer.document.edit_log import Change

State = TypeVar("State")

_LEAST_KEPT = 8  # A large state may go over a store's `usual_bytes` to keep this many snapshots.


class Moment(NamedTuple):
    """A point in a timeline: a generation, and the last edit that had been applied by then."""

    generation: int
    change: Change | None = None
    """The last edit applied to the world by this point. It is None in a model's timeline."""


@dataclass(frozen=True, eq=False)
class Snapshot(Generic[State]):
    moment: Moment
    state: State
    nbytes: int

    @property
    def generation(self) -> int:
        return self.moment.generation


class Importance(IntEnum):
    """How much a snapshot matters. All those of a lower rank are dropped before any of a higher."""

    ABANDONED = 0
    """The rank of a snapshot that holds edits which the user has since undone or replaced."""
    ORDINARY = 1
    IRREPLACEABLE = 2
    """The rank of a snapshot with an edit that cannot be replayed, such as paint on a model."""


class SnapshotStore(Generic[State]):
    """A timeline's snapshots. The first is always kept, and the rest are thinned to fit memory."""

    def __init__(self, take_first: Callable[[], Snapshot[State]], usual_bytes: int, most: int):
        """Start a store that holds at most `most` snapshots, in about `usual_bytes` of memory."""
        started = time.perf_counter()
        self.first = take_first()
        self.seconds = time.perf_counter() - started
        """The seconds that the last snapshot took to make, including dropping others for room."""
        self.nbytes = self.first.nbytes
        self._later: dict[Moment, Snapshot[State]] = {}
        self._usual_bytes, self._most = usual_bytes, most

    def has(self, moment: Moment) -> bool:
        return moment in self._later or moment == self.first.moment

    def latest(self, is_usable: Callable[[Moment], bool]) -> Snapshot[State]:
        """Return the latest snapshot whose `Moment` passes `is_usable`.

        If the starting point was snapshotted again, as after painting on it, the newer copy wins.
        """

        def order(snapshot: Snapshot[State]) -> tuple[int, int]:
            generation, change = snapshot.moment
            return generation, change.depth if change else 0

        snapshots = (*self._later.values(), self.first)
        return max((one for one in snapshots if is_usable(one.moment)), key=order)

    def add(self, snapshot: Snapshot[State]) -> None:
        """Keep a snapshot, in place of any of the same moment. Call `thin` afterwards."""
        self.drop(snapshot.moment)
        self._later[snapshot.moment] = snapshot
        self.nbytes += snapshot.nbytes

    def drop(self, moment: Moment) -> None:
        """Drop any snapshot that was taken at `moment`. The store's first snapshot always stays."""
        if snapshot := self._later.pop(moment, None):
            self.nbytes -= snapshot.nbytes

    def drop_after(self, generation: int) -> None:
        """Drop every snapshot later than `generation`. The store's first snapshot always stays."""
        for moment in [one for one in self._later if one.generation > generation]:
            self.drop(moment)

    def thin(
        self,
        present: int,
        furthest: int,
        importance: Callable[[Moment], Importance],
        most_bytes: int,
        snapshot_bytes: int,
        reserved: int = 0,
    ) -> None:
        """Drop snapshots until the store is within its limits, with room for `reserved` more.

        `present` is the current generation, and `furthest` the latest that has been reached.
        `snapshot_bytes` is the size of a recent snapshot. If that is large, the store may exceed
        its usual size, but never `most_bytes`.
        """
        wanted_bytes = max(self._usual_bytes, _LEAST_KEPT * snapshot_bytes)
        room = min(most_bytes, wanted_bytes) - reserved * snapshot_bytes
        while self._later and (self.nbytes > room or 1 + len(self._later) + reserved > self._most):
            self.drop(self._least_useful(present, furthest, importance))

    def _least_useful(
        self, present: int, furthest: int, importance: Callable[[Moment], Importance]
    ) -> Moment:
        """Choose the snapshot to drop next, from among the least important ones.

        It is the one that leaves the smallest gap, relative to its distance from the present.
        """
        moments = sorted(self._later, key=lambda moment: moment.generation)
        generations = [self.first.generation, *(one.generation for one in moments), furthest]

        def usefulness(index: int) -> tuple[Importance, float]:
            if moments[index] == self.first.moment:
                # This one holds paint on a model's first state, to which Reset goes back.
                return importance(moments[index]), math.inf
            before, own, after = generations[index : index + 3]
            # Logarithms, since generations can be too large to divide as floats.
            gap_for_distance = math.log(1 + abs(after - before)) - math.log(1 + abs(present - own))
            return importance(moments[index]), gap_for_distance

        return moments[min(range(len(moments)), key=usefulness)]
