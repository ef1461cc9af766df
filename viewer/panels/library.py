"""The built-in patterns and the user's folder, to open or to stamp."""

from pathlib import Path

from imgui_bundle import imgui

from lifescope.engine.errors import printable
from lifescope.viewer.panels import paint, widgets
from lifescope.viewer.view.colours import Colours
from lifescope.viewer.workspace.library import Entry
from lifescope.viewer.workspace.workspace import Workspace

_THUMBNAIL, _STAMP = 54, 60


def draw(workspace: Workspace) -> None:
    library = workspace.library
    imgui.set_next_item_width(-1)
    select_all = imgui.InputTextFlags_.auto_select_all
    is_changed, library.query = imgui.input_text_with_hint(
        "##search", "Search", library.query, select_all
    )
    entries = library.matches()
    if imgui.is_item_active() or imgui.is_item_deactivated():
        step = imgui.is_key_pressed(imgui.Key.down_arrow) - imgui.is_key_pressed(imgui.Key.up_arrow)
        library.cursor = 0 if is_changed else max(0, min(library.cursor + step, len(entries) - 1))
        if entries and imgui.is_key_pressed(imgui.Key.enter, repeat=False):
            imgui.internal.clear_active_id()
            if workspace.has_world and not imgui.get_io().key_shift:
                workspace.editor.lift(entries[library.cursor].read)
            else:
                _open(workspace, entries[library.cursor])
    if imgui.button("Change folder…" if library.folder else "Add a folder…"):
        workspace.choose_library_folder()
    if library.folder:
        imgui.same_line()
        if imgui.button(f"\uf00d  {widgets.as_label(Path(library.folder).name)}###forget"):
            workspace.set_library_folder(None)
        widgets.tooltip(f"Take {library.folder} out of the library")

    imgui.begin_child("entries")
    clipper = imgui.ListClipper()
    if not entries:
        widgets.paragraph("No pattern matches.", workspace.theme.quiet_text)
    clipper.begin(len(entries))
    while clipper.step():
        for number in range(clipper.display_start, clipper.display_end):
            imgui.push_id(number)
            _draw_entry(workspace, entries[number], number == library.cursor)
            imgui.pop_id()
    imgui.end_child()


def _open(workspace: Workspace, entry: Entry) -> None:
    if entry.path:
        workspace.opener.open([entry.path])
    else:
        workspace.opener.open_built_in(entry.name)


def _draw_entry(workspace: Workspace, entry: Entry, is_chosen: bool) -> None:
    workspace.library.look_at(entry)
    (left, top), width = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail().x
    theme, canvas = workspace.theme, imgui.get_window_draw_list()
    under_the_button = imgui.SelectableFlags_.allow_overlap
    is_clicked, _ = imgui.selectable("##open", is_chosen, under_the_button, (width, _THUMBNAIL))
    if is_clicked:
        _open(workspace, entry)
    widgets.tooltip(f"Open {entry.name}. {entry.description}")

    corner = left + _THUMBNAIL, top + _THUMBNAIL
    colours = paint.packed_palette(Colours().of_states(theme, entry.rule))
    canvas.add_rect_filled((left, top), corner, colours[0], 4)
    canvas.add_rect((left, top), corner, paint.packed(theme.grid), 4)
    scale = min(7, (_THUMBNAIL - 8) / max(entry.size))
    scale = int(scale) if scale >= 1 else scale
    x, y = (
        round(start + (_THUMBNAIL - side * scale) / 2)
        for start, side in zip((left, top), entry.size, strict=True)
    )
    for part, state in entry.thumbnail:
        canvas.add_rect_filled(
            (x + part.x * scale, y + part.y * scale),
            (x + part.right * scale, y + part.bottom * scale),
            colours[state],
        )

    font, text_left = imgui.get_font(), left + _THUMBNAIL + 10
    canvas.push_clip_rect((text_left, top), (left + width - _STAMP - 4, top + 20), True)
    canvas.add_text((text_left, top + 1), paint.packed(theme.text), printable(entry.name))
    canvas.pop_clip_rect()
    canvas.push_clip_rect((text_left, top), (left + width, top + 50), True)
    quiet, wrap = paint.packed(theme.quiet_text), left + width - text_left - 4
    canvas.add_text(
        font, 13, (text_left, top + 23), quiet, printable(entry.description[:200]), wrap_width=wrap
    )
    canvas.pop_clip_rect()

    if workspace.has_world:
        imgui.same_line(width - _STAMP)
        if imgui.small_button("Stamp"):
            workspace.editor.lift(entry.read)
        widgets.tooltip("Add it to this world")
