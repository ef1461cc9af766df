"""A zip is opened where it lies, with any rules in it, and a bad one is refused."""

import io
import zipfile

import pytest
from helpers.rule_samples import PATTERN, isolated_home, ripen, ripened, zipped

import lifescope as ls
from lifescope.engine import create
from lifescope.engine.system.errors import ChoiceError
from lifescope.engine.world import automaton_of


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    yield from isolated_home(tmp_path, monkeypatch)


def test_a_zip_of_several_patterns_lists_them_and_opens_each(tmp_path):
    members = {"a/one.rle": "o!", "two": "2o!", "README": "Hello", "notes.txt": "Hi", "go.py": ""}
    path = zipped(tmp_path / "some.zip", members | {"__MACOSX/._two": "\0", ".DS_Store": "\0"})
    with pytest.raises(ChoiceError, match=r"holds 2 patterns \(a/one.rle, two\)") as refusal:
        ls.load(path)
    assert [ls.load(choice).population for choice in refusal.value.choices] == [1, 2]
    assert "zip" in automaton_of(ls.load(path / "two")).origin.loss
    with pytest.raises(ChoiceError, match='has no "three"'):
        ls.load(path / "three")
    assert list(tmp_path.glob("**/*.rle")) == []


def test_a_zip_comes_down_a_pipe_too(tmp_path):
    data = zipped(tmp_path / "a.zip", {"a.txt": PATTERN, "Ripen.rule": ripen(3)}).read_bytes()
    assert ripened(create.read(io.BytesIO(data), "standard input")) == 3


def test_any_damage_to_a_zip_gets_one_line_or_changes_nothing(tmp_path):
    whole = zipped(path := tmp_path / "a.zip", {"a": PATTERN, "Ripen.rule": ripen(3)}).read_bytes()
    flipped = (whole[:n] + bytes([whole[n] ^ 0xFF]) + whole[n + 1 :] for n in range(len(whole)))
    for data in (*flipped, *(whole[:n] for n in range(4, len(whole), 7))):
        path.write_bytes(data)
        try:
            assert ripened(ls.load(path)) == 3
        except ls.LifescopeError as error:
            assert "a.zip" in str(error)


def test_zips_past_the_limits_are_refused(tmp_path):
    path = tmp_path / "a.zip"
    with pytest.raises(ls.LimitError, match="over 10,000 files"):
        ls.load(zipped(path, dict.fromkeys(map(str, range(10_001)), ""), zipfile.ZIP_STORED))
    with pytest.raises(ls.LimitError, match="at most 8 MB"):
        ls.load(zipped(path, {"a.rle": PATTERN, "Ripen.rule": "#" * 9_000_000}))
    with pytest.raises(ls.FileError, match="unusually compressed"):
        ls.load(zipped(path, {"a.rle": "o!"}, zipfile.ZIP_BZIP2))
    with pytest.raises(ls.FileError, match="zip inside a zip"):
        ls.load(zipped(path, {"inner.rle": path.read_bytes()}))
