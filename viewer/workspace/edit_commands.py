"""The commands for building that need more than the editor: a question, the view or the clock."""

from functools import partial

from lifescope.engine.system import numbers
from lifescope.engine.system.errors import describe_count
from lifescope.viewer.document.tools import Cell, Tool
from lifescope.viewer.workspace.dialogs import Answer, Form, Question
from lifescope.viewer.workspace.workspace import Workspace


def press(workspace: Workspace, tool: Tool, has_shift: bool) -> None:
    """Of a button, with any tool but the pan."""
    if tool is Tool.DRAW and workspace.active.editor and workspace.camera.view.scale < 1:
        workspace.notices.say("Cells are smaller than a pixel here; zoom in to draw, or press 8", 4)
        return
    workspace.camera.hold_still()
    if tool is Tool.DRAW and has_shift:
        workspace.tools.start_line(workspace.cell)
    else:
        workspace.tools.press(workspace.cell, tool)


def run_or_place(workspace: Workspace) -> None:
    if workspace.tools.paste:
        place_paste(workspace, workspace.cell)
    else:
        workspace.player.toggle()


def place_paste(workspace: Workspace, cell: Cell) -> None:
    editor = workspace.editor

    def ask(overhang: int) -> None:
        answers = (
            Answer("Use the open plane", partial(editor.place, cell, opens_plane=True), "P"),
            Answer("Crop it", partial(editor.place, cell), "C"),
        )
        text = (
            f"{describe_count(overhang)} of its cells would fall off. The open plane has no edges, "
            "and Undo brings the board back."
        )
        editor.paste_waits_at = cell
        title = "The paste overhangs the board"
        workspace.notices.ask(Question(title, text=text, answers=answers, on_cancel=float_on))

    def float_on() -> None:
        editor.paste_waits_at = None

    workspace.camera.hold_still()
    editor.place(cell, ask)


def fit_selection(workspace: Workspace) -> None:
    if selection := workspace.tools.selection:
        workspace.camera.fit_to(workspace.report.lattice.picture_of(selection))
    else:
        workspace.camera.fit()


def set_generation_to_zero(workspace: Workspace) -> None:
    workspace.player.pause_for_edit()
    workspace.camera.chase = None
    workspace.editor.set_generation_to_zero()
    workspace.layout.resynchronise()


def ask_for_step_size(workspace: Workspace) -> None:
    player = workspace.player

    def accept(values: dict[str, str]) -> None:
        text = values["Generations"].strip()
        player.set_step_size(numbers.count(text) if text else None)

    values, hints = {"Generations": str(player.step_size or "")}, {"Generations": "by the speed"}
    text = "Tab takes one step, and a run shows only whole steps. At 30, Gosper's gun stands still."
    workspace.notices.ask(Form("Step size", "Set", values, accept, hints, text=text))


def edit_notes(workspace: Workspace) -> None:
    workspace.panel = "Comments"
    workspace.is_editing_notes = workspace.notes_want_focus = True
