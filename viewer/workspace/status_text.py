"""The text of the window's title, tabs, captions and status bar, and of the analysis panels.

These functions only read the workspace, so tests can check the text without a window.
"""

import math
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from lifescope.engine.algorithms import loading
from lifescope.engine.analysis import Census
from lifescope.engine.analysis.identity import Identity
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.rules import Rule
from lifescope.engine.system.errors import describe_count, printable
from lifescope.viewer.document.model_parts import Parameters
from lifescope.viewer.document.painter import Painter
from lifescope.viewer.document.player import FLAT_OUT, Player
from lifescope.viewer.document.report import Reading, Report
from lifescope.viewer.document.tools import Cell, Tool
from lifescope.viewer.view.appearance import appearance_of
from lifescope.viewer.view.legends import ShownLayer, Swatches
from lifescope.viewer.workspace.workspace import Workspace

_LONGEST_RULE = 30
_DIGITS = 4  # The significant figures that are shown of a cell's value.
_FULL_LINE = 50
"""The length, in characters, from which a line of a pattern's comments counts as hard-wrapped.

A line that is at least this long may be joined to the next one, to rebuild their paragraph.
"""


def title(report: Report) -> str:
    """Return the window's title."""
    generation = describe_count(report.position).replace(",", "")
    return f"{tab_name(report)} · generation {generation} · lifescope"


def tab_name(report: Report) -> str:
    """Return the label of a tab, with a star if it has unsaved edits."""
    return printable(report.name) + "*" * report.past.is_unsaved


def captions(report: Report) -> list[str]:
    """Return the captions that can follow a name above a side-by-side pane, longest first.

    The caller draws the first one that fits.
    """
    generation = describe_count(report.position)
    if not report.rule:
        frames = report.frames
        return [] if frames == 1 else [f"{'frame' if frames else 'generation'} {generation}"]
    population = describe_count(report.population)
    rule, short = _shortened(report.rule.name), f"gen {generation} · pop {population}"
    return [
        f"{rule} · generation {generation} · population {population}",
        f"{rule} · {short}",
        short,
    ]


def _shortened(rule: str) -> str:
    """Return a rule's text, with its middle left out if it is too long for the status bar."""
    return rule if len(rule) <= _LONGEST_RULE else f"{rule[:14]}…{rule[-14:]}"


def status_fields(workspace: Workspace) -> dict[str, str]:
    """Return the text of each field of the status bar, by its label, in order."""
    report, scale = workspace.report, workspace.camera.view.scale
    fields = {"Generation": describe_count(report.generation)}
    if report.rule:
        fields["Population"] = describe_count(report.population)
        if report.has_dead_marks:
            live = report.live_population
            fields["Live"] = "–" if live is None else describe_count(live)
        fields["Rule"] = _shortened(report.rule_text)
    elif report.layers:
        if report.frames:
            fields = {"Frame": f"{report.position:,} of 0–{report.last_position:,}"}
        fields |= _date_field(report)
        dtype = f" {report.layers[0].dtype}" if len(report.layers) == 1 else ""
        fields["Array"] = f"{report.topology.height}×{report.topology.width}{dtype}"
    fields |= _editing_fields(workspace)
    fields["Speed"] = _speed(workspace.player)
    if step_size := workspace.player.step_size:
        fields["Step"] = describe_count(step_size)
    if jump := workspace.player.jump:
        reached, goal = describe_count(jump.reached), describe_count(jump.goal)
        fields["Generation"] = f"{reached} of {goal} ({math.floor(100 * jump.fraction)}%)"
    fields["Zoom"] = f"{_rounded(scale)}:1" if scale >= 1 else f"1:{_rounded(1 / scale)}"
    if report.engine:
        is_waiting = workspace.player.is_moving and loading.is_loading()
        fields["Engine"] = report.engine + ", compiling a faster one…" * is_waiting
    elif report.frames == 1:
        del fields["Frame"], fields["Speed"]
    if report.has_rows_and_columns:
        fields["Cell"] = _row_and_column(workspace)
    if report.map_georeference:
        fields["Map"] = map_position(workspace)
    elif workspace.pointer and report.pointed and report.pointed.coordinates:
        fields["At"] = printable(report.pointed.coordinates)
    return fields | _state_field(workspace)


def jump_progress(player: Player) -> str:
    """Return the message to show while going to a generation is slow, or else ""."""
    if not ((jump := player.jump) and jump.is_slow):
        return ""
    percent = math.floor(100 * jump.fraction)
    return f"Going to generation {describe_count(jump.goal)}… {percent}% · Esc stops"


def _date_field(report: Report) -> dict[str, str]:
    """Return the status bar's `{label: text}` for the date of the data that a model shows.

    The text may be another caption, such as "band 1". The dict is empty if there is neither.
    """
    label = "Date" if re.match(r"-?\d{4,}-\d\d", report.date) else "Showing"
    return {label: printable(report.date)} if report.date else {}


def _editing_fields(workspace: Workspace) -> dict[str, str]:
    """Return the status bar's label and text for any selection, or any pattern being pasted."""
    report, tools = workspace.report, workspace.tools
    if not workspace.active.editor:
        return {}
    if paste := tools.paste:
        size = _size_and_population(paste.piece.frame, paste.piece.cells.population)
        return {"Paste": f"{size}, {workspace.editor.paste_mode.value} mode"}
    if area := tools.selection:
        size = _size_and_population(area, report.selected and report.selected[1])
        return {"Selection": f"{size} at ({describe_count(area.x)}, {describe_count(area.y)})"}
    return {}


def _size_and_population(rect: Rect, population: int | None) -> str:
    size = f"{describe_count(rect.width)}×{describe_count(rect.height)}"
    if population is None:
        return size
    return f"{size}, {describe_count(population)} cell{'s' * (population != 1)}"


def _rounded(number: float) -> str:
    """Format a speed or a zoom: two figures below 10, and otherwise a whole number."""
    if number >= 10**7:
        return describe_count(round(number), exact_below=0)
    return describe_count(round(number)) if number >= 10 else f"{number:.2g}"


def pointed_cell(workspace: Workspace) -> str:
    """Return the coordinates and state of the cell under the pointer, or "" if there is none."""
    if workspace.pointer is None:
        return ""
    (x, y), report = workspace.cell, workspace.pointed.report
    if not (report.rule and report.topology.holds(Rect(x, y, 1, 1))):
        return ""
    state = report.state_at(x, y)
    where = f"x {describe_count(x)}   y {describe_count(y)}"
    if state is None:
        return where
    if report.is_inverted:
        return f"{where}   {('alive', 'dead')[state]}, drawn inverted"
    return f"{where}   {_state_name(report.rule, state)}"


def _state_name(rule: Rule, state: int) -> str:
    appearance = appearance_of(rule)
    is_plain = rule.states == 2 and state not in appearance.names
    return ("dead", "alive")[state] if is_plain else appearance.describe(state)


def _state_field(workspace: Workspace) -> dict[str, str]:
    """Return the status bar's field for a rule whose states have names.

    It names the state of the cell under the pointer, or else the state chosen for drawing.
    """
    report = workspace.pointed.report
    if not report.rule or not (names := appearance_of(report.rule).names):
        return {}
    if workspace.pointer and (state := report.state_at(*workspace.cell)):
        return {"State": f"{state} {names.get(state, '')}".strip()}
    if workspace.pointed is workspace.active and workspace.tools.tool is Tool.DRAW:
        pen = workspace.editor.pen
        return {"Pen": f"{pen} {names.get(pen, '')}".strip()}
    return {}


def _row_and_column(workspace: Workspace) -> str:
    """Return status text that gives the row and column of the cell under the pointer.

    If the tab shows a model of one layer, the text also gives the layer's value at that cell.
    """
    report, cell = workspace.pointed.report, workspace.cell
    board = report.topology.rect
    if not (workspace.pointer and board and board.contains(Rect(*cell, 1, 1))):
        return "–"
    row, column, pointed = cell[1] - board.y, cell[0] - board.x, report.pointed
    if report.layers and workspace.pointed.colours.is_origin_lower and not pointed:
        return "–"
    if pointed and pointed.row != pointed.cell[1] - board.y:
        row = board.height - 1 - row  # The array's first row is drawn at the bottom.
    where = f"row {row}, column {column}"
    if pointed and pointed.cell == cell and len(report.layers) == 1:
        return f"{where}: {_describe_reading(pointed.readings[0], report.layers[0])}"
    return where


def pointer_rows(workspace: Workspace) -> list[tuple[str, str]]:
    """Return labelled facts about a model's cell under the pointer, or [] if there is none.

    The facts are each layer's value, the top layer first, then the cell's position and the date.
    """
    report = workspace.pointed.report
    if not (workspace.pointer and (pointed := report.pointed)):
        return []
    layers = [(report.layers[number], pointed.readings[number]) for number in report.stacked]
    rows = [(layer.name, _describe_reading(reading, layer)) for layer, reading in layers]
    place = {
        "Cell": f"row {pointed.row}, column {pointed.column}",
        "Map": report.map_georeference and _coordinates_of(report, pointed.cell),
        "At": pointed.coordinates,
        **_date_field(report),
    }
    return rows + [(label, text) for label, text in place.items() if isinstance(text, str) and text]


def _describe_reading(reading: Reading, layer: ShownLayer) -> str:
    """Format a model layer's value in one cell, with its category's name or with its units."""
    value, digits = reading.value, _DIGITS
    if isinstance(value, float) and math.isfinite(value) and (half := layer.limits.half_span):
        # A layer that varies little about a large number needs more digits to tell its cells apart.
        digits += min(10, int(math.log10(max(1, min(abs(value) / half, 1e12)))))
    number = describe_number(value, digits)
    if reading.label:
        return printable(f"{reading.label} ({number})")
    return printable(f"{number} {layer.units}" if layer.units and value is not None else number)


def reset_note(parameters: Parameters, name: str) -> tuple[str, bool]:
    """Return the Model panel's note on a parameter, and whether a change to it awaits a restart.

    The note says when a change takes effect, such as on the Reset command. It is "" unless the
    model's `setup` function takes the parameter.
    """
    if name not in (used := parameters.setup_values):
        return "", False
    is_waiting = parameters.values[name] != used[name]
    if name in parameters.step_names:
        return "Takes effect at once, and on the first state on Reset (R)", is_waiting
    so_far = f"; this run has {describe_number(used[name])}" if is_waiting else ""
    return f"Takes effect on Reset (R){so_far}", is_waiting


def describe_pen(painter: Painter, layers: Sequence[ShownLayer]) -> str:
    """Return a label for the value to paint on a model: a category's name, or a number.

    The layer's name comes first if several layers can be painted.
    """
    layer, pen = layers[painter.layer], painter.pen
    classes = layer.legend.swatches if isinstance(layer.legend, Swatches) else ()
    value = next((one.label for one in classes if one.code == pen), describe_number(pen, _DIGITS))
    needs_layer = len(painter.paintable) > 1 and value != layer.name
    return printable(f"{layer.name}: {value}" if needs_layer else value)


def describe_number(value: Any, digits: int = 6, separator: str = "") -> str:
    """Format a number, a list of a colour's channels, or None for a cell that has no data.

    A float is rounded to `digits` significant figures, but one below 1e12 keeps every digit
    before its decimal point. A `separator` of "," marks a float's thousands.
    """
    if isinstance(value, list):
        return ", ".join(describe_number(channel, digits) for channel in value)
    if isinstance(value, float):
        form = ".0f" if 10**digits - 1 <= abs(value) < 1e12 else f".{digits}g"
        return format(value, separator + form)
    return "no value" if value is None else str(value)


def map_position(workspace: Workspace) -> str:
    """Return the map coordinates of the cell under the pointer, on a georeferenced board."""
    return _coordinates_of(workspace.pointed.report, workspace.cell) if workspace.pointer else "–"


def _coordinates_of(report: Report, cell: Cell) -> str:
    georeference, board, (x, y) = report.map_georeference, report.topology.rect, cell
    if not (georeference and board and board.contains(Rect(x, y, 1, 1))):
        return "–"
    return ", ".join(
        f"{number:.{georeference.decimals}f}"
        for number in georeference.middle_of(y - board.y, x - board.x)
    )


def paragraphs(lines: Sequence[str]) -> list[str]:
    """Join the hard-wrapped lines of a pattern's comments into paragraphs, to be wrapped anew."""
    joined: list[str] = []
    for before, line in pairwise(["", *lines]):
        starts_sentence = before.endswith((".", ":")) and not line[:1].islower()
        if len(before) >= _FULL_LINE and line[:1].isalnum() and not starts_sentence:
            joined[-1] += " " + line
        else:
            joined.append(line)
    return joined


def describe_speed(speed: float) -> str:
    """Format a speed in generations a second, as in "15/s", "2^20/s" or "max"."""
    if speed > 2**16 and math.frexp(speed)[0] == 0.5:
        return f"2^{math.log2(speed):.0f}/s"
    return "max" if speed == FLAT_OUT else f"{_rounded(speed)}/s"


def _speed(player: Player) -> str:
    """Format the chosen speed, with the actual speed in brackets if the engine cannot keep up."""
    wanted, actual = describe_speed(player.speed), player.actual_speed
    if actual is None or actual + 1 >= 0.75 * player.speed:
        return wanted
    return f"{wanted} ({_rounded(float(f'{actual:.2g}'))}/s)"


_KINDS = {
    "xs": "{}-cell still life",
    "xp": "period {} oscillator",
    "xq": "period {} spaceship",
    "yl": "linear growth",
}


def describe_apgcode(code: str) -> str:
    """Return what kind of object an apgcode stands for, such as "period 2 oscillator"."""
    if found := re.match(r"(xs|xp|xq|yl)(\d+)", code.replace("ov_", "x")):
        return _KINDS[found[1]].format(found[2])
    return "irregular growth" if code.startswith("zz_") else "does not settle"


def describe_unsupported_rule(what: str, rule: str) -> str:
    """Return the message that `rule` does not support `what`, which is "census" or "search"."""
    needs = "two states, a 3×3 neighbourhood and no B0"
    return f"A {what} does not work in {rule}. It needs a rule with {needs}."


def count_with_noun(count: int, thing: str) -> str:
    """Return a count with its noun, such as "1 soup" or "2,000 soups"."""
    return f"{count:,} {thing}{'s' * (count != 1)}"


def census_summary(census: Census) -> str:
    """Return the line that heads the Census panel."""
    generation, total = describe_count(census.generation), census.objects.total()
    if not census.is_settled:
        return f"Not settled by generation {generation}"
    if not total:
        return f"No cells are left at generation {generation}"
    return f"Settled at generation {generation} · {count_with_noun(total, 'object')}"


def identity_fields(identity: Identity, is_hexagonal: bool = False) -> list[tuple[str, str]]:
    """Return the label and text of each measurement in the Identity panel.

    The pattern's kind, name and objects are not included, since the panel draws those itself.
    """
    changes, period = identity.kind != "still life", identity.period
    moves = identity.displacement if any(identity.displacement or ()) else None
    labels = {"dies": "Dies at", "ash": "Settles at", "still life": "Stable from"}
    settling = labels.get(identity.kind, "Repeats from")
    isotropic = None if identity.isotropic_rules == identity.rules else identity.isotropic_rules
    fields = {
        "Period": _formatted("{:,}", period if changes else None),
        "Speed": identity.speed,
        "Moves": moves and _describe_displacement(*moves, is_hexagonal),
        settling: _generation(identity.settles_at),
        "Checked up to": _generation(identity.looked_to),
        "Heat": _formatted("{:,.1f}", identity.heat if changes else None),
        "Volatility": _formatted("{:.2f}", identity.volatility if changes else None),
        "Strict volatility": _formatted("{:.2f}", identity.strict_volatility if changes else None),
        "Mod": _formatted("{:,}", identity.mod if changes else None),
        "Minimum rule": identity.rules and identity.rules[0],
        "Maximum rule": identity.rules and identity.rules[1],
        "Minimum isotropic": isotropic and isotropic[0],
        "Maximum isotropic": isotropic and isotropic[1],
    }
    return [(label, text) for label, text in fields.items() if isinstance(text, str)]


def _describe_displacement(dx: int, dy: int, is_hexagonal: bool) -> str:
    """Return how far a pattern moves in one period, such as "1 left, 1 down each period"."""
    if is_hexagonal:  # Its axes are not drawn straight across and down.
        return f"x {dx:+,}, y {dy:+,} each period"
    axes = (dx, "right" if dx > 0 else "left"), (dy, "down" if dy > 0 else "up")
    return ", ".join(f"{abs(cells):,} {way}" for cells, way in axes if cells) + " each period"


def _formatted(form: str, value: object) -> str | None:
    return None if value is None else form.format(value)


def _generation(number: int | None) -> str | None:
    return None if number is None else f"generation {describe_count(number)}"
