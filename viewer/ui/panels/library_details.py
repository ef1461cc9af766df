"""The row that is chosen in the library: its comments, and what can be done with it."""

from functools import lru_cache
from pathlib import Path

from imgui_bundle import imgui

from lifescope.engine.system.errors import printable
from lifescope.viewer.ui.panels import miniatures, widgets
from lifescope.viewer.view.themes import Theme
from lifescope.viewer.workspace.library import AddFolderRow, Entry, Folder
from lifescope.viewer.workspace.workspace import Workspace

_PREVIEW = 132


def take(workspace: Workspace, opens: bool) -> None:
    """What Enter does. A pattern is stamped, unless it is to open or there is no world for it."""
    row = workspace.library.chosen
    if isinstance(row, Folder):
        workspace.library.toggle()
    elif isinstance(row, AddFolderRow) and row.folder:
        workspace.add_library_folder(Path(row.folder))
    elif isinstance(row, AddFolderRow):
        workspace.choose_library_folder()
    elif row and workspace.active.editor and not opens:
        workspace.editor.start_paste(row.read)
    elif row and row.path:
        workspace.opener.open([row.path])
    elif row:
        workspace.opener.open_built_in(row.name)


def draw(workspace: Workspace, is_tall: bool) -> None:
    row, theme = workspace.library.chosen, workspace.theme
    if isinstance(row, Entry):
        _draw_entry(workspace, row, is_tall)
    elif isinstance(row, AddFolderRow):
        widgets.paragraph(row.description, theme.quiet_text)
    elif row and row.root:
        widgets.paragraph(row.root, theme.quiet_text)
        if imgui.button("Take out of the library"):
            workspace.remove_library_folder(Path(row.root))
        widgets.tooltip("The folder and its files stay as they are")
    elif row:
        for line in (
            "Type to search, or choose with the arrows.",
            "Enter stamps a pattern into this world, and Shift+Enter opens it.",
        ):
            widgets.paragraph(line, theme.quiet_text)


def _draw_entry(workspace: Workspace, entry: Entry, is_tall: bool) -> None:
    theme, metadata = workspace.theme, entry.metadata
    if is_tall and metadata.thumbnail:
        left, top = imgui.get_cursor_screen_pos()
        draw_miniature(theme, entry, left, top, _PREVIEW)
        imgui.dummy((_PREVIEW, _PREVIEW))
    if not metadata.problem:
        _draw_buttons(workspace)
        if not is_tall:
            imgui.same_line()
            imgui.text_disabled(printable(metadata.summary))
    imgui.begin_child("notes")
    # Another entry's notes start at their top.
    if imgui.get_state_storage().get_int(0) != (mark := hash(entry.key) & 0xFFFFFF):
        imgui.get_state_storage().set_int(0, mark)
        imgui.set_scroll_y(0)
    heading = metadata.title or entry.name
    widgets.paragraph(
        f"{heading} · {metadata.author}" if metadata.author else heading, theme.accent
    )
    if metadata.problem:
        widgets.paragraph(metadata.problem, theme.warning)
    elif metadata.comments:
        imgui.push_text_wrap_pos(0)
        imgui.text_unformatted(_as_shown(metadata.comments))
        imgui.pop_text_wrap_pos()
    for line in filter(
        None, (metadata.summary * is_tall, " / ".join((*entry.folders, entry.name)))
    ):
        widgets.paragraph(line, theme.quiet_text)
    imgui.end_child()


def _draw_buttons(workspace: Workspace) -> None:
    if workspace.active.editor:
        if imgui.button("Stamp"):
            take(workspace, opens=False)
        widgets.tooltip("Add it to this world  (Enter)")
        imgui.same_line()
    if imgui.button("Open"):
        take(workspace, opens=True)
    widgets.tooltip("As a world of its own  (Shift+Enter, or a double click)")


@lru_cache(maxsize=1)
def _as_shown(comments: str) -> str:
    """Files break their lines at about 70 letters, which is wider than the panel."""
    text = previous = ""
    for line in map(printable, comments.split("\n")):
        runs_on = len(previous) > 50 and line[:1].isalpha()
        runs_on &= line[:1].islower() or not previous.endswith((".", ":"))
        text += (" " if runs_on else "\n") + line
        previous = line
    return text[1:]


def draw_miniature(theme: Theme, entry: Entry, left: float, top: float, side: int) -> None:
    sign = "\uf071" if entry.metadata.problem else "\uf016"
    miniatures.draw(theme, entry.metadata.thumbnail, sign, left, top, side)
