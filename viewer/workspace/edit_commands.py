"""Editing commands that need more than the editor: a dialog, the camera or the player."""

from functools import partial

from lifescope.engine.system import numbers
from lifescope.engine.system.errors import describe_count
from lifescope.viewer.document.tools import Cell, Tool
from lifescope.viewer.workspace.dialogs import Answer, Form, Question
from lifescope.viewer.workspace.workspace import Workspace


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
    else:
        workspace.tools.press(workspace.cell, tool)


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
    player = workspace.player

    def accept(values: dict[str, str]) -> None:
        text = values["Generations"].strip()
        player.set_step_size(numbers.count(text) if text else None)

    values = {"Generations": str(player.step_size or "")}
    hints = {"Generations": "leave blank to let the speed decide"}
    text = (
        "Tab advances by this many generations, and a running world is drawn only after whole "
        "steps. With a step of 30, Gosper's gun appears to stand still."
    )
    workspace.notices.ask(Form("Step size", "Set", values, accept, hints, text=text))


def edit_notes(workspace: Workspace) -> None:
    """Open the Comments panel, ready to edit the pattern's name and comments."""
    workspace.panel = "Comments"
    workspace.is_editing_notes = workspace.notes_want_focus = True
