"""Editing commands that need more than a world's `Editor`: a dialog, the camera or playback."""

import math
from fractions import Fraction
from functools import partial

from lifescope.engine.system import numbers
from lifescope.engine.system.errors import describe_count
from lifescope.viewer.document.tools import Cell, Tool
from lifescope.viewer.document.world_content import WorldContent
from lifescope.viewer.workspace.dialogs import Answer, Form, Question
from lifescope.viewer.workspace.workspace import Workspace

# A double click may miss an object by some cells or some logical pixels, whichever is further.
_MISSED_CELLS, _MISSED_PIXELS, _MOST_MISSED_CELLS = 2, 4, 32
# A drag at the view's edge scrolls at a speed in logical pixels a second, which grows by the gain
# for each pixel that the pointer moves further out.
_SCROLL_SPEED, _SCROLL_GAIN, _MOST_SCROLL_SPEED = 200, 15, 3000


def press(workspace: Workspace, tool: Tool, has_shift: bool) -> None:
    """Handle a mouse press over the cells with `tool`: draw, select, or pick up a cell's state."""
    if tool is Tool.DRAW and workspace.active.editor and workspace.camera.view.scale < 1:
        text = "Cells are too small to draw on; zoom in, or press 8 for 8 pixels a cell"
        workspace.notices.say(text, 4)
        return
    workspace.camera.hold_still()
    workspace.tools.choose_panel(workspace.pointed_panel)
    if tool is Tool.DRAW and has_shift:
        workspace.tools.start_line(workspace.cell)
    elif tool is Tool.SELECT and has_shift and workspace.active.editor:
        workspace.editor.extend_selection(workspace.cell)
    else:
        workspace.tools.press(workspace.cell, tool)


def select_object(workspace: Workspace) -> None:
    """Handle a double click: select the object under the pointer."""
    camera = workspace.camera
    missed = min(_MISSED_PIXELS * camera.pixel_ratio / camera.view.scale, _MOST_MISSED_CELLS)
    workspace.editor.select_object(workspace.cell, max(_MISSED_CELLS, math.ceil(missed)))


def scroll_at_edge(workspace: Workspace, margin: float, seconds: float) -> bool:
    """Scroll for `seconds` towards a dragging pointer that is near an edge of its pane, or beyond.

    `margin` is how near it must be, in logical pixels. The drag carries on to the cell that comes
    under the pointer. Scrolling stops at the edge of a board. Return whether the view is scrolling.
    """
    camera, report = workspace.camera, workspace.report
    if workspace.pointer is None:
        return False
    view, ratio = camera.view, camera.pixel_ratio
    board = report.topology.rect and report.lattice.layout_rect(report.topology.rect)
    first = view.pixel_of(board.x, board.y) if board else (-math.inf, -math.inf)
    last = view.pixel_of(board.right, board.bottom) if board else (math.inf, math.inf)

    def distance(overshoot: float) -> int:
        speed = min(_SCROLL_SPEED * ratio + _SCROLL_GAIN * overshoot, _MOST_SCROLL_SPEED * ratio)
        return max(1, round(speed * seconds))

    def scroll(
        at: float, size: int, board_start: Fraction | float, board_end: Fraction | float
    ) -> int:
        low, high = margin * ratio, size - margin * ratio
        if at < low and board_start < low:
            return distance(low - at)
        return -distance(at - high) if at > high and board_end > high else 0

    dx, dy = map(scroll, workspace.pointer, (view.width, view.height), first, last)
    if dx or dy:
        camera.pan(dx, dy)
        workspace.tools.drag(workspace.cell)
    return bool(dx or dy)


def reset(workspace: Workspace) -> None:
    """Handle the Reset command, which rewinds the active tab to its last edit or its start.

    For a world, a message may then say that a second Reset would go back further, or that the edits
    made in later generations are kept.
    """

    def remark(content: WorldContent) -> str:
        timeline = content.timeline
        if timeline.design is not timeline.applied.design:
            return "Your later edits are kept; run forward or use Undo to return to them"
        if timeline.generation > timeline.past().first:
            return "This is the generation of your last edit; Reset again to go back past it"
        return ""

    def say(text: str) -> None:
        if text:
            workspace.notices.say(text, 5)

    workspace.player.reset()
    if workspace.active.editor and not workspace.layout.is_side_by_side:
        workspace.active.worker.submit(remark, say)


def run_or_place(workspace: Workspace) -> None:
    """Handle Enter: place the pattern being pasted if there is one, and otherwise run or pause."""
    if workspace.tools.paste:
        place_paste(workspace, workspace.cell)
    else:
        workspace.player.toggle()


def place_paste(workspace: Workspace, cell: Cell) -> None:
    """Place the pattern being pasted at `cell`, asking first if it would overhang the board."""
    editor = workspace.editor

    def ask(overhang: int) -> None:
        answers = (
            Answer("Use the unbounded plane", partial(editor.place, cell, opens_plane=True), "P"),
            Answer("Crop the paste", partial(editor.place, cell), "C"),
        )
        text = (
            f"{describe_count(overhang)} of the pasted cells would fall off the board. To keep "
            "them, move the world to the unbounded plane. Undo brings the board back."
        )
        editor.paste_waits_at = cell
        title = "The paste does not fit on the board"
        workspace.notices.ask(Question(title, text=text, answers=answers, on_cancel=keep_floating))

    def keep_floating() -> None:
        editor.paste_waits_at = None

    workspace.camera.hold_still()
    editor.place(cell, ask)


def fit_selection(workspace: Workspace) -> None:
    """Fit the view to the selection, or to the whole pattern if nothing is selected."""
    if selection := workspace.tools.selection:
        workspace.camera.fit_to(workspace.report.lattice.layout_rect(selection))
    else:
        workspace.camera.fit()


def set_generation_to_zero(workspace: Workspace) -> None:
    workspace.player.pause_for_edit()
    workspace.camera.ship_track = None
    workspace.editor.set_generation_to_zero()
    workspace.layout.resynchronise()


def ask_for_step_size(workspace: Workspace) -> None:
    """Ask the user for the step size: the number of generations to advance at a time.

    If the answer is blank, the step size is derived from the playback speed.
    """
    player, field = workspace.player, "Frames" if workspace.report.frames else "Generations"

    def accept(values: dict[str, str]) -> None:
        text = values[field].strip()
        player.set_step_size(numbers.count(text) if text else None)

    values = {field: str(player.step_size or "")}
    hints = {field: "leave blank to let the speed decide"}
    text = f"Tab advances by this many {field.lower()}, and a run is drawn only after whole steps."
    if workspace.active.editor:
        text += " With a step of 30, Gosper's gun appears to stand still."
    workspace.notices.ask(Form("Step size", "Set", values, accept, hints, text=text))


def edit_notes(workspace: Workspace) -> None:
    """Open the Comments panel, ready to edit the pattern's name and comments."""
    workspace.panel = "Comments"
    workspace.is_editing_notes = workspace.notes_want_focus = True
