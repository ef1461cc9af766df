"""What the world is: its identity, and the census of what it settles into."""

from collections.abc import Callable
from typing import Any

from imgui_bundle import imgui

from lifescope.engine.analysis import has_census
from lifescope.engine.analysis.identity import Identity
from lifescope.engine.formats import apgcode
from lifescope.viewer.document.analysis import AnalysisTask
from lifescope.viewer.ui.panels import objects, paint, style, widgets
from lifescope.viewer.workspace import status_text
from lifescope.viewer.workspace.workspace import Workspace

_LABELS = 128  # The width of their column.


def draw_census(workspace: Workspace) -> None:
    analysis, theme = workspace.analysis, workspace.theme
    if not has_census(rule := workspace.editor.rule):
        widgets.paragraph(status_text.describe_unsupported_rule("census", rule.name), theme.text)
        return
    study = analysis.census
    imgui.begin_child("census", (0, -imgui.get_frame_height_with_spacing()))
    _draw_state(workspace, study, "Running a copy until it settles…")
    if census := study.answer:
        widgets.paragraph(status_text.census_summary(census), theme.text)
        imgui.begin_child("objects")
        hint = "Go to the next one"
        counts, chosen = census.objects, analysis.visited_code
        if code := objects.draw(workspace, counts, census.names, rule.name, hint, chosen):
            analysis.visit_next(code)
        imgui.end_child()
    imgui.end_child()
    _draw_button(workspace, study, "Count", analysis.take_census)


def draw_identity(workspace: Workspace) -> None:
    analysis, study = workspace.analysis, workspace.analysis.identity
    imgui.begin_child("identity", (0, -imgui.get_frame_height_with_spacing()))
    _draw_state(workspace, study, "Looking for a repeat…")
    if study.answer:
        _draw_answer(workspace, study.answer)
    imgui.end_child()
    _draw_button(workspace, study, "Identify", analysis.identify)


def _draw_state(workspace: Workspace, study: AnalysisTask[Any], while_busy: str) -> None:
    if study.is_busy:
        widgets.paragraph(while_busy, workspace.theme.quiet_text)
    elif study.is_outdated:
        widgets.paragraph("The world has been edited since.", workspace.theme.warning)
    if study.error:
        widgets.paragraph(study.error, workspace.theme.warning)


def _draw_button(
    workspace: Workspace, study: AnalysisTask[Any], verb: str, start: Callable[[], None]
) -> None:
    label = "Cancel" if study.is_busy else f"{verb} again" if study.answer else verb
    if imgui.button(f"{label}###study"):
        (study.cancel if study.is_busy else start)()
        workspace.services.mailbox.notify()


def _draw_answer(workspace: Workspace, identity: Identity) -> None:
    theme, area = workspace.theme, workspace.analysis.identified_area
    rule = workspace.editor.rule.name
    imgui.push_font(None, style.TITLE_SIZE)
    kind = identity.kind.capitalize()
    widgets.paragraph(f"{kind} · {identity.name}" if identity.name else kind, theme.text)
    imgui.pop_font()
    subject = f"The selected {area.width:,} × {area.height:,} cells, alone" if area else ""
    widgets.paragraph(subject or "The whole world", theme.quiet_text)

    counts, is_source = identity.objects or {}, identity.kind in ("gun", "puffer")
    is_listed = identity.apgcode in counts and not is_source
    is_one_object = is_listed and sum(counts.values()) == 1
    if is_one_object:
        objects.draw(workspace, counts, identity.object_names or {}, rule)
        imgui.spacing()
    imgui.push_style_var(imgui.StyleVar_.item_spacing, (8, 4))
    for label, text in status_text.identity_fields(identity):
        imgui.text_disabled(label)
        imgui.same_line(_LABELS)
        # A long rule breaks best between its births and its survivals.
        is_long = paint.width_of(text) > imgui.get_content_region_avail().x
        imgui.push_text_wrap_pos(0)
        imgui.text_unformatted(text.replace("/S", "/\nS") if is_long else text)
        imgui.pop_text_wrap_pos()
    imgui.pop_style_var()
    if identity.apgcode and not is_listed:
        imgui.align_text_to_frame_padding()
        imgui.text_disabled("Code")
        imgui.same_line(_LABELS)
        room = imgui.get_content_region_avail().x - 42
        imgui.text_unformatted(paint.shortened(identity.apgcode, room, paint.FONT_SIZE))
        imgui.same_line()
        objects.copy_button(workspace, apgcode.with_rule(identity.apgcode, rule))
    if counts and not is_one_object:
        imgui.separator_text("Makes in a period" if is_source else "Objects")
        objects.draw(workspace, counts, identity.object_names or {}, rule)
