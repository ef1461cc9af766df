"""The pattern's comments, and what it is."""

from imgui_bundle import imgui

from lifescope.viewer.panels import widgets
from lifescope.viewer.workspace import status_text
from lifescope.viewer.workspace.workspace import Workspace

_MOST_COMMENTS = 2000


def draw_comments(workspace: Workspace) -> None:
    notes, theme = workspace.world.report.notes, workspace.theme
    imgui.begin_child("comments")
    widgets.paragraph(notes.name or workspace.world.report.name, theme.text)
    if notes.author:
        widgets.paragraph(notes.author, theme.quiet_text)
    imgui.separator()
    imgui.push_style_var(imgui.StyleVar_.item_spacing, (0, 3))
    for line in status_text.paragraphs(notes.all_comments[:_MOST_COMMENTS]):
        widgets.paragraph(line, theme.text)
    imgui.pop_style_var()
    if not notes.all_comments:
        widgets.paragraph("This pattern has no comments.", theme.quiet_text)
    imgui.end_child()


def draw_identity(workspace: Workspace) -> None:
    text = workspace.world.identity.text
    for number, part in enumerate(text.split(" · ") if text else ()):
        widgets.paragraph(
            part if number else part.capitalize(),
            workspace.theme.quiet_text if number else workspace.theme.text,
        )
    if imgui.button("Identify again" if text else "Identify"):
        workspace.identify()
