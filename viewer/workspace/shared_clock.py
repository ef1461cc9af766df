"""One clock for several worlds that are shown side by side, each on its own worker.

Time moves in *rounds*. Every worker is sent a generation to reach, and the next round starts only
when all have got there. So the slowest world sets the pace, and no frame shows one world
ahead of another.

    world A   ├─ 64 ──┤      ├─ 128 ────┤
    world B   ├─ 64 ─────┤   ├─ 128 ───────────┤
    window               ▲ draws both          ▲ draws both

Worlds that start at different generations stay that far apart, until the user jumps
to one generation.
"""

import time
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial

from lifescope.engine.algorithms.auto import Request
from lifescope.engine.algorithms.universe import Stop
from lifescope.viewer.document.content import Content
from lifescope.viewer.document.document import Document
from lifescope.viewer.document.player import TimelineMove
from lifescope.viewer.document.timeline import Jump

_ROUND_SECONDS = 0.06
"""The longest, in seconds, that worlds in lockstep should run before waiting for each other.

It is also the longest that they should take to stop when the user presses pause.
"""
_ROUNDS_TO_FINISH = 8
"""The most batches of generations that worlds in lockstep may run after the user presses pause.

The worlds advance by a step size that the user has chosen, such as 1,000 generations, and they try
to finish the current step before they pause. If that would take more batches than this, they stop
at once. A batch is `SharedClock.batch` generations.
"""
_MAX_UNDO_POINTS = 10_000

Positions = dict[Document, int]
"""A generation number for each of the tabs that are shown side by side."""


class SharedClock:
    """A `Clock` that runs worlds in lockstep while the window shows them next to each other.

    The worlds share one set of playback controls (a `Player`). `Clock` documents the methods that
    those controls call. All methods run on the window's thread.
    """

    def __init__(self, documents: Sequence[Document], active: Callable[[], Document]) -> None:
        self.batch = 1
        """The number of generations that worlds in lockstep run before waiting for each other.

        It is a power of two, to suit HashLife.
        """
        self._documents, self._active = documents, active
        self._targets: Positions = {}
        """For each world that runs in lockstep, the generation that it was last told to reach.

        `stop_rounds` empties the dict when it stops the worlds. It is filled again once their
        threads are idle and have reported which generations they stopped at.
        """
        self._goals: Positions = {}
        """The generation at which each of the worlds that run in lockstep is finally to stop.

        Getting there may take many batches of generations.
        """
        self._undo_points: deque[Positions] = deque(maxlen=_MAX_UNDO_POINTS)
        """The history of generation numbers to which undo and redo return worlds in lockstep.

        One `{tab: generation}` dict is added before each command to run, step or seek.
        """
        self._last_reset: object = None
        """The generation and latest edit at which the last Reset left each world in lockstep.

        The Reset command normally rewinds to the latest edit. If these values are unchanged at the
        next Reset, that one rewinds to before the edit.
        """
        self._pending = 0
        """The number of unfinished stepping jobs on the threads of the worlds in lockstep."""
        self._epoch = 0
        """A count of the times that the worlds that run in lockstep have been told to stop.

        A callback that is waiting for the worlds' threads to become idle is dropped if the count
        changes in the meantime.
        """
        self._starts_undo_step = True
        self._unit = 1
        """The step size: running worlds are drawn or paused only every this many generations."""
        self._round_was_full = False
        """Whether the latest stepping jobs of worlds in lockstep ran the most generations allowed.

        That limit is `batch`. Only the time taken by such jobs shows whether it may grow.
        """
        self._round_seconds = 0.0
        self.resynchronise()

    @property
    def generation(self) -> int:
        return self._active().latest.generation

    @property
    def is_running(self) -> bool:
        return self._goals != self._targets

    @property
    def replay(self) -> Jump | None:
        """The progress of whichever world in lockstep lags most in replaying its history.

        A seek, Reset, undo or redo may wait for such a replay. The value is None if there is none.
        """
        replays = (one.content.timeline.progress for one in self._documents)
        return min(filter(None, replays), key=lambda replay: replay.fraction, default=None)

    @property
    def is_in_a_round(self) -> bool:
        return self._pending > 0

    def resynchronise(self) -> None:
        """Reread the generation number of each world in lockstep, in case other code changed it."""
        self._when_idle(lambda: self._go({one: one.latest.generation for one in self._documents}))

    def stop_rounds(self) -> None:
        """Stop sending stepping jobs to the worlds in lockstep. Jobs already sent still finish."""
        self._targets, self._goals = {}, {}
        self._epoch += 1

    def begin_undo_step(self) -> None:
        self._starts_undo_step = True
        if self._targets:
            self._undo_points.append(self._targets)

    def run(self, generations: int, most_owed: int, unit: int) -> None:
        room = max(0, most_owed - self._owed)
        self._goals, self._unit = _moved(self._goals, min(generations, room - room % unit)), unit
        self._next_round()

    def wind_down(self) -> None:
        rest = self._owed % self._unit
        self._goals = _moved(self._targets, rest if rest <= _ROUNDS_TO_FINISH * self.batch else 0)

    @property
    def _owed(self) -> int:
        """How many generations the worlds in lockstep must still run after their current jobs."""
        return max((goal - self._targets[one] for one, goal in self._goals.items()), default=0)

    def step(self, generations: int) -> None:
        self.begin_undo_step()
        self._goals = _moved(self._goals, generations)
        if generations == 1:
            self._send(self._goals)
        else:
            self._next_round()

    def halt(self, steps_too: bool = False) -> None:
        self._goals, self._unit = self._targets, 1

    def abort(self) -> None:
        self.halt()
        for document in self._documents:
            document.worker.abort()

    def go_by(self, generations: int) -> None:
        self.begin_undo_step()
        self._go_by(generations)

    def go_to(self, generation: int) -> None:
        self.begin_undo_step()
        self._go(dict.fromkeys(self._targets, generation))

    def scrub(self, generation: int, begins: bool) -> None:
        self._starts_undo_step |= begins
        self._go_by(generation - self._targets.get(self._active(), 0))

    def reset(self) -> None:
        """Rewind the worlds that run in lockstep to the latest generation at which any was edited.

        A world that has not reached that generation rewinds to its own latest edit. A model that
        goes to generation 0 restarts its simulation. A second call straight afterwards goes back
        past the latest edit.
        """

        def go() -> None:
            pasts = {one: one.latest.past for one in self._documents}
            designs = [past.design for past in pasts.values()]
            is_repeated = self._last_reset == (
                {one: one.latest.generation for one in pasts},
                designs,
            )
            own = {
                one: past.reset_again_to if is_repeated else past.reset_to
                for one, past in pasts.items()
            }
            latest = max(own.values())
            goals = {one: latest if latest <= one.latest.generation else own[one] for one in own}
            self._last_reset = goals, designs
            models = [one for one, goal in goals.items() if one.parameters and not goal]
            for model in models:
                stop = model.worker.stop_check()
                model.worker.submit(partial(_reset, stop))
            if models:
                self._when_idle(lambda: self._go(goals))
            else:
                self._go(goals)

        self.begin_undo_step()
        self._when_idle(go)

    def travel(self, move: TimelineMove) -> None:
        active, before = self._active(), self._targets
        stop = active.worker.stop_check()
        active.worker.submit(lambda content: move(content, stop))
        if before:
            self.begin_undo_step()
            self._when_idle(lambda: self._follow(active, before))
        else:
            self.resynchronise()

    def _follow(self, leader: Document, before: Positions) -> None:
        """Bring the other worlds back into lockstep with `leader`, after an undo or redo in it.

        `before` holds every world's generation before the undo or redo. The other worlds return to
        the generations that they had when `leader` was last at its new generation. If those are not
        recorded, they move by as many generations as `leader` did.
        """
        now = leader.latest.generation
        known = (point for point in reversed(self._undo_points) if point[leader] == now)
        self._go(next(known, _moved(before, now - before[leader])))

    def _when_idle(self, then: Callable[[], None]) -> None:
        """Stop all the worlds in lockstep, and call `then` once each one's thread is idle.

        The window's summary of each world (its `Report`) is then up to date.
        """
        self.stop_rounds()
        epoch, waiting = self._epoch, set(self._documents)

        def on_idle(document: Document, _: object) -> None:
            waiting.remove(document)
            if not waiting and epoch == self._epoch:
                then()

        for document in self._documents:
            document.worker.submit_holding_input(lambda _: None, partial(on_idle, document))

    def _go_by(self, generations: int) -> None:
        """Move all worlds in lockstep by `generations`, but none back past its first generation.

        If one world cannot go back so far, they all go back only as far as it can.
        """
        limits = (one.latest.past.first - generation for one, generation in self._targets.items())
        self._go(_moved(self._targets, max([generations, *limits])))

    def _go(self, goals: Positions) -> None:
        """Take each of the worlds that run in lockstep to its generation in `goals`.

        The worlds first jump together through the generations that all of them have recorded. Any
        remaining generations are then computed by stepping.
        """
        self._goals = _clamped_to_first(goals)
        beyond = (goal - one.latest.past.furthest for one, goal in self._goals.items())
        self._send(_clamped_to_first(_moved(self._goals, -max([0, *beyond]))), seeks=True)

    def _next_round(self) -> None:
        if self.is_running and not self.is_in_a_round:
            # End these jobs on a whole step (`_unit` generations), if `batch` reaches that far.
            beyond = (self.batch - self._owed) % self._unit
            targets = _moved(self._targets, self.batch - (beyond if beyond < self.batch else 0))
            is_full = any(self._goals[one] >= target for one, target in targets.items())
            self._send({one: min(target, self._goals[one]) for one, target in targets.items()})
            self._round_was_full = is_full

    def _send(self, targets: Positions, seeks: bool = False) -> None:
        """Tell the thread of each world in lockstep to go to its generation in `targets`."""
        self._targets = targets
        self._round_was_full = False
        for document, target in targets.items():
            stop = document.worker.stop_check()
            job = partial(_reach, target, self._starts_undo_step, seeks, stop)
            document.worker.submit(job, self._on_reached, partial(self._on_failed, document))
            self._pending += 1
        self._starts_undo_step &= not targets

    def _on_failed(self, document: Document, error: Exception) -> None:
        document.fail(error)
        self._on_reached(0)

    def _on_reached(self, seconds: float) -> None:
        """Record that one of the worlds that run in lockstep has finished stepping.

        Once all of them have, give each world's thread the next generation to reach, if any.
        """
        self._pending -= 1
        self._round_seconds = max(self._round_seconds, seconds)
        if self.is_in_a_round or not self._targets:
            return
        for document in self._documents:
            document.take_report()
        self._adjust_batch()
        lag = max(target - one.latest.generation for one, target in self._targets.items())
        if lag > 0:
            # A world failed or was stopped, so the others go back to join it.
            self._go(_moved(self._targets, -lag))
        else:
            self._next_round()

    def _adjust_batch(self) -> None:
        """Tune how many generations the worlds in lockstep run before waiting for each other.

        That number is `batch`. The aim is for those generations to take at most `_ROUND_SECONDS`.
        """
        seconds, self._round_seconds = self._round_seconds, 0.0
        if seconds > _ROUND_SECONDS:
            self.batch = max(1, self.batch // 2)
        elif self._round_was_full and seconds < _ROUND_SECONDS / 2:
            self.batch *= 4 if seconds < _ROUND_SECONDS / 8 else 2


def _moved(generations: Positions, by: int) -> Positions:
    return {document: generation + by for document, generation in generations.items()}


def _clamped_to_first(generations: Positions) -> Positions:
    """Return a copy of a `{tab: generation}` dict, with no generation too early to reach.

    Each generation is raised, if need be, to the earliest that its tab can go back to.
    """
    return {one: max(generation, one.latest.past.first) for one, generation in generations.items()}


def _reset(stop: Stop, content: Content) -> None:
    content.timeline.reset(stop)


def _reach(generation: int, begins: bool, seeks: bool, stop: Stop, content: Content) -> float:
    """Bring one world to `generation`, and return the seconds spent stepping.

    This runs on the world's `Worker` thread. If `begins` is true, start a new undo step. If `seeks`
    is true, first jump, forwards or backwards, through the generations that the world's `Timeline`
    has recorded.
    """
    if begins:
        content.timeline.begin_undo_step()
    if seeks:
        content.timeline.seek(generation, stop)
    started = time.perf_counter()
    # If a simulation cannot replay its past as far as was asked, it stays where it got to, and the
    # other worlds then join it.
    if generation > (content.timeline.past().furthest if seeks else content.generation):
        content.timeline.advance(Request(generation, stop, blocking=False))
    return time.perf_counter() - started
