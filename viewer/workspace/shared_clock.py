"""One clock for several worlds, each on its own worker.

Time moves in rounds. Every worker is sent a generation to reach, and the next round starts only
when all have answered, so the slowest world sets the pace and no frame shows one ahead of another.

    world A   ├─ 64 ──┤      ├─ 128 ────┤
    world B   ├─ 64 ─────┤   ├─ 128 ───────────┤
    window               ▲ draws both          ▲ draws both

Worlds that start at different generations stay that far apart, until a jump to one generation.
"""

import time
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from lifescope.engine.algorithms.auto import Request
from lifescope.engine.algorithms.universe import Stop
from lifescope.viewer.document.content import Content
from lifescope.viewer.document.document import Document
from lifescope.viewer.document.player import TimelineMove

_ROUND_SECONDS = 0.06  # The longest that is aimed at, and so the delay of a pause.
_ROUNDS_TO_FINISH = 8
_MOST_STOPS = 10_000

Positions = dict[Document, int]


class SharedClock:
    def __init__(self, documents: Sequence[Document], active: Callable[[], Document]) -> None:
        self.batch = 1
        """A power of two, which suits HashLife."""
        self._documents, self._active = documents, active
        self._sent: Positions = {}
        """Where the last round leaves the worlds. Empty while that is not known."""
        self._goals: Positions = {}
        self._stops: deque[Positions] = deque(maxlen=_MOST_STOPS)
        """Where the worlds stood before each move, for undo and redo to bring them all back to."""
        self._unanswered = self._epoch = 0
        self._begins = True
        self._unit = 1
        self._round_was_full = False
        self._round_seconds = 0.0
        self.resynchronise()

    @property
    def generation(self) -> int:
        return self._active().latest.generation

    @property
    def is_running(self) -> bool:
        return self._goals != self._sent

    @property
    def is_in_a_round(self) -> bool:
        return self._unanswered > 0

    def resynchronise(self) -> None:
        """After something else has moved them."""
        self._once_settled(
            lambda: self._go({one: one.latest.generation for one in self._documents})
        )

    def stop_rounds(self) -> None:
        """A round that is under way is finished, and is the last."""
        self._sent, self._goals = {}, {}
        self._epoch += 1

    def begin(self) -> None:
        self._begins = True
        if self._sent:
            self._stops.append(self._sent)

    def run(self, generations: int, most_owed: int, unit: int) -> None:
        room = max(0, most_owed - self._owed)
        self._goals, self._unit = _moved(self._goals, min(generations, room - room % unit)), unit
        self._next_round()

    def wind_down(self) -> None:
        rest = self._owed % self._unit
        self._goals = _moved(self._sent, rest if rest <= _ROUNDS_TO_FINISH * self.batch else 0)

    @property
    def _owed(self) -> int:
        return max((goal - self._sent[one] for one, goal in self._goals.items()), default=0)

    def step(self, generations: int) -> None:
        self.begin()
        self._goals = _moved(self._goals, generations)
        if generations == 1:
            self._send(self._goals)
        else:
            self._next_round()

    def halt(self, steps_too: bool = False) -> None:
        self._goals, self._unit = self._sent, 1

    def abort(self) -> None:
        self.halt()
        for document in self._documents:
            document.worker.abort()

    def go_by(self, generations: int) -> None:
        self.begin()
        self._go_by(generations)

    def go_to(self, generation: int) -> None:
        self.begin()
        self._go(dict.fromkeys(self._sent, generation))

    def scrub(self, generation: int, begins: bool) -> None:
        self._begins |= begins
        self._go_by(generation - self._sent.get(self._active(), 0))

    def reset(self) -> None:
        """To the latest edit in any world. One that has not got that far goes to its own."""

        def go() -> None:
            latest = max(one.latest.past.reset_to for one in self._documents)
            self._go(
                {
                    one: latest if latest <= one.latest.generation else one.latest.past.reset_to
                    for one in self._documents
                }
            )

        self.begin()
        self._once_settled(go)

    def travel(self, move: TimelineMove) -> None:
        active, before = self._active(), self._sent
        stop = active.worker.stop_check()
        active.worker.submit(lambda content: move(content, stop))
        if before:
            self.begin()
            self._once_settled(lambda: self._follow(active, before))
        else:
            self.resynchronise()

    def _follow(self, leader: Document, before: Positions) -> None:
        """To where the others last were when it was where it is now, or else by as much."""
        now = leader.latest.generation
        known = (stop for stop in reversed(self._stops) if stop[leader] == now)
        self._go(next(known, _moved(before, now - before[leader])))

    def _once_settled(self, then: Callable[[], None]) -> None:
        """Calls it when every report is up to date. Until then the clock stands."""
        self.stop_rounds()
        epoch, waiting = self._epoch, set(self._documents)

        def settled(document: Document, _: object) -> None:
            waiting.remove(document)
            if not waiting and epoch == self._epoch:
                then()

        for document in self._documents:
            document.worker.submit_holding_input(lambda _: None, partial(settled, document))

    def _go_by(self, generations: int) -> None:
        """No further back than all can go."""
        limits = (one.latest.past.first - generation for one, generation in self._sent.items())
        self._go(_moved(self._sent, max([generations, *limits])))

    def _go(self, goals: Positions) -> None:
        """At once as far as every past reaches, and on from there in rounds."""
        self._goals = _within_the_past(goals)
        beyond = (goal - one.latest.past.furthest for one, goal in self._goals.items())
        self._send(_within_the_past(_moved(self._goals, -max([0, *beyond]))), seeks=True)

    def _next_round(self) -> None:
        if self.is_running and not self.is_in_a_round:
            # A round ends with a unit, if it can get that far.
            beyond = (self.batch - self._owed) % self._unit
            targets = _moved(self._sent, self.batch - (beyond if beyond < self.batch else 0))
            is_full = any(self._goals[one] >= target for one, target in targets.items())
            self._send({one: min(target, self._goals[one]) for one, target in targets.items()})
            self._round_was_full = is_full

    def _send(self, targets: Positions, seeks: bool = False) -> None:
        self._sent = targets
        self._round_was_full = False
        for document, target in targets.items():
            stop = document.worker.stop_check()
            job = partial(_reach, target, self._begins, seeks, stop)
            document.worker.submit(job, self._answered, partial(self._failed, document))
            self._unanswered += 1
        self._begins &= not targets

    def _failed(self, document: Document, error: Exception) -> None:
        document.fail(error)
        self._answered(0)

    def _answered(self, seconds: float) -> None:
        self._unanswered -= 1
        self._round_seconds = max(self._round_seconds, seconds)
        if self.is_in_a_round or not self._sent:
            return
        for document in self._documents:
            document.take_report()
        self._adjust_batch()
        lag = max(target - one.latest.generation for one, target in self._sent.items())
        if lag > 0:
            # One failed or was stopped, so the others go back to join it.
            self._go(_moved(self._sent, -lag))
        else:
            self._next_round()

    def _adjust_batch(self) -> None:
        seconds, self._round_seconds = self._round_seconds, 0.0
        if seconds > _ROUND_SECONDS:
            self.batch = max(1, self.batch // 2)
        elif self._round_was_full and seconds < _ROUND_SECONDS / 2:
            self.batch *= 4 if seconds < _ROUND_SECONDS / 8 else 2


def _moved(generations: Positions, by: int) -> Positions:
    return {document: generation + by for document, generation in generations.items()}


def _within_the_past(generations: Positions) -> Positions:
    return {one: max(generation, one.latest.past.first) for one, generation in generations.items()}


def _reach(generation: int, begins: bool, seeks: bool, stop: Stop, content: Content[Any]) -> float:
    """Gives the seconds that stepping took."""
    if begins:
        content.timeline.begin()
    if seeks:
        content.timeline.seek(generation, stop)
    started = time.perf_counter()
    # If a simulation cannot repeat its past as far as was asked, the others then join it.
    if generation > (content.timeline.past().furthest if seeks else content.generation):
        content.timeline.advance(Request(generation, stop, blocking=False))
    return time.perf_counter() - started
