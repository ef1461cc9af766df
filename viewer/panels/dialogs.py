"""Questions, forms and the file chooser, one at a time in the middle of the window."""

from collections.abc import Callable
from functools import partial

from imgui_bundle import imgui

from lifescope.engine.errors import LifescopeError, printable
from lifescope.viewer.panels import paint, widgets
from lifescope.viewer.workspace.dialogs import Dialog, FileChoice, Form
from lifescope.viewer.workspace.workspace import Workspace

_Flags = imgui.WindowFlags_
_MODAL = _Flags.no_title_bar | _Flags.no_move | _Flags.always_auto_resize | _Flags.no_saved_settings
_LABEL_WIDTH, _BUTTON_WIDTH = 150, 92


class Dialogs:
    def __init__(self) -> None:
        self._shown: tuple[Dialog | None, str] = None, ""
        self._age = 0

    def draw(self, workspace: Workspace, width: float, height: float) -> bool:
        """Says whether it is still finding its size."""
        dialog = workspace.notices.dialog
        now = dialog, dialog.error if dialog else ""
        self._age, self._shown = self._age + 1 if now == self._shown else 0, now
        if dialog and not imgui.is_popup_open("dialog"):
            imgui.open_popup("dialog")
        wide = min(560 if isinstance(dialog, FileChoice) else 480, width - 20)
        imgui.set_next_window_pos((width / 2, height / 2), imgui.Cond_.always, (0.5, 0.5))
        imgui.set_next_window_size_constraints((wide, 0), (wide, height - 20))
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
            imgui.push_font(None, 18)
            widgets.paragraph(dialog.title, workspace.theme.text)
            imgui.pop_font()
            imgui.spacing()
            self._draw_contents(workspace, dialog, height)
            imgui.pop_id()
        imgui.end_popup()
        return self._age < 3 or imgui.get_current_context().dim_bg_ratio < 1

    def _draw_contents(self, workspace: Workspace, dialog: Dialog, height: float) -> None:
        theme = workspace.theme
        if dialog.text:
            widgets.paragraph(dialog.text, theme.text)
        entered = False
        if isinstance(dialog, Form):
            entered = self._draw_form(dialog)
        elif isinstance(dialog, FileChoice):
            entered = self._draw_files(workspace, dialog, height)
        if dialog.error:
            widgets.paragraph(dialog.error, theme.warning)

        # The first button is the one that Enter presses.
        notices = workspace.notices
        buttons: dict[str, Callable[[], None]] = {}
        if isinstance(dialog, Form | FileChoice):
            buttons[dialog.button] = notices.answer
        buttons |= {answer.label: partial(notices.answer, answer) for answer in dialog.answers}
        buttons["Cancel"] = notices.cancel
        first = {"button": theme.accent, "button_hovered": theme.accent, "text": theme.panel}
        imgui.spacing()
        for number, (label, act) in enumerate(buttons.items()):
            with widgets.tinted(**({} if number else first)):
                pressed = imgui.button(label, (max(_BUTTON_WIDTH, paint.width_of(label) + 24), 0))
            if (pressed or (entered and number == 0)) and notices.dialog is dialog:
                act()
                self._age = -1
            imgui.same_line()

    def _field(self, name: str, hint: str, text: str, takes_focus: bool) -> tuple[bool, str]:
        if takes_focus and self._age == 0:
            imgui.set_keyboard_focus_here()
        imgui.set_next_item_width(-1)
        return widgets.text_field(name, hint, text)

    def _draw_form(self, form: Form) -> bool:
        entered = False
        for number, (name, value) in enumerate(form.values.items()):
            imgui.align_text_to_frame_padding()
            imgui.text_unformatted(name)
            imgui.same_line(_LABEL_WIDTH + 20)
            if name not in form.choices:
                done, form.values[name] = self._field(
                    name, form.hints.get(name, ""), value, number == 0
                )
                entered |= done
                continue
            imgui.set_next_item_width(-1)
            choices = list(form.choices[name])
            form.values[name] = choices[imgui.combo(f"##{name}", choices.index(value), choices)[1]]
        return entered

    def _draw_files(self, workspace: Workspace, choice: FileChoice, height: float) -> bool:
        widgets.paragraph(str(choice.folder), workspace.theme.quiet_text)
        chosen, clipper = False, imgui.ListClipper()
        entries = choice.entries
        imgui.begin_child(
            f"files in {id(entries)}",
            (0, max(60, min(300, height - 290))),
            imgui.ChildFlags_.borders,
        )
        clipper.begin(len(entries))
        while clipper.step():
            for number in range(clipper.display_start, clipper.display_end):
                chosen |= _draw_entry(choice, entries[number], number)
        imgui.end_child()
        hint = "A name or a path" + (f": {', '.join(choice.suffixes)}" if choice.suffixes else "")
        name = printable(choice.name)
        entered, typed = self._field("name", hint, name, takes_focus=True)
        choice.name = choice.name if typed == name else typed
        return entered or chosen


def _draw_entry(choice: FileChoice, name: str, number: int) -> bool:
    """Says whether it was double-clicked."""
    is_folder = name.endswith("/")
    icon = "\uf07b" if is_folder else "\uf016"
    label, flags = (
        f"{icon}  {widgets.as_label(name.removesuffix('/'))}##{number}",
        imgui.SelectableFlags_.allow_double_click,
    )
    if not imgui.selectable(
        label, name == choice.name, flags | imgui.SelectableFlags_.no_auto_close_popups
    )[0]:
        return False
    twice = imgui.is_mouse_double_clicked(imgui.MouseButton_.left)
    if not is_folder:
        choice.name = name
        return twice
    if twice:
        try:
            choice.enter(choice.folder / name)
        except LifescopeError as error:
            choice.error = str(error)
    if choice.wants_folder:
        choice.name = "" if twice else name
    return False
