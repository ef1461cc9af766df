"""The library's search field and its list. library_details.py shows the row that is chosen.

The row that is chosen in the library: its comments, and what can be done with it.
"""

from bisect import bisect_right
from functools import lru_cache
from itertools import accumulate
from pathlib import Path

from imgui_bundle import imgui

from lifescope.engine.system.errors import printable
from lifescope.viewer.ui.panels import paint, widgets
from lifescope.viewer.view.themes import Theme
from lifescope.viewer.workspace.library import AddFolderRow, Entry, Folder, Library, Row
from lifescope.viewer.workspace.workspace import Workspace

_Key = imgui.Key
_ENTRY_HEIGHT, _FOLDER_HEIGHT, _INDENT, _MAX_INDENTS = 50, 26, 12, 6
_TWO_COLUMN_WIDTH = 500
_SMALL = 13


class LibraryPanel:
    def __init__(self) -> None:
        self._is_typing = self._wants_focus = False
        self._rows: list[Row] = []
        self._tops = [0]
        """Of each row, and of the space after the last."""
        self._shown: object = None
        """What the list was last scrolled to."""

    def draw(self, workspace: Workspace) -> None:
        library = workspace.library
        library.refresh_if_due(workspace.settings.folders)
        library.update()
        if library.unread:
            (left, top), quiet = imgui.get_cursor_screen_pos(), workspace.theme.quiet_text
            words = f"Reading {library.unread:,} more…"
            paint.text(imgui.get_window_draw_list(), left + 76, top - 21, words, quiet, _SMALL)
        self._draw_field(workspace)

        width, height = imgui.get_content_region_avail()
        is_wide = width >= _TWO_COLUMN_WIDTH
        size = (
            (round(0.54 * width), 0) if is_wide else (0, max(_ENTRY_HEIGHT, round(0.58 * height)))
        )
        imgui.begin_child("rows", size)
        self._draw_rows(workspace)
        imgui.end_child()
        if is_wide:
            imgui.same_line(spacing=14)
        else:
            imgui.separator()
        imgui.begin_child("details")
        _draw_details(workspace, is_wide)
        imgui.end_child()

    def _draw_field(self, workspace: Workspace) -> None:
        """The field keeps the focus while the list is worked, until a pattern is taken."""
        library = workspace.library
        if self._is_typing:
            _handle_arrows(library)
            if imgui.is_key_pressed(_Key.enter, repeat=False):
                _handle_enter(workspace)
        if self._wants_focus:
            imgui.set_keyboard_focus_here()
            library.notify()
        imgui.set_next_item_width(-1)
        hint, flags = "Search names, authors and comments", imgui.InputTextFlags_.auto_select_all
        _, library.query = imgui.input_text_with_hint("##search", hint, library.query, flags)
        self._is_typing, self._wants_focus = imgui.is_item_active(), False
        library.update()

    def _draw_rows(self, workspace: Workspace) -> None:
        library = workspace.library
        rows, depths = library.rows, library.depths
        if rows is not self._rows:
            heights = [_ENTRY_HEIGHT if type(row) is Entry else _FOLDER_HEIGHT for row in rows]
            self._rows, self._tops = rows, list(accumulate(heights, initial=0))
        if not rows:
            widgets.paragraph("No pattern matches.", workspace.theme.quiet_text)
            return
        tops, scroll, height = self._tops, imgui.get_scroll_y(), imgui.get_window_height()
        if (shown := (library.query, library.cursor)) != self._shown:
            self._shown = shown
            least, most = tops[library.cursor + 1] - height, tops[library.cursor]
            imgui.set_scroll_y(min(max(scroll, least), most))
            library.notify()  # imgui scrolls in the next frame.
        first = max(0, bisect_right(tops, scroll) - 1)
        imgui.push_style_var(imgui.StyleVar_.item_spacing, imgui.ImVec2(0, 0))
        for place in range(first, min(len(rows), bisect_right(tops, scroll + height))):
            imgui.set_cursor_pos_y(tops[place])
            size = imgui.get_content_region_avail().x, tops[place + 1] - tops[place]
            self._draw_row(workspace, place, rows[place], depths[place], size)
        imgui.set_cursor_pos_y(tops[-1])
        imgui.dummy((0, 0))
        imgui.pop_style_var()

    def _draw_row(
        self, workspace: Workspace, place: int, row: Row, depth: int, size: tuple[float, float]
    ) -> None:
        library, (left, top) = workspace.library, imgui.get_cursor_screen_pos()
        imgui.selectable(f"##{place}", place == library.cursor, size=size)
        # On the press, so that the field has the focus back before the next key comes.
        if imgui.is_item_clicked():
            library.move_to(place)
            is_double = imgui.is_mouse_double_clicked(0)
            is_taken = is_double == isinstance(row, Entry)
            if is_taken:
                _activate_row(workspace, opens=True)
            self._wants_focus = not is_taken or isinstance(row, Folder)
            library.notify()
        right, left = left + size[0] - 6, left + 4 + _INDENT * min(depth, _MAX_INDENTS)
        if isinstance(row, Entry):
            _draw_entry(workspace, row, left, top, right)
        else:
            _draw_heading(workspace, row, left, top + _FOLDER_HEIGHT / 2, right)


def _handle_enter(workspace: Workspace) -> None:
    chosen = workspace.library.chosen
    if chosen is None or isinstance(chosen, Folder):
        # The field must not see this key. It would let go, and what is typed next be shortcuts.
        hidden = imgui.internal.InputFlagsPrivate_.lock_until_release
        imgui.internal.set_key_owner(_Key.enter, imgui.get_id("rows"), hidden)
    else:
        imgui.internal.clear_active_id()
    _activate_row(workspace, opens=imgui.get_io().key_shift)


def _handle_arrows(library: Library) -> None:
    if step := imgui.is_key_pressed(_Key.down_arrow) - imgui.is_key_pressed(_Key.up_arrow):
        library.move_to(library.cursor + step)
    if imgui.is_key_down(_Key.down_arrow) or imgui.is_key_down(_Key.up_arrow):
        library.notify()  # A held key repeats only while frames are drawn.
    if not library.query and imgui.is_key_pressed(_Key.right_arrow, repeat=False):
        library.expand()
    if not library.query and imgui.is_key_pressed(_Key.left_arrow, repeat=False):
        library.collapse()


def _draw_entry(workspace: Workspace, entry: Entry, left: float, top: float, right: float) -> None:
    theme, canvas, side = workspace.theme, imgui.get_window_draw_list(), _ENTRY_HEIGHT - 6
    _draw_thumbnail(theme, entry, left, top + 3, side)
    left += side + 9
    name = paint.shortened(entry.name, right - left, paint.FONT_SIZE)
    paint.text(canvas, left, top + 16, name, theme.text)
    description = paint.shortened(entry.description, right - left, _SMALL)
    paint.text(canvas, left, top + 34, description, theme.quiet_text, _SMALL)


def _draw_heading(workspace: Workspace, row: Row, left: float, middle: float, right: float) -> None:
    theme, canvas = workspace.theme, imgui.get_window_draw_list()
    sign, count, colour = "\uf067", "", theme.accent
    if isinstance(row, Folder):
        sign = "\uf107" if row.key in workspace.library.opened else "\uf105"
        count, colour = f"{row.count:,}", theme.text
    paint.text(canvas, left + 6 - paint.width_of(sign, _SMALL) / 2, middle, sign, colour, _SMALL)
    right -= paint.width_of(count, _SMALL)
    paint.text(canvas, right, middle, count, theme.quiet_text, _SMALL)
    name = paint.shortened(row.name, right - left - 24, paint.FONT_SIZE)
    paint.text(canvas, left + 18, middle, name, colour)


_PREVIEW_SIZE = 132


def _activate_row(workspace: Workspace, opens: bool) -> None:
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


def _draw_details(workspace: Workspace, is_tall: bool) -> None:
    row, theme = workspace.library.chosen, workspace.theme
    if isinstance(row, Entry):
        _draw_entry_details(workspace, row, is_tall)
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


def _draw_entry_details(workspace: Workspace, entry: Entry, is_tall: bool) -> None:
    theme, metadata = workspace.theme, entry.metadata
    if is_tall and metadata.thumbnail:
        left, top = imgui.get_cursor_screen_pos()
        _draw_thumbnail(theme, entry, left, top, _PREVIEW_SIZE)
        imgui.dummy((_PREVIEW_SIZE, _PREVIEW_SIZE))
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
        imgui.text_unformatted(_reflow(metadata.comments))
        imgui.pop_text_wrap_pos()
    for line in filter(
        None, (metadata.summary * is_tall, " / ".join((*entry.folders, entry.name)))
    ):
        widgets.paragraph(line, theme.quiet_text)
    imgui.end_child()


def _draw_buttons(workspace: Workspace) -> None:
    if workspace.active.editor:
        if imgui.button("Paste"):
            _activate_row(workspace, opens=False)
        widgets.tooltip("Paste the pattern into this world  (Enter)")
        imgui.same_line()
    if imgui.button("Open"):
        _activate_row(workspace, opens=True)
    widgets.tooltip("Open the pattern as a new world  (Shift+Enter, or a double click)")


@lru_cache(maxsize=1)
def _reflow(comments: str) -> str:
    """Files break their lines at about 70 letters, which is wider than the panel."""
    text = previous = ""
    for line in map(printable, comments.split("\n")):
        runs_on = len(previous) > 50 and line[:1].isalpha()
        runs_on &= line[:1].islower() or not previous.endswith((".", ":"))
        text += (" " if runs_on else "\n") + line
        previous = line
    return text[1:]


def _draw_thumbnail(theme: Theme, entry: Entry, left: float, top: float, side: int) -> None:
    sign = "\uf071" if entry.metadata.problem else "\uf016"
    widgets.thumbnail(theme, entry.metadata.thumbnail, sign, left, top, side)
