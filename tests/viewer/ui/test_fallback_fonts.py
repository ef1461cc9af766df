"""Finding a system font for the characters that the panels' own font lacks."""

from pathlib import Path

import pytest
from helpers.desktop import eventually
from imgui_bundle import imgui

from lifescope.viewer.document.services import Mailbox
from lifescope.viewer.ui.panels import fonts, style, widgets

CHINESE_FONT = Path("/usr/share/fonts/truetype/wqy/wqy-microhei.ttc")


@pytest.fixture
def show():
    """A function that draws text as the panels do.

    It returns the characters that still have no font, and whether a search is under way.
    """
    context = imgui.create_context()
    imgui.set_current_context(context)
    io = imgui.get_io()
    io.set_ini_filename("")
    io.backend_flags |= imgui.BackendFlags_.renderer_has_textures
    io.display_size = 400, 300
    style.set_up()
    mailbox = Mailbox(lambda: None)
    extra = fonts.FallbackFonts(mailbox)

    def frame(text):
        mailbox.deliver(pytest.fail)
        extra.add_found()
        imgui.new_frame()
        imgui.set_next_window_size((400, 300))
        imgui.begin("text")
        imgui.text_unformatted(text)
        imgui.end()
        extra.seek_missing()
        baked = imgui.get_font_baked()
        lacking = [one for one in text if baked.find_glyph_no_fallback(ord(one)) is None]
        imgui.render()
        return "".join(lacking), extra.is_seeking

    yield frame
    imgui.destroy_context(context)


def test_fonts_are_sought_only_once_a_character_needs_one(show):
    assert show("Glider, é, Жизнь") == ("", False)
    assert show("生命ゲーム 라이프") == ("生命ゲーム라이프", True)
    eventually(lambda: show("生命ゲーム 라이프") == ("", False))


def test_a_character_that_no_font_has_is_sought_once(show, monkeypatch):
    searches = []
    monkeypatch.setattr(fonts, "font_folders", lambda: searches.append(1) or ())
    eventually(lambda: show("生") == ("生", False))
    assert show("生") == ("生", False)
    assert len(searches) == 1


def test_damaged_fonts_are_passed_over(tmp_path):
    (tmp_path / "cut short.ttc").write_bytes(CHINESE_FONT.read_bytes()[:5000])
    (tmp_path / "empty.otf").touch()
    (tmp_path / "gone.ttf").symlink_to("nowhere")
    (tmp_path / "whole.ttc").symlink_to(CHINESE_FONT)
    (font,) = fonts.find_system_fonts(set(map(ord, "生ゲ라\U00013000")), [str(tmp_path)])
    assert (Path(font.path).name, font.index) == ("whole.ttc", 0)


@pytest.mark.parametrize("text", ["a##b", "###", "C#"])
def test_a_label_draws_every_hash_sign_with_no_gap(show, text):
    def drawn(draw, words):
        canvas = imgui.get_window_draw_list()
        first = len(canvas.vtx_buffer)
        imgui.set_cursor_pos((20, 40))
        draw(words)
        return [tuple(canvas.vtx_buffer[at].pos) for at in range(first, len(canvas.vtx_buffer))]

    show(text)
    imgui.new_frame()
    imgui.begin("text")
    as_label = drawn(
        lambda label: imgui.selectable(label, False), f"{widgets.as_label(text)}###name"
    )
    as_text = drawn(imgui.text_unformatted, text)
    imgui.end()
    imgui.end_frame()
    assert as_label == as_text and len(as_text) == 4 * len(text)
