"""Draws the open dialog, which is a question, a form or the built-in file chooser.

The dialogs' state and logic are in `viewer/workspace/dialogs.py`. One shows at a time, in the
middle of the window.
"""

from collections.abc import Callable
from functools import partial

from imgui_bundle import imgui

from lifescope.engine.system.errors import LifescopeError, printable
from lifescope.viewer.ui.panels import paint, style, widgets
from lifescope.viewer.view.themes import Theme
from lifescope.viewer.workspace.dialogs import Dialog, FileDialog, Form
from lifescope.viewer.workspace.workspace import Workspace

_Flags = imgui.WindowFlags_
_MODAL = _Flags.no_title_bar | _Flags.no_move | _Flags.always_auto_resize | _Flags.no_saved_settings
_BUTTON_WIDTH = 92
_SHORT_WINDOW = 360  # In a shorter window, the rows of a dialog stand closer together.


class DialogWindow:
    """The modal imgui window that shows the open dialog: a question, a form or a file chooser."""

    def __init__(self) -> None:
        self._shown: object = None
        self._age = 0
        """The number of frames drawn since the open dialog, or its error message, last changed.

        When it is 0, the dialog's first text field takes the focus. So setting it to -1 focuses
        that field in the next frame.
        """
        self._entered_in = 0
        """imgui's id for the file name field if Enter was pressed in it a frame ago, or else 0."""

    def draw(self, workspace: Workspace, width: float, height: float) -> bool:
        """Draw any open dialog. Return whether it is still sizing itself or fading in."""
        dialog = workspace.notices.dialog
        uses_system_dialog = isinstance(dialog, FileDialog) and dialog.uses_system_dialog
        state = dialog, dialog.error if dialog else "", uses_system_dialog
        self._age, self._shown = self._age + 1 if state == self._shown else 0, state
        if dialog and not imgui.is_popup_open("dialog"):
            imgui.open_popup("dialog")
        dialog_width = min(560 if isinstance(dialog, FileDialog) else 480, width - 20)
        imgui.set_next_window_pos((width / 2, height / 2), imgui.Cond_.always, (0.5, 0.5))
        imgui.set_next_window_size_constraints((dialog_width, 0), (dialog_width, height - 20))
        imgui.push_style_var(imgui.StyleVar_.window_padding, (20, 18))
        imgui.push_style_var(imgui.StyleVar_.window_rounding, 10)
        imgui.push_style_var(imgui.StyleVar_.window_border_size, 1)
        is_open = imgui.begin_popup_modal("dialog", flags=_MODAL)[0]
        imgui.pop_style_var(3)
        if not is_open:
            return False
        if dialog is None:
            imgui.close_current_popup()
        else:
            imgui.push_id(str(id(dialog)))
            imgui.push_style_var_y(imgui.StyleVar_.item_spacing, 3 if height < _SHORT_WINDOW else 8)
            imgui.push_font(None, style.TITLE_SIZE)
            widgets.paragraph(dialog.title, workspace.theme.text)
            imgui.pop_font()
            imgui.spacing()
            self._draw_contents(workspace, dialog, height)
            imgui.pop_style_var()
            imgui.pop_id()
        imgui.end_popup()
        return self._age < 3 or imgui.get_current_context().dim_bg_ratio < 1

    def _draw_contents(self, workspace: Workspace, dialog: Dialog, height: float) -> None:
        theme = workspace.theme
        for line in dialog.text.splitlines():
            widgets.paragraph(line, theme.text)
        entered = False
        if isinstance(dialog, Form):
            entered = self._draw_form(dialog)
        elif isinstance(dialog, FileDialog) and dialog.uses_system_dialog:
            widgets.paragraph("Use the system's file dialog, which has opened.", theme.quiet_text)
        elif isinstance(dialog, FileDialog):
            entered = self._draw_files(workspace, dialog, height)
        if dialog.error:
            widgets.paragraph(dialog.error, theme.warning)

        # The first button is the one that Enter presses.
        notices = workspace.notices
        buttons: dict[str, Callable[[], None]] = {}
        if isinstance(dialog, FileDialog) and dialog.uses_system_dialog:
            buttons["Use the built-in dialog"] = partial(
                setattr, dialog, "uses_system_dialog", False
            )
        elif isinstance(dialog, Form | FileDialog):
            buttons[dialog.button] = notices.answer
        buttons |= {answer.label: partial(notices.answer, answer) for answer in dialog.answers}
        if (
            isinstance(dialog, FileDialog)
            and dialog.has_system_dialog
            and not dialog.uses_system_dialog
        ):
            buttons["Browse…"] = partial(setattr, dialog, "uses_system_dialog", True)
        buttons["Cancel"] = notices.cancel
        default_colours = {
            "button": theme.accent,
            "button_hovered": theme.accent,
            "text": theme.panel,
        }
        imgui.spacing()
        for number, (label, act) in enumerate(buttons.items()):
            button_width = max(_BUTTON_WIDTH, paint.width_of(label) + 24)
            if number and button_width > imgui.get_content_region_avail().x:
                imgui.new_line()
            with widgets.tinted(**({} if number else default_colours)):
                pressed = imgui.button(label, (button_width, 0))
            if (pressed or (entered and number == 0)) and notices.dialog is dialog:
                act()
                self._age = -1
            imgui.same_line()

    def _field(self, name: str, hint: str, text: str, takes_focus: bool) -> tuple[bool, str]:
        """Draw a text field, and return whether Enter was pressed in it, and its text."""
        if takes_focus and self._age == 0:
            imgui.set_keyboard_focus_here()
        imgui.set_next_item_width(-1)
        return widgets.text_field(name, hint, text)

    def _draw_form(self, form: Form) -> bool:
        """Draw a form's fields and lists, and return whether Enter was pressed in a field."""
        first_field = next((name for name in form.values if name not in form.choices), None)
        entered = not first_field and imgui.is_key_pressed(imgui.Key.enter, False)
        label_width = max(map(paint.width_of, form.values)) + 16
        for name, value in form.values.items():
            imgui.align_text_to_frame_padding()
            imgui.text_unformatted(name)
            imgui.same_line(label_width + 20)
            if name not in form.choices:
                done, form.values[name] = self._field(
                    name, form.hints.get(name, ""), value, name == first_field
                )
                entered |= done
                continue
            imgui.set_next_item_width(-1)
            choices = list(form.choices[name])
            if (number := widgets.drop_down(name, choices, value)) is not None:
                form.values[name] = choices[number]
                self._age = -1  # Give the focus back to the first field, where Enter works.
        return entered

    def _draw_files(self, workspace: Workspace, dialog: FileDialog, height: float) -> bool:
        """Draw the file list and the name field, and return whether a file was chosen."""
        widgets.paragraph(str(dialog.folder), workspace.theme.quiet_text)
        # The list takes what height is left, so that the buttons stay in sight.
        below = 130 + 40 * bool(dialog.error)
        room = max(60, min(300, height - imgui.get_cursor_pos_y() - below))
        chosen = _draw_file_list(dialog, room, workspace.theme)
        if dialog.kinds:
            top = imgui.get_cursor_pos_y()
            imgui.set_cursor_pos_y(top + 4)  # The checkbox is shorter than the field beside it.
            changed, lists_all = widgets.checkbox("All files", dialog.lists_all)
            if changed:
                dialog.list_all(lists_all)
            imgui.same_line(0, 14)
            imgui.set_cursor_pos_y(top)
        hint = "A name or a path" + (f": {', '.join(dialog.suffixes)}" if dialog.suffixes else "")
        name = printable(dialog.name)
        # Entering a folder clears the name, but an active imgui field keeps its own copy of the
        # text, so it is told to reload. That is done only when this field is about to be drawn
        # again; otherwise the next field to be used, anywhere, would have all its text selected.
        field, self._entered_in = self._entered_in, 0
        if field == imgui.get_id("##name") and (
            state := imgui.internal.get_input_text_state(field)
        ):
            state.reload_user_buf_and_select_all()
        # The field stays active after Enter, or keys typed while it regained focus would be lost.
        imgui.get_io().config_input_text_enter_keep_active = True
        entered, typed = self._field("name", hint, name, takes_focus=True)
        imgui.get_io().config_input_text_enter_keep_active = False
        if typed != name:
            dialog.type(typed)
        if entered:
            self._entered_in = imgui.get_item_id()
            entered = not _enter_highlighted_folder(dialog)
        elif self._age > 2 and not imgui.is_any_item_active():
            self._age = -1  # After a click in the list, give the focus back to the field.
        return entered or chosen


_FILE_ROW_FLAGS = (
    imgui.SelectableFlags_.allow_double_click | imgui.SelectableFlags_.no_auto_close_popups
)


def _draw_file_list(dialog: FileDialog, height: float, theme: Theme) -> bool:
    """Draw the list of files and handle its keys. Return whether a file was double-clicked."""
    steps = imgui.is_key_pressed(imgui.Key.down_arrow) - imgui.is_key_pressed(imgui.Key.up_arrow)
    if steps:
        dialog.move_highlight(steps)
    # Repeats are ignored, or holding Backspace to clear the field would go on up the folders.
    if imgui.is_key_pressed(imgui.Key.backspace, False) and not dialog.name:
        _enter_folder(dialog, "../")

    chosen, clipper, shown = False, imgui.ListClipper(), dialog.shown
    imgui.begin_child(f"files in {id(shown)}", (0, height), imgui.ChildFlags_.borders)
    clipper.begin(len(shown))
    if steps and dialog.highlight is not None:
        clipper.include_item_by_index(dialog.highlight)
    while clipper.step():
        for number in range(clipper.display_start, clipper.display_end):
            chosen |= _draw_file_row(dialog, shown[number], number)
            if steps and number == dialog.highlight:
                imgui.set_scroll_here_y()
    if not shown:
        widgets.paragraph("No name in this folder matches.", theme.quiet_text)
    imgui.end_child()
    return chosen


def _enter_highlighted_folder(dialog: FileDialog) -> bool:
    """Enter the folder highlighted in a file dialog, or return False if there is none."""
    if is_folder := dialog.highlighted.endswith("/"):
        _enter_folder(dialog, dialog.highlighted)
    return is_folder


def _enter_folder(dialog: FileDialog, name: str) -> None:
    try:
        dialog.go_into(name)
    except LifescopeError as error:
        dialog.error = str(error)


def _draw_file_row(dialog: FileDialog, name: str, number: int) -> bool:
    """Draw the row of one file or folder, and return whether a file was double-clicked."""
    is_folder = name.endswith("/")
    icon = "\uf07b" if is_folder else "\uf016"
    label = f"{icon}  {widgets.as_label(name.removesuffix('/'))}##{number}"
    if not imgui.selectable(label, number == dialog.highlight, _FILE_ROW_FLAGS)[0]:
        return False
    is_double_click = imgui.is_mouse_double_clicked(imgui.MouseButton_.left)
    dialog.highlight = number
    if not is_folder:
        dialog.name = name
    elif is_double_click:
        _enter_folder(dialog, name)
    return is_double_click and not is_folder
