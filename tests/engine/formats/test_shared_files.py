"""Saving a file that another program tags, reads or writes meanwhile."""

import errno
import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

import lifescope as ls
from lifescope.engine.search.coordinator import Search
from lifescope.viewer.document import recovery

ROOT = "k_lifescope"


@pytest.fixture(scope="module")
def thread():
    with ThreadPoolExecutor(1) as executor:
        ls.search(1, executor=executor)
        yield executor


def set_attribute(path):
    """Change the ctime alone, as an extended attribute does. Not every file system has those."""
    before = path.stat()
    while path.stat().st_ctime_ns == before.st_ctime_ns:
        path.chmod(before.st_mode)


def download_again(path):
    (copy := path.with_name("download")).write_bytes(path.read_bytes())
    copy.replace(path)


def change_and_put_the_time_back(path):
    before = path.stat()
    path.write_bytes(path.read_bytes().replace(b"3", b"4"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    set_attribute(path)


@pytest.mark.parametrize("touch", [set_attribute, download_again])
def test_save_writes_in_place_if_the_content_is_unchanged(drive, tmp_path, touch):
    (path := tmp_path / "a.rle").write_text("3o!")
    driver = drive(ls.load(path))
    for population in (4, 5):
        driver.drag((population, 9))
        touch(path)
        driver.press("Ctrl+S")
        assert not driver.dialog and ls.load(path).population == population


@pytest.mark.parametrize(
    ("has_digest", "touch", "asks"),
    [
        (True, set_attribute, False),
        (True, change_and_put_the_time_back, True),
        (False, None, False),
        (False, change_and_put_the_time_back, True),
    ],
)
def test_a_recovered_tab_knows_whether_its_file_changed(drive, tmp_path, has_digest, touch, asks):
    (path := tmp_path / "a.rle").write_text("3o!")
    first = drive(ls.load(path))
    first.drag((9, 9))
    first.close()
    if not has_digest:
        (file,) = recovery.folder().glob("*.npz")
        saved, status = recovery.read(file), path.stat()
        released_stamp = status.st_size, status.st_mtime_ns, status.st_ctime_ns
        recovery.write(file, replace(saved, origin=replace(saved.origin, stamp=released_stamp)))
    if touch:
        touch(path)
    second = drive(ls.load("block"))
    second.workspace.offer_recovery()
    second.answer()
    second.press("Ctrl+S")
    if asks:
        assert "changed on disk" in second.dialog.text and path.read_text() == "4o!"
    else:
        assert not second.dialog and ls.load(path).population == 4


@pytest.mark.parametrize("touch", [set_attribute, download_again])
def test_a_search_goes_on_if_its_files_content_is_unchanged(thread, tmp_path, touch):
    path = tmp_path / "found.json"
    Search(5, ROOT, path=path).run(thread, on_tick=lambda: touch(path))
    assert json.loads(path.read_text())["soups"] == 5


def test_a_search_notices_a_change_that_keeps_the_size_and_the_time(thread, tmp_path):
    path = tmp_path / "found.json"
    with pytest.raises(ls.FileError, match="something else"):
        Search(5, ROOT, path=path).run(thread, on_tick=lambda: change_and_put_the_time_back(path))
    assert json.loads(path.read_text())["rule"] == "B4/S24"


def hold_open_as_on_windows(monkeypatch, attempts):
    """Make the next so many renames fail as they do while a reader has the file open."""
    left, rename = iter(range(attempts)), Path.replace

    def refusing(draft, target):
        if next(left, None) is not None:
            raise PermissionError(errno.EACCES, "Access is denied")
        return rename(draft, target)

    monkeypatch.setattr(Path, "replace", refusing)


def test_a_search_outlasts_a_reader_that_holds_its_file(thread, tmp_path, monkeypatch):
    path = tmp_path / "found.json"
    hold_open_as_on_windows(monkeypatch, attempts=3)
    found = ls.search(5, ROOT, executor=thread, path=path)
    assert json.loads(path.read_text())["objects"] == found.objects
    assert list(tmp_path.iterdir()) == [path]


def test_a_search_does_not_run_on_unsaved_if_its_file_stays_open(thread, tmp_path, monkeypatch):
    path = tmp_path / "found.json"
    ls.search(5, ROOT, executor=thread, path=path)
    before, clock = path.read_bytes(), time.monotonic
    hold_open_as_on_windows(monkeypatch, attempts=10**6)
    monkeypatch.setattr(time, "monotonic", lambda: 1000 * clock())
    with pytest.raises(ls.FileError, match="close any program that has it open"):
        Search(None, ROOT, path=path).run(thread)
    assert path.read_bytes() == before


def test_a_large_foreign_json_file_is_refused_without_reading_all_of_it(tmp_path):
    with (path := tmp_path / "map.json").open("wb") as file:
        file.write(b'{"version": 1, "objects": [')
        file.truncate(200 << 20)
    before = psutil.Process().io_counters().read_chars
    with pytest.raises(ls.FileError, match="not a search"):
        ls.search(5, path=path)
    assert psutil.Process().io_counters().read_chars - before < 20 << 20


@pytest.mark.parametrize("order", [list, sorted, reversed])
def test_a_large_search_file_carries_on_with_its_keys_reordered(thread, tmp_path, order):
    path = tmp_path / "found.json"
    found = ls.search(5, ROOT, executor=thread, path=path)
    path.write_text(json.dumps(dict(order(json.loads(path.read_text()).items())), indent=20_000))
    assert path.stat().st_size > 4 << 20
    assert Search(5, path=path).findings() == found
