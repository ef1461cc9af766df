"""Reads the cells and the rule of a new `Pattern` from whatever a script passes."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifescope.engine import create
from lifescope.engine.grid import arrays
from lifescope.engine.grid.blocks import MAX_EXTENT
from lifescope.engine.grid.cells import cells_from_states
from lifescope.engine.overrides import check_state
from lifescope.engine.pattern_data import PatternData, PatternValue
from lifescope.engine.patterns import storage
from lifescope.engine.patterns.cell_list import EMPTY
from lifescope.engine.patterns.storage import Stored
from lifescope.engine.rules import LIFE, Rule, RuleRequest, conversion
from lifescope.engine.rules.extended import Extended
from lifescope.engine.rules.notation import GivenRule
from lifescope.engine.system.errors import (
    Advice,
    FileError,
    LimitError,
    OptionError,
    RuleError,
    describe_value,
)
from lifescope.engine.system.numbers import whole_number
from lifescope.engine.world import World, automaton_of

# One line with none of RLE's "$" and "!" is more likely a mistyped name than a broken pattern.
_LIKE_A_NAME = re.compile(r"[^\n$!]+")


def read(source: object, given: GivenRule | None) -> tuple[Stored, Rule]:
    """Return the cells and rule for a new `Pattern`, from any source that a script may give.

    That is a file, a pattern's name, a pattern's text, a world, another pattern or an array.
    """
    request = _request_for(given)
    if isinstance(source, str | os.PathLike):
        try:
            # The reader finds the rule, which may be in a file beside the pattern.
            source, request = _open(source, request), RuleRequest()
        except RuleError as error:
            if error.way_out is Advice.GIVE_SIZE:
                raise _b0_error("its rule") from None
            raise
    if arrays.is_grid(source):
        source = create.from_grid(source, rule=_rule_of(request))
    if isinstance(source, World):
        return _on_plane(automaton_of(source).snapshot(), request)
    if isinstance(source, PatternValue):
        return _on_plane(source._data(), request)
    rule = _rule_of(request)
    return _cells_of_array(source, rule), rule


def _request_for(given: GivenRule | None) -> RuleRequest:
    """Return the rule that a script asks for, without any grid suffix such as `:T30,20`."""
    request = replace(RuleRequest.of(given), grid=None)
    _check_rows(request.offset_rows)
    return request


def _rule_of(request: RuleRequest, default: Rule = LIFE) -> Rule:
    """Return the rule for a new `Pattern`: the one requested, or else `default`.

    Raise an error for a rule that fills empty space, such as a B0 rule.
    """
    rule = default if request.rule is None else request.resolve(held=(default,))
    if rule.has_b0 or rule.fills_empty_space or (isinstance(rule, Extended) and rule.base.has_b0):
        raise _b0_error(rule.name)
    return rule


def _b0_error(rule_name: str) -> RuleError:
    return RuleError(
        f"a Pattern lies on an empty plane, but {rule_name} brings empty space to life (B0)",
        "use a World, from ls.load or ls.parse, or give a rule without B0",
    )


def _check_rows(offset_rows: int | None) -> None:
    if offset_rows is not None:
        raise RuleError(
            "a Pattern cannot hold hexagons in offset rows (@odd or @even), as shifting them by a "
            "row would change their shape",
            "use a World, or give cells in Golly's sheared rows with a rule like B2/S34H",
        )


def _open(source: str | os.PathLike[str], request: RuleRequest) -> World:
    """Make a world from a file or a known pattern's name, or else from a pattern's text."""
    if not isinstance(source, str) or create.can_load(source):
        return create.load(source, rule=request)
    try:
        return create.parse(source, rule=request)
    except FileError:
        if not _LIKE_A_NAME.fullmatch(source):
            raise
    # This fails too, but with an error that suggests similar names.
    return create.load(source, rule=request)


def _on_plane(data: PatternData, request: RuleRequest) -> tuple[Stored, Rule]:
    """Return only the cells and rule of a world or pattern, to make a new `Pattern` from.

    Its grid, its mask of permanently dead cells and its generation are dropped. If another rule is
    requested, the cells are converted to that.
    """
    _check_rows(data.topology.offset_rows)
    rule = _rule_of(request, data.rule)
    cells = conversion.without_marks(data.true_cells, data.rule, rule)
    if rule.states < data.rule.states:
        check_state(cells.highest_state(), rule)
    return storage.stored(cells), rule


def _cells_of_array(array: Any, rule: Rule) -> Stored:
    """Convert an array to a pattern's cells, with item [0, 0] at (0, 0). Masked items are dead."""
    if arrays.is_sparse(array):
        world = create.from_array(array, rule=rule, edges="open")
        height, width = array.shape
        cells = storage.stored(automaton_of(world).snapshot().cells)
        return storage.moved(cells, width // 2, height // 2)
    values = np.ma.filled(arrays.to_numpy(array, keeps_mask=True), 0)
    if not values.ndim:
        raise OptionError(
            f"a Pattern cannot be made from {describe_value(array)}",
            "give a file, a name, text, a World or an array, or use Pattern.from_cells",
        )
    if not values.size:
        return EMPTY
    if isinstance(values.flat[0], PatternValue):
        raise OptionError("a Pattern cannot be made from a list of patterns", "add them with sum")
    try:
        states = arrays.to_states(values.reshape(arrays.rows_and_columns(values.shape)))
        states = arrays.white_as_alive(states, rule.states)
        check_state(int(states.max()), rule)
    except OptionError as error:
        if values.ndim == 2 and values.shape[1] in (2, 3):
            raise OptionError(f"{error}, or for rows of x and y use Pattern.from_cells") from None
        raise
    return storage.stored(cells_from_states(states, 0, 0))


def read_rows(cells: Any, given: GivenRule | None) -> tuple[Stored, Rule]:
    """Return the cells and rule for a new `Pattern`, from a list of (x, y) or (x, y, state).

    If a position is listed twice, its last entry wins.
    """
    rule = _rule_of(_request_for(given))
    x, y, states = _as_table(cells).T
    if not len(x):
        return EMPTY, rule
    whole_number(states.min(), "a cell's state", least=0)
    check_state(int(states.max()), rule)
    left, top = int(x.min()), int(y.min())
    if max(int(x.max()) - left, int(y.max()) - top) >= MAX_EXTENT // 2:
        raise LimitError(
            "the cells span more than 2^59 rows or columns", "make each part alone, and add them"
        )
    x, y = (x - left).astype(np.int64), (y - top).astype(np.int64)
    return storage.from_coordinates(x, y, states.astype(np.uint8), left, top), rule


def _as_table(cells: Any) -> NDArray[Any]:
    """Convert a user's list of (x, y) or (x, y, state) to an array with those three columns.

    The dtype is int64, or `object` if any integer is too large for that.
    """
    if not isinstance(cells, Iterable) or isinstance(cells, str | bytes | Mapping):
        raise OptionError(
            f"the cells must be a list of (x, y) or (x, y, state), not {describe_value(cells)}"
        )
    is_table = isinstance(cells, np.ndarray) and cells.shape[1:] in ((2,), (3,))
    if isinstance(cells, np.ndarray) and is_table and np.can_cast(cells.dtype, np.int64):
        table = np.ones((len(cells), 3), np.int64)
        table[:, : cells.shape[1]] = cells
        return table
    rows = [_as_row(row) for row in cells]
    try:
        return np.array(rows, np.int64).reshape(-1, 3)
    except OverflowError:
        return np.array(rows, object)


def _as_row(row: Any) -> tuple[int, int, int]:
    numbers = tuple(row) if isinstance(row, Iterable) else ()
    if len(numbers) not in (2, 3):
        raise OptionError(f"a cell must be (x, y) or (x, y, state), not {describe_value(row)}")
    state = whole_number(numbers[2], "a cell's state") if len(numbers) == 3 else 1
    return whole_number(numbers[0], "a cell's x"), whole_number(numbers[1], "a cell's y"), state
