"""The library's folders, their cache, its search and its tree, with no window."""

import gzip
import os
import random
import shutil
import tracemalloc
import zipfile
from pathlib import Path

import pytest
from helpers import golly
from helpers.desktop import eventually

import lifescope as ls
from lifescope.engine.system.memory import Budget
from lifescope.viewer.document.services import Mailbox
from lifescope.viewer.view.themes import THEMES
from lifescope.viewer.workspace.library import Entry, Library, cache, previews
from lifescope.viewer.workspace.library.entries import Metadata
from lifescope.viewer.workspace.library.search import Catalogue, words_of

FLIP = "@RULE Flip\n@TABLE\nn_states:3\nneighborhood:vonNeumann\nsymmetries:none\n1,0,0,0,0,2\n"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")


def indexed(*folders, library=None):
    library = library or Library(Mailbox(lambda: None))
    library.scan([str(folder) for folder in folders])
    eventually(lambda: not library.is_indexing)
    library.update()
    return library


def found(library, query):
    library.query = query
    library.update()
    return [row.name for row in library.rows]


def own(library):
    library.query = ""
    return {entry.name: entry for entry in library.matches() if entry.file}


@pytest.fixture
def read(monkeypatch):
    """The names of the files that are read, which is done in this process to save time."""
    names = []

    def read_here(_, file):
        names.append(Path(file).name)
        return list(previews.describe_file(Path(file)))

    monkeypatch.setattr(previews.PreviewProcess, "read", read_here)
    return names


@pytest.fixture(scope="module")
def with_golly(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        return indexed(golly.PATTERNS / "Life")


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("glider", "glider"),
        ("Kok's galaxy", "koks-galaxy"),
        ("KOK\u2019S, GALAXY!", "koks-galaxy"),
        ("galaxy kok", "koks-galaxy"),
        ("snark", "snark"),
        ("eater", "eater-1"),
        ("Eater2", "eater-2"),
        ("fishhook", "eater-1"),
        ("SPACESHIP eppstein", "weekender"),
        ("lightweight", "lwss"),
        ("rpentomino", "r-pentomino"),
        ("gosper gun", "gosper-glider-gun"),
        ("ship", "ship"),
        ("breeder.lif", "breeder.lif"),
    ],
)
def test_the_best_match_comes_first(with_golly, query, first):
    assert found(with_golly, query)[0] == first


def test_a_folders_name_finds_all_that_it_holds(with_golly):
    guns = {path.name for path in (golly.PATTERNS / "Life/Guns").glob("*.rle")}
    assert guns | {"gosper-glider-gun"} <= set(found(with_golly, "Guns")[: len(guns) + 12])


def test_the_search_agrees_with_looking_at_every_word():
    draw = random.Random(1)

    def text(count):
        return " ".join("".join(draw.choices("abcde", k=4)) for _ in range(count))

    entries = [
        Entry(text(1), "/", (text(1),), "/a", Metadata(author=text(1), words=text(9)))
        for _ in range(1000)
    ]
    catalogue = Catalogue(entries)
    for _ in range(20):
        terms = [word[: draw.randint(2, 4)] for word in text(2).split()]
        expected = {
            entry
            for entry in entries
            for words in [(entry.name, *entry.folders, *" ".join(entry.metadata).split())]
            if "".join(terms) in entry.name
            or all(
                any(word.startswith(term) for word in words) or (term in entry.name and term[2:])
                for term in terms
            )
        }
        assert set(catalogue.search(" ".join(terms))) == expected


def test_words_lose_their_case_accents_and_punctuation():
    assert words_of("Ekström's P46_gun (2c/5) 滑翔") == [
        *("ekstroms", "p", "46", "gun", "2", "c", "5", "滑", "翔")
    ]


def test_every_kind_of_file_is_read_or_set_apart_with_its_reason(tmp_path):
    comments = "#C filler\n" * 2000 + "#C Zanzibar\n"
    write(tmp_path, {"long.rle": f"#O Ada\n{comments}x = 3, y = 1\n3o!", "diary.rle": "Dear diary"})
    write(tmp_path, {"lost.rle": "x = 1, y = 1, rule = Lost\nA!", "cut.zip": "PK\3\4", "a.txt": ""})
    shutil.copy(golly.PATTERNS / "Life/Breeders/breeder.lif", tmp_path)
    (tmp_path / "gone.rle").symlink_to("nowhere")
    (tmp_path / "loop").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "pipe.rle")
    for name, others in (("single.zip", {}), ("several.zip", {"bar.rle": "3o!", "bad.rle": "?"})):
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            members = {"Flip.rule": FLIP, "in/two.rle": "x = 2, y = 1, rule = Flip\nAB!"} | others
            for member, text in members.items():
                archive.writestr(member, text)

    library = indexed(tmp_path)
    entries = own(library)
    problems = {
        name: entry.metadata.problem for name, entry in entries.items() if entry.metadata.problem
    }
    assert problems.keys() == {"diary.rle", "lost.rle", "cut.zip", "gone.rle", "bad.rle"}
    assert "not a pattern" in problems["diary.rle"] and "Lost" in problems["lost.rle"]
    assert "damaged" in problems["cut.zip"] and "No such file" in problems["gone.rle"]
    assert len(entries) == 10 and entries["two.rle"].folders[1:] == ("several.zip", "in")
    assert found(library, "zanzibar ada") == ["long.rle"]
    assert found(library, "diary") == ["Cannot be opened"]
    library.toggle()
    assert found(library, "diary") == ["Cannot be opened", "diary.rle"]

    pair = previews.decode_thumbnail(entries["single.zip"].metadata.thumbnail)
    assert pair.runs == [[0, 0, 1, 1], [1, 0, 1, 2]]
    assert all(len(set(pair.colours[theme.name])) == 3 for theme in THEMES)
    assert 10 < len(previews.decode_thumbnail(entries["breeder.lif"].metadata.thumbnail).runs) < 800
    assert entries["two.rle"].read(Budget.of()).rule.name == "Flip"
    assert ls.load(entries["bar.rle"].path).population == 3


@pytest.mark.parametrize("name", ["huge.rle", "huge.rle.gz"])
def test_a_huge_file_gives_its_comments_in_little_memory(tmp_path, name):
    with (gzip.open if name.endswith("gz") else open)(tmp_path / name, "wb") as file:
        file.write(b"#N Vast\n#C Endless\nx = 0, y = 0\n" + b"obobobobo$\n" * 3_000_000)
    tracemalloc.start()
    (metadata,) = previews.describe_file(tmp_path / name)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (metadata.title, metadata.comments, metadata.problem) == ("Vast", "Endless", "")
    assert peak < 16e6


def test_there_is_no_cap_on_files(tmp_path, monkeypatch):
    monkeypatch.setattr(previews.PreviewProcess, "read", lambda *_: [Metadata(words="quagga")])
    write(tmp_path, {f"{number // 2}/{number}.rle": "" for number in range(5100)})
    assert len(found(indexed(tmp_path), "quagga")) == 5100


def test_only_what_has_changed_is_read_again(tmp_path, read):
    write(tmp_path, {f"{name}.rle": "#C quagga\n3o!" for name in "abc"})
    first = indexed(tmp_path)
    read.clear()
    assert found(indexed(tmp_path), "quagga") == ["a.rle", "b.rle", "c.rle"] and not read

    times = (tmp_path / "a.rle").stat()
    write(tmp_path, {"a.rle": "#C zebras\n3o!", "new/d.rle": "#C quagga\n3o!"})
    os.utime(tmp_path / "a.rle", ns=(times.st_atime_ns, times.st_mtime_ns))
    (tmp_path / "b.rle").unlink()
    assert found(indexed(tmp_path), "quagga") == ["c.rle", "d.rle"] and read == ["a.rle", "d.rle"]
    # The window that was open all along sees the same, and what it then saves is as good.
    assert found(indexed(tmp_path, library=first), "zebra") == ["a.rle"]
    read.clear()
    assert own(indexed(tmp_path)).keys() == {"a.rle", "c.rle", "d.rle"} and not read


def test_a_file_is_tried_again_once_its_rule_may_have_come(tmp_path, read):
    write(tmp_path, {"a.rle": "x = 1, y = 1, rule = Flip\nA!"})
    assert own(indexed(tmp_path))["a.rle"].metadata.problem
    write(tmp_path, {"Flip.rule": FLIP})
    assert own(indexed(tmp_path))["a.rle"].metadata.summary == "1 × 1 · Flip"


@pytest.mark.parametrize("harm", ["deleted", "cut", "altered", "noise", "a folder", "old"])
def test_a_cache_in_any_state_gives_the_same_library(tmp_path, read, monkeypatch, harm):
    write(tmp_path, {"a.rle": "#C quagga\n3o!"})
    with zipfile.ZipFile(tmp_path / "b.zip", "w") as archive:
        for member in ("c.rle", "d.rle"):
            archive.writestr(member, "#C quagga\n3o!")
    indexed(tmp_path)
    data = (path := cache.path_for(str(tmp_path))).read_bytes()
    path.unlink()
    if harm == "a folder":
        path.mkdir()
    elif harm == "old":
        path.write_bytes(data)
        monkeypatch.setattr(cache, "_FORMAT", 0)
    elif harm != "deleted":
        altered, noise = data.replace(b"quagga", b"zebras"), random.Random(1).randbytes(999)
        path.write_bytes({"cut": data[:-30], "altered": altered, "noise": noise}[harm])
    read.clear()
    assert found(indexed(tmp_path), "quagga") == ["a.rle", "c.rle", "d.rle"] and "b.zip" in read


def test_a_reader_that_dies_costs_one_file(tmp_path):
    write(tmp_path, {"a.rle": "#N A\n3o!"})
    files, path = previews.PreviewProcess(), str(tmp_path / "a.rle")
    files.read(path)
    files.kill()
    assert files.read(path)[0].problem and files.read(path)[0].title == "A"
    files.close()


def test_folders_make_a_tree_that_the_arrows_walk(tmp_path, read):
    write(tmp_path, {"one/guns/a.rle": "3o!", "one/b.rle": "3o!", "one/two/c.rle": "3o!"})
    library = indexed(tmp_path / "one", tmp_path / "one/two", tmp_path / "unplugged")
    names = found(library, "")
    assert names[:2] == ["Add a folder…", "Add Golly's collection"]
    assert names[2:6] == ["one", "two", "unplugged", "Built in"] and names[-1] == "Cannot be opened"
    assert [row.count for row in library.rows[2:5]] == [2, 1, 0]
    for _ in range(4):
        library.expand()
    assert found(library, "")[2:7] == ["one", "guns", "a.rle", "b.rle", "two"]

    write(tmp_path, {"one/guns/0.rle": "3o!"})
    assert indexed(tmp_path / "one", library=library).chosen.name == "a.rle"
    library.collapse()
    library.collapse()
    assert library.chosen.name == "guns" and "a.rle" not in found(library, "")
