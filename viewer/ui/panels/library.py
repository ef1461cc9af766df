"""The Library panel: a search field, the list of patterns, and the details of the chosen row.

The library's contents and its search are in `viewer/workspace/library/`.
"""

from bisect import bisect_right
from functools import lru_cache
from itertools import accumulate
from pathlib import Path

from imgui_bundle import imgui

from lifescope.engine.system.errors import printable
from lifescope.viewer.ui.panels import paint, widgets
from lifescope.viewer.ui.panels.paint import SMALL_SIZE
from lifescope.viewer.workspace.library import AddFolderRow, Entry, Folder, Library, Row
from lifescope.viewer.workspace.status_text import paragraphs
from lifescope.viewer.workspace.workspace import Workspace

_Key = imgui.Key
_ENTRY_HEIGHT, _FOLDER_HEIGHT, _INDENT, _MAX_INDENTS = 50, 26, 12, 6
_DETAILS_HEIGHT = 170


class LibraryPanel:
    """The side panel in which the user browses and searches the pattern library."""

    def __init__(self) -> None:
        self._is_typing = self._wants_focus = False
        self._rows: list[Row] = []
        self._row_tops = [0]
        """The y of the top of each row in the list of patterns, then of the last row's bottom."""
        self._scrolled_to: object = None
        """The pattern list's search text and highlighted row number, as last drawn.

        When either changes, the list scrolls to bring the highlighted row into view.
        """

    def draw(self, workspace: Workspace) -> None:
        library = workspace.library
        library.refresh_if_due(workspace.settings.folders)
        library.update()
        if library.unread:
            (left, top), quiet = imgui.get_cursor_screen_pos(), workspace.theme.quiet_text
            words = f"Reading {library.unread:,} more…"
            paint.text(imgui.get_window_draw_list(), left + 76, top - 21, words, quiet, SMALL_SIZE)
        self._draw_field(workspace)

        height = imgui.get_content_region_avail().y
        below = min(_DETAILS_HEIGHT, round(0.4 * height))
        imgui.begin_child("rows", (0, max(_ENTRY_HEIGHT, height - below)))
        self._draw_rows(workspace)
        imgui.end_child()
        imgui.separator()
        imgui.begin_child("details")
        _draw_details(workspace)
        imgui.end_child()

    def _draw_field(self, workspace: Workspace) -> None:
        """Draw the pattern library's search field, and handle the arrow keys and Enter in it.

        The field keeps the focus while the user moves through the list of patterns, until one is
        pasted or opened.
        """
        library = workspace.library
        if self._is_typing:
            _handle_arrows(library)
            if imgui.is_key_pressed(_Key.enter, repeat=False):
                _handle_enter(workspace)
        if self._wants_focus:
            imgui.set_keyboard_focus_here()
            library.notify()
        imgui.set_next_item_width(-1)
        hint, flags = "Search names and comments", imgui.InputTextFlags_.auto_select_all
        with widgets.outlined():
            _, library.query = imgui.input_text_with_hint("##search", hint, library.query, flags)
        self._is_typing, self._wants_focus = imgui.is_item_active(), False
        library.update()

    def _draw_rows(self, workspace: Workspace) -> None:
        """Draw the pattern list's visible rows, and scroll to the highlighted one if it changed."""
        library = workspace.library
        rows, depths = library.rows, library.depths
        if rows is not self._rows:
            heights = [_ENTRY_HEIGHT if type(row) is Entry else _FOLDER_HEIGHT for row in rows]
            self._rows, self._row_tops = rows, list(accumulate(heights, initial=0))
        if not rows:
            widgets.paragraph("No pattern matches.", workspace.theme.quiet_text)
            return
        tops, scroll, height = self._row_tops, imgui.get_scroll_y(), imgui.get_window_height()
        if (shown := (library.query, library.cursor)) != self._scrolled_to:
            self._scrolled_to = shown
            least, most = tops[library.cursor + 1] - height, tops[library.cursor]
            imgui.set_scroll_y(min(max(scroll, least), most))
            library.notify()  # imgui scrolls in the next frame.
        first = max(0, bisect_right(tops, scroll) - 1)
        imgui.push_style_var(imgui.StyleVar_.item_spacing, imgui.ImVec2(0, 0))
        for index in range(first, min(len(rows), bisect_right(tops, scroll + height))):
            imgui.set_cursor_pos_y(tops[index])
            size = imgui.get_content_region_avail().x, tops[index + 1] - tops[index]
            self._draw_row(workspace, index, rows[index], depths[index], size)
        imgui.set_cursor_pos_y(tops[-1])
        imgui.dummy((0, 0))
        imgui.pop_style_var()

    def _draw_row(
        self, workspace: Workspace, index: int, row: Row, depth: int, size: tuple[float, float]
    ) -> None:
        """Draw one row of the pattern library's list, and handle any click on it.

        A double click on a pattern opens it. A single click on a folder expands or collapses it,
        and one on an `AddFolderRow` adds a folder to the library.
        """
        library, (left, top) = workspace.library, imgui.get_cursor_screen_pos()
        imgui.selectable(f"##{index}", index == library.cursor, size=size)
        # Act on the press and not the release, so the field has the focus before the next key.
        if imgui.is_item_clicked():
            library.move_to(index)
            is_double = imgui.is_mouse_double_clicked(0)
            activates = is_double == isinstance(row, Entry)
            if activates:
                _activate_row(workspace, opens=True)
            self._wants_focus = not activates or isinstance(row, Folder)
            library.notify()
        right, left = left + size[0] - 6, left + 4 + _INDENT * min(depth, _MAX_INDENTS)
        if isinstance(row, Entry):
            _draw_entry(workspace, row, left, top, right)
        else:
            _draw_heading(workspace, row, left, top + _FOLDER_HEIGHT / 2, right)


def _handle_enter(workspace: Workspace) -> None:
    """Handle Enter in the pattern library's search field, by acting on the highlighted row.

    The field keeps the focus if that row is a folder, or if there are no rows.
    """
    chosen = workspace.library.chosen
    if chosen is None or isinstance(chosen, Folder):
        # Hide Enter from the field, or it would lose the focus and letters would run commands.
        hidden = imgui.internal.InputFlagsPrivate_.lock_until_release
        imgui.internal.set_key_owner(_Key.enter, imgui.get_id("rows"), hidden)
    else:
        imgui.internal.clear_active_id()
    _activate_row(workspace, opens=imgui.get_io().key_shift)


def _handle_arrows(library: Library) -> None:
    """Handle the arrow keys in the pattern library's list.

    Up and Down move the cursor. With no search text, Right opens a folder and Left closes it.
    """
    if step := imgui.is_key_pressed(_Key.down_arrow) - imgui.is_key_pressed(_Key.up_arrow):
        library.move_to(library.cursor + step)
    if imgui.is_key_down(_Key.down_arrow) or imgui.is_key_down(_Key.up_arrow):
        library.notify()  # A held key repeats only while frames are drawn.
    if not library.query and imgui.is_key_pressed(_Key.right_arrow, repeat=False):
        library.expand()
    if not library.query and imgui.is_key_pressed(_Key.left_arrow, repeat=False):
        library.collapse()


def _draw_entry(workspace: Workspace, entry: Entry, left: float, top: float, right: float) -> None:
    """Draw a pattern's row: its thumbnail, its name and its description."""
    theme, canvas, side = workspace.theme, imgui.get_window_draw_list(), _ENTRY_HEIGHT - 6
    icon = "\uf071" if entry.metadata.problem else "\uf016"
    widgets.thumbnail(theme, entry.metadata.thumbnail, icon, left, top + 3, side)
    left += side + 9
    name = paint.shortened(entry.name, right - left, paint.FONT_SIZE)
    paint.text(canvas, left, top + 16, name, theme.text)
    description = paint.shortened(entry.description, right - left, SMALL_SIZE)
    paint.text(canvas, left, top + 34, description, theme.quiet_text, SMALL_SIZE)


def _draw_heading(workspace: Workspace, row: Row, left: float, middle: float, right: float) -> None:
    """Draw an item of the pattern library's list: a folder, or a button to add a folder.

    A folder is shown with its number of patterns.
    """
    theme, canvas = workspace.theme, imgui.get_window_draw_list()
    icon, count, colour = "\uf067", "", theme.accent
    if isinstance(row, Folder):
        icon = "\uf107" if row.key in workspace.library.opened else "\uf105"
        count, colour = f"{row.count:,}", theme.text
    paint.text(
        canvas, left + 6 - paint.width_of(icon, SMALL_SIZE) / 2, middle, icon, colour, SMALL_SIZE
    )
    right -= paint.width_of(count, SMALL_SIZE)
    paint.text(canvas, right, middle, count, theme.quiet_text, SMALL_SIZE)
    name = paint.shortened(row.name, right - left - 24, paint.FONT_SIZE)
    paint.text(canvas, left + 18, middle, name, colour)


def _activate_row(workspace: Workspace, opens: bool) -> None:
    """Act on the highlighted row of the pattern library's list.

    A folder expands or collapses, and an `AddFolderRow` adds a folder to the library. A pattern is
    pasted into the active world, or opened if `opens` is true.
    """
    row = workspace.library.chosen
    if isinstance(row, Folder):
        workspace.library.toggle()
    elif isinstance(row, AddFolderRow) and row.folder:
        workspace.add_library_folder(Path(row.folder))
    elif isinstance(row, AddFolderRow):
        workspace.choose_library_folder()
    elif row and not opens:
        workspace.editor.start_paste(row.read)
    elif row and row.path:
        workspace.opener.open([row.path])
    elif row:
        workspace.opener.open_built_in(row.name)


def _draw_details(workspace: Workspace) -> None:
    """Draw the details and buttons for the pattern library's highlighted pattern or folder."""
    row, theme = workspace.library.chosen, workspace.theme
    if isinstance(row, Entry):
        _draw_entry_details(workspace, row)
    elif isinstance(row, AddFolderRow):
        widgets.paragraph(row.description, theme.quiet_text)
    elif row and row.root:
        widgets.paragraph(row.root, theme.quiet_text)
        if imgui.button("Remove from the library"):
            workspace.remove_library_folder(Path(row.root))
        widgets.tooltip("The folder and its files are not deleted")
    elif row:
        for line in (
            "Type to search, or choose with the arrow keys.",
            "Enter pastes a pattern into this world, and Shift+Enter opens it.",
        ):
            widgets.paragraph(line, theme.quiet_text)


def _draw_entry_details(workspace: Workspace, entry: Entry) -> None:
    theme, metadata = workspace.theme, entry.metadata
    if not metadata.problem:
        _draw_buttons(workspace)
        imgui.same_line()
        room = imgui.get_content_region_avail().x
        imgui.text_disabled(paint.shortened(metadata.summary, room, paint.FONT_SIZE))
        widgets.tooltip(metadata.summary)
    imgui.begin_child("notes")
    # Scroll back to the top when another entry is chosen.
    if imgui.get_state_storage().get_int(0) != (entry_id := hash(entry.key) & 0xFFFFFF):
        imgui.get_state_storage().set_int(0, entry_id)
        imgui.set_scroll_y(0)
    heading = metadata.title or entry.name
    widgets.paragraph(
        f"{heading} · {metadata.author}" if metadata.author else heading, theme.accent
    )
    if metadata.problem:
        widgets.paragraph(metadata.problem, theme.warning)
    elif metadata.comments:
        imgui.push_text_wrap_pos(0)
        imgui.text_unformatted(_reflow(metadata.comments))
        imgui.pop_text_wrap_pos()
    widgets.paragraph(" / ".join((*entry.folders, entry.name)), theme.quiet_text)
    imgui.end_child()


def _draw_buttons(workspace: Workspace) -> None:
    if imgui.button("Paste"):
        _activate_row(workspace, opens=False)
    widgets.tooltip("Paste the pattern into this world  (Enter)")
    imgui.same_line()
    if imgui.button("Open"):
        _activate_row(workspace, opens=True)
    widgets.tooltip("Open the pattern as a new world  (Shift+Enter, or a double click)")


@lru_cache(maxsize=1)
def _reflow(comments: str) -> str:
    """Return a pattern's comments with one line for each paragraph, to be wrapped afresh."""
    return "\n".join(paragraphs([printable(line) for line in comments.split("\n")]))
