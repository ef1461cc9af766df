"""Real universes on a pretend clock, so that "auto" decides alike on any machine under any load."""

from dataclasses import dataclass

from lifescope.engine.algorithms import auto


class PretendClock:
    """A clock that moves only as universes step, each engine at its given generations a second."""

    def __init__(self, rates):
        self.rates = rates
        self.now = 0.0
        self.compiled = set()

    def __call__(self):
        return self.now

    def charge_for(self, universe):
        """Make the universe's steps move this clock, and return the universe."""
        step = universe.step

        def timed_step(generations, stop):
            before = universe.generation
            step(generations, stop)
            self.now += (universe.generation - before) / self.rates[universe.engine]

        universe.step = timed_step
        return universe


@dataclass(frozen=True)
class TimedFactory(auto.UniverseFactory):
    clock: PretendClock

    def make(self, engine, cells, generation):
        return self.clock.charge_for(super().make(engine, cells, generation))

    def make_first(self, cells, generation):
        return self.clock.charge_for(super().make_first(cells, generation))

    def load(self, engine):
        """Load at once, instead of in the background."""
        future = super().load(engine)
        future.result()
        return future

    def is_loaded(self, engine):
        """Answer alike, whatever earlier tests have loaded."""
        return self.load(engine).done()

    def is_compiled(self, engine):
        """Answer alike, whatever rules earlier tests have run."""
        return engine in self.clock.compiled

    def prepare_rule(self, engine):
        super().prepare_rule(engine)
        self.clock.compiled.add(engine)


def use_pretend_time(monkeypatch, **rates):
    """Give a pretend clock to each "auto" world that is made or restored from here on."""
    start = auto.start

    def start_on_pretend_time(factory, engine, cells, generation):
        if engine != "auto":
            return start(factory, engine, cells, generation)
        clock = PretendClock(rates)
        timed = TimedFactory(
            factory.rule, factory.topology, factory.budget, clock, is_sparse=factory.is_sparse
        )
        return start(timed, engine, cells, generation, clock)

    monkeypatch.setattr(auto, "start", start_on_pretend_time)
