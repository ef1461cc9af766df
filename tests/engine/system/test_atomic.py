"""Drafts, and names that are free."""

import errno
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from lifescope.engine.system import atomic

WRITER = """
import sys
from pathlib import Path
from lifescope.engine.system import atomic
with atomic.replacing(Path(sys.argv[1])) as file:
    print(flush=True)
    file.write(sys.stdin.buffer.read())
"""


def writer_of(path):
    """A process that is in the middle of writing `path`."""
    command = [sys.executable, "-c", WRITER, path]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    process.stdout.readline()
    return process


def age(path, hours):
    then = time.time() - 3600 * hours
    os.utime(path, (then, then))


def test_the_first_write_sweeps_a_killed_writers_draft_but_not_a_live_ones(tmp_path):
    with writer_of(tmp_path / "slow.rle") as slow, writer_of(tmp_path / "killed.rle") as killed:
        killed.kill()
        killed.wait()
        drafts = list(tmp_path.iterdir())
        assert len(drafts) == 2
        age(next(draft for draft in drafts if f"-{slow.pid}-" in draft.name), hours=100)
        with atomic.replacing(tmp_path / "ours.rle"):
            pass
        slow.communicate(b"3o!")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["ours.rle", "slow.rle"]
    assert (tmp_path / "slow.rle").read_bytes() == b"3o!"


@pytest.mark.parametrize(
    ("name", "hours", "stays"),
    [
        (".lifescope-0123456789ab.tmp", 2, True),
        (".lifescope-0123456789ab.tmp", 30, False),
        (".lifescope-00000000-999999999-0123456789ab.tmp", 2, True),
        (".lifescope-00000000-999999999-0123456789ab.tmp", 30, False),
        (".lifescope-notes.tmp", 30, True),
    ],
)
def test_drafts_of_the_release_and_of_other_machines_go_by_age(tmp_path, name, hours, stays):
    (tmp_path / name).touch()
    age(tmp_path / name, hours)
    atomic.remove_abandoned_drafts(tmp_path)
    atomic.remove_abandoned_drafts(tmp_path / "missing")
    assert (tmp_path / name).exists() == stays


@pytest.mark.parametrize(
    ("name", "second", "third"),
    [
        ("a.rle", "a-2.rle", "a-3.rle"),
        ("v1.2.rle.gz", "v1.2-2.rle.gz", "v1.2-3.rle.gz"),
        ("v1.2.mc", "v1.2-2.mc", "v1.2-3.mc"),
        ("bare", "bare-2", "bare-3"),
    ],
)
def test_a_free_name_is_numbered_before_its_suffixes(tmp_path, name, second, third):
    assert atomic.free_name(tmp_path / name) == tmp_path / name
    (tmp_path / name).touch()
    assert atomic.free_name(tmp_path / name) == tmp_path / second
    (tmp_path / second).symlink_to("nowhere")
    assert atomic.free_name(tmp_path / name) == tmp_path / third


def test_a_save_waits_for_a_virus_scanner_to_let_go(tmp_path, monkeypatch):
    refusals, replace = [1, 2], Path.replace

    def as_on_windows(draft, target):
        if refusals and refusals.pop():
            raise PermissionError(errno.EACCES, "The process cannot access the file")
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    monkeypatch.setattr(atomic, "_RETRY_SECONDS", (0, 0))
    with atomic.replacing(tmp_path / "saved") as file:
        file.write(b"new")
    refusals += [1, 2, 3]
    with pytest.raises(atomic.WriteError), atomic.replacing(tmp_path / "saved") as file:
        file.write(b"newer")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"new"]
