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
    """A point in a world's or model's history: a generation, and the last edit applied by then."""

    generation: int
    change: Change | None = None
    """The last edit that the world had received by `generation`. For a model it is always None."""


@dataclass(frozen=True, eq=False)
class Snapshot(Generic[State]):
    moment: Moment
    state: State
    nbytes: int

    @property
    def generation(self) -> int:
        return self.moment.generation


class Importance(IntEnum):
    """A snapshot's priority. When memory is short, those of lowest priority are dropped first."""

    ABANDONED = 0
    """The lowest priority, given to a snapshot that holds edits since undone or replaced.

    When memory is short, such snapshots are dropped first.
    """
    ORDINARY = 1
    IRREPLACEABLE = 2
    """The highest priority, given to a snapshot that holds an edit that cannot be replayed.

    A change that the user's code makes to a model's state between steps is such an edit. When
    memory is short, such snapshots are dropped last.
    """


class SnapshotStore(Generic[State]):
    """The snapshots of a world's or model's past generations.

    The first is always kept, and the rest are thinned to fit memory.
    """

    def __init__(self, take_first: Callable[[], Snapshot[State]], usual_bytes: int, most: int):
        """Start a store that holds at most `most` snapshots, in about `usual_bytes` of memory."""
        started = time.perf_counter()
        self.first = take_first()
        self.seconds = time.perf_counter() - started
        """The seconds that it took to make the world's or model's latest snapshot.

        That includes the time spent deleting other snapshots to free memory.
        """
        self.nbytes = self.first.nbytes
        self._later: dict[Moment, Snapshot[State]] = {}
        self._usual_bytes, self._most = usual_bytes, most

    def has(self, moment: Moment) -> bool:
        return moment in self._later or moment == self.first.moment

    def latest(self, is_usable: Callable[[Moment], bool]) -> Snapshot[State]:
        """Return the latest snapshot for which `is_usable(snapshot.moment)` is true."""

        def order(snapshot: Snapshot[State]) -> tuple[int, int]:
            generation, change = snapshot.moment
            return generation, change.depth if change else 0

        snapshots = (*self._later.values(), self.first)
        return max((one for one in snapshots if is_usable(one.moment)), key=order)

    def add(self, snapshot: Snapshot[State]) -> None:
        """Keep a snapshot, replacing any snapshot with the same generation and last edit.

        Call `thin` afterwards, to stay within the memory limit.
        """
        self.drop(snapshot.moment)
        self._later[snapshot.moment] = snapshot
        self.nbytes += snapshot.nbytes

    def drop(self, moment: Moment) -> None:
        """Drop any snapshot taken at `moment`: a generation, and the world's last edit by then.

        The very first snapshot is never dropped.
        """
        if snapshot := self._later.pop(moment, None):
            self.nbytes -= snapshot.nbytes

    def drop_after(self, generation: int) -> None:
        """Drop every snapshot later than `generation`, but never the very first snapshot."""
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
        """Drop snapshots until the rest, plus `reserved` new ones, fit the size and count limits.

        `present` is the current generation, and `furthest` the latest that has been reached.
        `snapshot_bytes` is the size of a recent snapshot. If snapshots are large, their total may
        exceed the usual size limit, but never `most_bytes`.
        """
        wanted_bytes = max(self._usual_bytes, _LEAST_KEPT * snapshot_bytes)
        room = min(most_bytes, wanted_bytes) - reserved * snapshot_bytes
        while self._later and (self.nbytes > room or 1 + len(self._later) + reserved > self._most):
            self.drop(self._least_useful(present, furthest, importance))

    def _least_useful(
        self, present: int, furthest: int, importance: Callable[[Moment], Importance]
    ) -> Moment:
        """Choose the snapshot to drop next, from among those with the lowest `importance`.

        Choose the one whose loss leaves the smallest gap in generations between snapshots, relative
        to its distance from the generation `present`.
        """
        moments = sorted(self._later, key=lambda moment: moment.generation)
        generations = [self.first.generation, *(one.generation for one in moments), furthest]

        def usefulness(index: int) -> tuple[Importance, float]:
            before, own, after = generations[index : index + 3]
            # Logarithms, since generations can be too large to divide as floats.
            gap_for_distance = math.log(1 + abs(after - before)) - math.log(1 + abs(present - own))
            return importance(moments[index]), gap_for_distance

        return moments[min(range(len(moments)), key=usefulness)]
