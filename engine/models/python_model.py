"""Runs a user's own Python step function on any state, as a `Model`.

A *run* begins when the model is made or reset. The model keeps the run's `RunRecord`, and two
snapshots, which are the same object unless the user changed the state before the first step:

    first       the state that the user or `setup` gave, with no edits
    run_start   the state just before the run's first step, from which the run is replayed
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from itertools import chain, product
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

from numpy.typing import NDArray

from lifescope.engine.models import parts, random_streams
from lifescope.engine.models.aliases import StateAliases
from lifescope.engine.models.calls import Function as Function
from lifescope.engine.models.calls import Inputs, Setup, Step, checked_function
from lifescope.engine.models.checks import FirstStepChecks
from lifescope.engine.models.field import Field, check_shape
from lifescope.engine.models.measures import Columns, GivenMeasures, Measures
from lifescope.engine.models.model import Model, ModelSnapshot
from lifescope.engine.models.outside_changes import InputWatch, StateWatch
from lifescope.engine.models.outside_state import OutsideState
from lifescope.engine.models.parameters import (
    Checkbox,
    Choice,
    GivenParameters,
    check_values,
    parse_parameters,
)
from lifescope.engine.models.run_record import Patch, RunRecord
from lifescope.engine.models.snapshot import SavedState
from lifescope.engine.models.view import Index, View
from lifescope.engine.system import notices, variables
from lifescope.engine.system.errors import OptionError, describe_value
from lifescope.engine.system.interrupt import deferred_interrupt
from lifescope.engine.system.memory import Budget

if TYPE_CHECKING:
    from lifescope.engine.models.compiled.stepper import CompiledStepper

_LEAST_TABLE_BYTES = 1 << 20  # The table of measures may take this much, whatever the budget.
_RUN_ATTRIBUTES = (
    *("aliases", "view", "first", "snapshot_error", "_given_state", "_has_stepped"),
    *("_record", "run_start", "_first_checksum"),
)
"""The attributes of a `PythonModel` that a reset may replace, besides the state and generation."""


class PythonModel(Model):
    """The internals of a `Simulation`. `Model` documents the members that the viewer uses."""

    length = None
    _watches_steps = True
    """Whether some calls of the user's `step` are checked for bugs, by checksumming the state."""
    view: View
    aliases: StateAliases
    first: SavedState | None
    _state: Any
    _record: RunRecord
    run_start: SavedState | None
    """A snapshot of the model just before its run's first step, or None until that step."""
    _first_checksum: frozenset[int] | None
    """The checksum of the model's starting state, to tell if it is edited before the first step.

    It is None if the run is already known to start from a different state.
    """

    def __init__(
        self,
        state: Any,
        step: Function | None,
        view: object,
        parameters: GivenParameters | None,
        measures: GivenMeasures | None,
        name: str | None,
        budget: Budget,
        setup: Function | None = None,
        seed: object = None,
        values: Mapping[str, Any] | None = None,
        engine: str = "numpy",
    ) -> None:
        """Make a model. `setup` is called if `state` is None; `values` override initial values."""
        step = checked_function(step, "step")
        self.engine = engine
        self.parameters = parse_parameters(parameters)
        self.values = {key: one.start for key, one in self.parameters.items()} | dict(values or {})
        self.seed = random_streams.seed_from(seed)
        self.measures = Measures(measures)
        self.measure_names = tuple(self.measures.given)
        own_name, owner = getattr(step, "__name__", ""), variables.owner_of(step)
        if owner is not None and own_name.startswith("_"):
            own_name = type(owner).__name__  # Mesa replaces `step` with a private method.
        if not isinstance(name, str | None):
            raise OptionError(f"the name must be text, not {describe_value(name)}")
        self.name = name or (own_name if own_name.isidentifier() else "simulation")
        self.budget = budget
        self.returned_nothing = False
        """Whether the user's step function returned None the last time that it was called."""
        self._checks = FirstStepChecks(self)
        self._is_seed_chosen = self._has_told_of_seed = False
        self.outside_state = OutsideState(self)
        self._state_watch, self._input_watch = StateWatch(self._checksum), InputWatch(self)
        self._saved_paint: WeakSet[Patch] = WeakSet()
        """A weak set of the user's pen strokes (`Patch`es) that have been saved to a file."""

        self.setup = None if setup is None else Setup(setup, self.parameters)
        inputs = self._present_inputs()
        if self.setup and state is None:
            state = self.setup(inputs)
        self._step = Step(step, state, self.parameters, self.setup.names if self.setup else ())
        self.step_names = tuple(self._step.names_among(self.parameters))
        self.compiled: CompiledStepper | None = None
        """The object that compiles and calls the user's `step`, or None for the "numpy" engine."""
        if engine != "numpy":
            from lifescope.engine.models.compiled import stepper

            self.compiled = stepper.CompiledStepper(self._step, state)
        self._adopt(state, view)
        self._start_run(inputs)

    @property
    def record(self) -> RunRecord:
        return self._record

    @property
    def state(self) -> Any:
        return self._read_state()

    @state.setter
    def state(self, state: Any) -> None:
        self._replace_state(state)

    def _read_state(self) -> Any:
        return self._state

    def _replace_state(self, state: Any) -> None:
        self.aliases.replace(self._state, state)
        self._state = state
        self._state_watch.stop()
        self._record_outside_edit()
        if self.compiled:
            self.compiled.note_new_state(state)

    @property
    def uses_rng(self) -> bool:
        return any(one.supplier.may_use_rng for one in (self._step, self.setup) if one)

    def note_chosen_seed(self) -> None:
        """Record that the user's code chose the seed, and warn once if nothing uses the seed."""
        self._is_seed_chosen = True
        if not (self._has_told_of_seed or self.uses_rng):
            self._has_told_of_seed = True
            notices.tell(
                "the seed has no effect on this run, as neither setup nor step takes rng; give "
                "them the argument rng with no default, and draw from it in place of np.random"
            )

    @property
    def has_setup(self) -> bool:
        return self.setup is not None

    @property
    def step_function(self) -> Function:
        return self._step.function_for(self._state)

    @property
    def functions(self) -> list[Function]:
        """The user's functions that a run calls: `step`, any `setup`, and those in `measures=`."""
        measures = self.measures.given.values()
        groups = (one.values() if isinstance(one, Mapping) else [one] for one in measures)
        setup = [self.setup.function] if self.setup else []
        return [self.step_function, *setup, *chain.from_iterable(groups)]

    @property
    def is_own_view(self) -> bool:
        return self.view.given is None

    def shares_state_with(self, other: Model) -> bool:
        """Return whether stepping this model may change the state of the model `other`.

        If the models share only some arrays, such as a map of heights, those are assumed read-only.
        """
        if not isinstance(other, PythonModel):
            return False
        ours, theirs = ((one._given_state, one._state) for one in (self, other))
        return any(parts.share_mutable_state(*pair) for pair in product(ours, theirs))

    # Starting a run.

    def reset_discarding_edits(self) -> None:
        """Start a new run of the model from its unedited starting state, for `Simulation.reset`.

        If the user gave a `setup` function, it makes that state anew. All cells painted with the
        pen, and every change that the user's code made to the state, are discarded.
        """
        inputs = self._present_inputs()
        if self.setup:
            self._check_parameters(inputs.values)
            self._adopt(self.setup(inputs), self.view.given)
        elif self.first:
            self.restore(self.first, 0)
        else:
            raise OptionError(self.snapshot_error)
        self._start_run(inputs)

    def reset_keeping_edits(self) -> None:
        patches = self._record.paint.get(0, [])
        if self.first and not (self.setup or self._record.start):
            # `run_start` has the paint, and any change that the user's code made before stepping.
            self.rewind()
            self._record, self.run_start = RunRecord(), None
        else:
            self.reset_discarding_edits()
            self.repaint(patches)
        if patches:
            self._record.paint[0] = list(patches)
            self._end_run_here()

    def resume(
        self,
        snapshot: SavedState,
        generation: int,
        seed: int,
        values: Mapping[str, Any],
        record: RunRecord,
    ) -> None:
        """Resume a run that was saved at `generation`, which becomes the earliest to rewind to."""
        self.restore(snapshot, generation)
        self.seed, self._record = seed, record
        self.values |= values
        record.start, record.outside_edits = generation, []
        self._end_run_here()
        self.mark_saved()
        self.warn_of_unrestored_variable()

    def adopt_run(
        self,
        generation: int,
        record: RunRecord,
        first: SavedState | None,
        run_start: SavedState | None,
    ) -> None:
        """Give this new model the generation, history (`record`) and snapshots of a pickled run.

        The model must already have that run's present state.
        """
        self.generation, self._record = generation, record
        self.first, self.run_start = first or self.first, run_start
        self._first_checksum, self._checks = None, FirstStepChecks(self)

    def _adopt(self, state: Any, view: object) -> None:
        """Make `state` the model's starting state, and take its snapshot of generation 0."""
        step = self._step
        aliases = StateAliases(step.function_for(state), state, step.ignores_state)
        self.view = View(view, state, aliases.roots)
        self.aliases = aliases
        self._state_watch.stop()
        self._state = self._given_state = state
        if self.compiled:
            self.compiled.note_new_state(state)
        self._has_stepped = False
        self.first = None
        self.snapshot_error = ""
        try:
            self.first = aliases.first_snapshot(state)
        except MemoryError:
            raise
        except Exception as error:  # Locks, open files and the like raise many kinds.
            self.snapshot_error = (
                f"the state cannot be copied ({error}), so the simulation cannot be rewound"
            ) + ("" if self.setup else " or reset; give it setup= so that it can be reset")

    def _start_run(self, inputs: Inputs) -> None:
        """Start a new run of the model at generation 0, with an empty history (`RunRecord`).

        The model must already be in its starting state.
        """
        names = self.setup.names if self.setup else ()
        self._record = RunRecord({name: inputs.values[name] for name in names}, inputs.seed)
        self.generation = 0
        self.run_start, self._first_checksum = None, self._checksum()
        if self.setup:
            given = Inputs(self._record.setup_values, inputs.seed)
            self._checks.after_setup(given, self._first_checksum)

    # Stepping.

    def step(self) -> None:
        """Call the user's step function once, and record the parameters and seed for a replay."""
        record, inputs = self._record, self._present_inputs()
        # If a first step failed, it may be half done, so the snapshot from before it is kept.
        if self.generation == record.start and (record.end > record.start or not self.run_start):
            is_first = self._checksum() == self._first_checksum
            self.run_start = self.first if is_first else self.snapshot() or self.first
        record.end_at(self.generation)
        if not record.inputs or record.inputs[-1][1] != inputs:
            self._check_parameters(inputs.values)
            record.inputs.append((self.generation, inputs))
        self._step_with(inputs)
        record.end = self.generation

    def repeat_step(self) -> None:
        record = self._record
        if self.generation >= record.end:
            self.step()
            return
        self._step_with(record.inputs_at(self.generation))
        self.repaint(record.paint.get(self.generation, []))
        if self.generation in record.outside_edits:
            notices.tell(
                f"your code changed the state in generation {self.generation:,}, which cannot be "
                "repeated, so the run takes another course from there"
            )

    @contextmanager
    def stepping_for_script(self) -> Iterator[Callable[[], bool]]:
        """Wrap all the steps that a model takes for one call, such as `Simulation.step(100)`.

        For a compiled model, the first Ctrl-C is deferred until the `with` block ends. The yielded
        function returns whether a Ctrl-C has been deferred.
        """
        self.record_outside_changes()
        waiting = (
            deferred_interrupt(most_presses=1) if self.compiled else nullcontext(lambda: False)
        )
        with waiting as is_interrupted:
            try:
                yield is_interrupted
            finally:
                self.watch_state(only_if_cheap=True)

    def explain(self) -> str:
        if not self.compiled:
            return f'All of {self.name} runs in numpy; pass engine="cpu" to compile it.'
        from lifescope.engine.models.compiled.explanation import explain

        return explain(self._step, self._state, self.generation, self._present_inputs(), self.name)

    def _present_inputs(self) -> Inputs:
        return Inputs(dict(self.values), self.seed)

    def _check_parameters(self, values: dict[str, Any]) -> None:
        """Raise `OptionError` if the user gave a model's parameter a bad name or value.

        Only the values of checkboxes and of choices among strings are checked.
        """
        if values.keys() != self.parameters.keys():
            self._step.check_names(values)
        for name, parameter in self.parameters.items():
            if isinstance(parameter, Checkbox | Choice):
                check_values(self.parameters, {name: values.get(name)})

    def _step_with(self, inputs: Inputs) -> None:
        self._state_watch.stop()
        checks_state = self._watches_steps and self._checks.is_watching
        checks_outside = self._watches_steps and self.outside_state.is_watching
        with (
            self._checks.around_step(inputs) if checks_state else nullcontext(),
            self.outside_state.around_step() if checks_outside else nullcontext(),
        ):
            state = self._state
            if not self.generation:
                self.aliases.before_first_step(state)
            returned = self._call_step(state, inputs)
            if returned is not None and self.is_own_view and hasattr(state, "shape"):
                _check_same_shape(returned, state)
            self._state = self.aliases.state_after_step(state, returned)
            self.returned_nothing = returned is None
            self.generation += 1
        self._state_watch.stop()  # Closing a tab during the step may have called `watch_state`.
        if self._is_seed_chosen and not self._has_stepped:
            self.note_chosen_seed()  # Only a call shows whether a decorator passes `rng` on.
        if self.first and not self._has_stepped:
            self._has_stepped = True
            self.first.release_unused_arrays(self.aliases.roots(self._state))

    def _call_step(self, state: Any, inputs: Inputs) -> Any:
        return (self.compiled or self._step)(state, self.generation, inputs)

    # Reading and changing the present generation.

    def fields(self) -> list[Field]:
        return self.view.fields(self._state)

    def measure(self) -> list[float]:
        if not self.measure_names:
            return []
        table = self._record.measures
        row = table.store(self.generation, self.measures.of(self._state))
        if table.nbytes > self._most_table_bytes:
            self._thin_table(self._most_table_bytes // 2)
        return row

    def make_room_for_rows(self, count: int) -> None:
        """Make room for `count` new rows in the model's table of statistics (measures).

        Older rows are dropped now if need be, so that none of the new ones will be. Raise
        `LimitError` if they cannot fit. Call `measure` first, to set the table's columns.
        """
        table, most = self._record.measures, self._most_table_bytes
        needed = (count + 1) * table.row_bytes
        way_out = "give a larger every=, or a larger memory=, of which the table may take a quarter"
        Budget(most).check(needed, "the table of measures", way_out)
        if table.nbytes - table.row_bytes + needed > most:
            self._thin_table(min(most - needed, most // 2))

    @property
    def _most_table_bytes(self) -> int:
        return max(self.budget.limit // 4, _LEAST_TABLE_BYTES)

    def _thin_table(self, most_bytes: int) -> None:
        table = self._record.measures
        if not table.is_thinned:
            notices.tell(
                "the table of measures is full, so it keeps only a sample of the older "
                "generations; give the simulation a larger memory= to keep them all"
            )
        table.thin(most_bytes // table.row_bytes, self.generation)

    def measured(self) -> Columns:
        if not self.measure():
            return super().measured()
        return self._record.measures.rows(0, self.generation)

    def can_paint(self, layer: int, field: Field) -> bool:
        return self.view.can_paint(self._state, layer, field)

    def paint(self, layer: int, cells: Index, values: Any) -> NDArray[Any]:
        self._state_watch.stop()
        old = self.view.paint(self._state, layer, cells, values)
        patch = Patch.of(layer, cells, self.view.field(self._state, layer).values)
        self._end_run_here()
        self._record.paint.setdefault(self.generation, []).append(patch)
        return old

    def repaint(self, patches: list[Patch]) -> None:
        """Apply earlier pen strokes to the model's present state, without recording them."""
        self._state_watch.stop()
        # A new call of `setup` may have made a smaller grid, and a saved run had its own view.
        for patch in (one for one in patches if one.layer < len(self.view.layers)):
            shape = self.view.field(self._state, patch.layer).values.shape
            self.view.paint(self._state, patch.layer, *patch.within(shape))

    def mark_saved(self) -> None:
        """Mark the user's pen strokes, up to the present generation, as saved to a file."""
        for generation, patches in self._record.paint.items():
            if generation <= self.generation:
                self._saved_paint.update(patches)

    def unsaved_paint(self) -> tuple[int, Patch] | None:
        for generation, patches in reversed(self._record.paint.items()):
            if patches and patches[-1] not in self._saved_paint:
                return generation, patches[-1]
        return None

    def _end_run_here(self) -> None:
        """Discard the model's history of later generations, since its present state has changed."""
        self._record.end_at(self.generation)
        if self.generation == self._record.start:
            self.run_start = self._first_checksum = None

    def _checksum(self) -> frozenset[int]:
        return parts.checksum_in_order(self._state)

    # Changes by the user's code, and by the window's controls.

    def watch_state(self, only_if_cheap: bool = False) -> None:
        self._state_watch.start(only_if_cheap)

    def record_outside_changes(self) -> None:
        if self.compiled:
            self.compiled.note_user_code()
        if self._state_watch.take_change():
            self._record_outside_edit()
        if self._input_watch.take_change():
            self._record.end_at(self.generation)

    def _record_outside_edit(self) -> None:
        self._end_run_here()
        if self.generation > self._record.start:
            self._record.outside_edits.append(self.generation)

    def choose_value(self, name: str, value: Any) -> None:
        self._input_watch.choose_value(name, value)

    def choose_seed(self, seed: int) -> None:
        self._input_watch.choose_seed(seed)

    # Going back.

    def snapshot(self) -> SavedState | None:
        """Return a snapshot of the model, or None if it holds something uncopyable, like a lock."""
        with suppress(Exception):
            return self.first and self.aliases.snapshot(self._state, self.first)
        return None

    def restore(self, snapshot: ModelSnapshot, generation: int) -> None:
        assert isinstance(snapshot, SavedState)
        self._restore(snapshot, generation)
        self._input_watch.take_change()  # Only a change after going back ends the recorded future.

    def _restore(self, snapshot: SavedState, generation: int) -> None:
        self._state_watch.stop()
        self._state = self.aliases.restore(snapshot)
        self.generation = generation

    def warn_of_unrestored_variable(self) -> None:
        self.outside_state.warn_of_unrestored_variable()

    def rewind(self) -> None:
        if self.run_start:
            self.restore(self.run_start, self._record.start)

    def bookmark(self) -> Callable[[], None] | None:
        try:
            snapshot, generation = self.aliases.snapshot(self._state), self.generation
        except Exception:  # Locks, open files and the like raise many kinds.
            return None
        run = {name: getattr(self, name) for name in _RUN_ATTRIBUTES}
        is_watched = self._state_watch.is_on

        def go_back() -> None:
            vars(self).update(run)
            self._restore(snapshot, generation)
            if is_watched:
                self.watch_state()

        return go_back

    @contextmanager
    def restored_afterwards(self) -> Iterator[None]:
        """On leaving the `with` block, undo any steps taken, if the model's state can be copied."""
        self.record_outside_changes()
        if go_back := self.bookmark():
            self._record = self._record.without_measures()
        try:
            yield
        finally:
            if go_back:
                go_back()
                self.warn_of_unrestored_variable()


def _check_same_shape(following: Any, state: Any) -> None:
    if not hasattr(following, "shape"):
        raise OptionError(
            f"step returned {describe_value(following)}; "
            "return the next array, or None after changing this one in place"
        )
    # The `shape` of a hexagonal GridKit grid is "flat" or "pointy", and must not change either.
    check_shape(*(tuple(one.shape) for one in (following, state)))
