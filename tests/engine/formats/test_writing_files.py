"""A saved world opens again unchanged, and a save that cannot manage that is refused."""

import tracemalloc

import numpy as np
import pytest
from helpers import reference
from helpers.pattern_samples import GLIDER
from helpers.reference import cells_of, random_cells, state_of, world_of
from helpers.strategies import seeds
from hypothesis import given
from hypothesis import strategies as st

import lifescope as ls
from lifescope.engine.formats import rle
from lifescope.engine.formats.catalogue import WRITABLE_FORMATS
from lifescope.engine.pattern_data import Notes
from lifescope.engine.world import automaton_of


@pytest.mark.parametrize("name", ["a.rle", "a.mc"])
@given(
    st.sampled_from([("B3/S23", 2), ("/2/3", 3), ("3/2/256", 256), ("LifeHistory", 7)]),
    st.sampled_from([0, -70, 2**40, -(2**90)]),
    st.sampled_from([0.01, 0.5, 1]),
    st.sampled_from([0, 7, 2**100]),
    seeds,
)
def test_rle_and_macrocell_keep_everything(tmp_path, name, rule, corner, density, generation, seed):
    cells = random_cells(seed, corner, -corner, 150, 70, rule[1], density)
    world = world_of(cells, rule[0], generation)
    automaton_of(world).notes = Notes("Näme", "Someone", ("one", "", "  indented", "XRLE Pos=1,1"))
    path = tmp_path / (name + ".gz" * (seed % 2))
    world.save(path)
    assert state_of(ls.load(path)) == (rule[0], generation, cells)
    assert automaton_of(ls.load(path)).notes == automaton_of(world).notes


def peak_bytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_soup_goes_to_macrocell_and_back_near_its_budget(tmp_path):
    """Saving may take ten bytes of memory for each byte of cells, and a few batches more."""
    world, path = ls.soup(2048, seed=1, memory="5MB"), tmp_path / "a.mc"
    assert peak_bytes(lambda: world.save(path)) < 15_000_000
    assert np.array_equal(ls.load(path, memory="5MB").to_array(), world.to_array())


@pytest.mark.parametrize("name", ["a.mc", "a.npy"])
@pytest.mark.parametrize(("rule", "least"), [("B3/S23", 200_000), ("345/2/8", 650_000)])
def test_what_a_budget_lets_be_saved_it_lets_be_opened(tmp_path, name, rule, least):
    cells = ls.soup(600, seed=1, rule=rule).step(6).to_array()
    outcomes = set()
    for memory in (round(least * 1.2**n) for n in range(20)):
        try:
            ls.from_array(cells, rule=rule, memory=memory).save(tmp_path / name)
        except ls.LimitError as error:
            assert ".rle" in str(error) and not list(tmp_path.iterdir())
            outcomes.add("refused")
        else:
            world = ls.load(tmp_path / name, rule=rule, memory=memory)
            assert world.population == np.count_nonzero(cells)
            outcomes.add("saved")
            break
    assert outcomes == {"refused", "saved"}


def test_a_large_soup_survives_every_format(tmp_path):
    world = ls.soup(700, 600, seed=1, edges="open")
    for name in ("a.rle", "a.cells", "a.lif", "A.CELLS.GZ"):
        world.save(tmp_path / name)
        assert np.array_equal(ls.load(tmp_path / name).to_array(), world.to_array())
    assert ls.load(tmp_path / "a.lif").bounds == world.bounds
    assert automaton_of(ls.load(tmp_path / "a.cells")).notes == automaton_of(world).notes
    assert max(map(len, (tmp_path / "a.rle").read_text().splitlines())) <= 70


@pytest.mark.parametrize("name", [f"a{one.suffixes[0]}" for one in WRITABLE_FORMATS])
def test_an_empty_world_survives_every_format(name, tmp_path):
    ls.parse("o!").step().save(tmp_path / name)
    assert ls.load(tmp_path / name).population == 0


@pytest.mark.parametrize("text_format", WRITABLE_FORMATS, ids=lambda one: one.name)
def test_the_cells_survive_every_format_with_all_the_states_that_it_holds(text_format, tmp_path):
    rule, states = ("345/2/4", 4) if text_format.holds_rule else ("B3/S23", 2)
    world = world_of(random_cells(1, -5, 3, 40, 30, states), rule)
    world.save(path := tmp_path / f"a{text_format.suffixes[0]}")
    assert np.array_equal(ls.load(path).to_array(), world.to_array())


def test_far_apart_cells_cost_no_more_than_near_ones(tmp_path):
    text = f"3o{2**40}b3o{2**41}$3o!"
    world = ls.parse(text, memory="5MB").step(2)
    world.save(tmp_path / "far.rle")
    assert (tmp_path / "far.rle").read_text().endswith(text + "\n")
    with pytest.raises(ls.FileError, match=r"save as \.rle"):
        world.save(tmp_path / "far.cells")
    with pytest.raises(ls.LimitError):
        world.to_array()


@pytest.mark.parametrize(
    "name", [f"a{one.suffixes[0]}" for one in WRITABLE_FORMATS if not one.holds_rule]
)
@pytest.mark.parametrize(
    ("rule", "lost"), [("/2/3", "3 states"), ("B36/S23", "rule"), ("B3/S23:T9,9", "edges")]
)
def test_a_format_that_would_lose_something_is_refused(name, rule, lost, tmp_path):
    with pytest.raises(ls.FileError, match=rf"{lost}.*save as \.rle"):
        ls.parse("3o!", rule=rule).save(tmp_path / name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["a.rle", "a.mc", "a.cells"])
def test_notes_stay_text(name, tmp_path):
    world = world_of(GLIDER)
    automaton_of(world).notes = Notes("a\nx = 1, y = 1\n5o!", "b\rOOOO", ("c\r\nOO\x0cO\0",))
    world.save(tmp_path / name)
    assert cells_of(ls.load(tmp_path / name)) == GLIDER


@pytest.mark.parametrize("name", ["a.rle", "a.mc", "a.cells"])
def test_notes_are_never_unwrapped(name, tmp_path):
    world = world_of(GLIDER)
    automaton_of(world).notes = Notes(comments=("x = 1, y = 1, rule = B2/S", "```", "> 5o!", "##."))
    world.save(tmp_path / name)
    assert ls.load(tmp_path / name) == world


def test_a_latin_1_comment_survives_a_save(tmp_path):
    (tmp_path / "in.rle").write_bytes(b"#C caf\xe9\nx = 1, y = 1\no!")
    ls.load(tmp_path / "in.rle").save(tmp_path / "out.rle")
    assert b"#C caf\xe9\n" in (tmp_path / "out.rle").read_bytes()


def test_a_failed_save_leaves_the_old_file_and_no_other(tmp_path, monkeypatch):
    def fail(*_, **__):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "a.rle").write_text("old")
    # The writer asks for the runs after it has written the header.
    monkeypatch.setattr(rle, "runs_of", fail)
    with pytest.raises(ls.FileError, match="No space left"):
        ls.load("glider").save(path)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_saving_keeps_a_link_and_the_permissions(tmp_path):
    (real := tmp_path / "real.rle").write_text("old")
    real.chmod(0o600)
    (link := tmp_path / "link.rle").symlink_to(real)
    ls.load("glider").save(link)
    assert link.is_symlink() and real.stat().st_mode & 0o777 == 0o600
    assert reference.cells_of(ls.load(real)) == GLIDER


def test_with_the_working_folder_gone_a_full_path_works_and_a_relative_one_gets_a_line(
    tmp_path, monkeypatch
):
    (tmp_path / "a.rle").write_text("x = 3, y = 3, rule = B3/S23\nbo$2bo$3o!\n")
    (gone := tmp_path / "gone").mkdir()
    monkeypatch.chdir(gone)
    gone.rmdir()
    world = ls.load(tmp_path / "a.rle")
    world.save(tmp_path / "b.rle")
    assert cells_of(ls.load(tmp_path / "b.rle")) == cells_of(ls.load("glider")) == GLIDER
    for attempt in (ls.load, world.save):
        with pytest.raises(ls.FileError, match="the working folder is gone; give the full path"):
            attempt("../a.rle")


class Tensor:
    """A stand-in for a torch tensor, which has its own dtypes and converts only from the CPU."""

    dtype = "torch.float32"

    def __init__(self, cells, device="cpu"):
        self.cells, self.device = cells, device

    def __array__(self, dtype=None, copy=None):
        if self.device != "cpu":
            raise TypeError(f"can't convert {self.device} device type tensor to numpy")
        return self.cells


def test_a_world_on_the_plane_is_refused_as_npy_unless_it_came_from_an_array(tmp_path):
    path = tmp_path / "a.npy"
    for world in (ls.load("glider"), ls.soup(9, seed=1, edges="open")):
        with pytest.raises(ls.FileError, match=r"cannot hold the unbounded plane; save as \.rle"):
            world.save(path)
    assert not path.exists()
    blinker = np.pad(np.ones((1, 3), np.float32), 2)
    ls.from_array(Tensor(blinker), edges="open").step().copy().save(path)
    assert np.load(path).dtype == np.float32 and np.load(path).tolist() == [[1], [1], [1]]
    with pytest.raises(ls.OptionError, match="can't convert cuda:0"):
        ls.from_array(Tensor(blinker, "cuda:0"))


@pytest.mark.parametrize("dtype", [bool, ">i2", np.float64])
def test_an_array_of_many_bands_is_saved_as_numpy_saves_it(tmp_path, dtype):
    cells = np.random.default_rng(1).integers(0, 2, (70_000, 3)).astype(dtype)
    ls.from_array(cells).save(tmp_path / "ours.npy")
    np.save(tmp_path / "theirs.npy", cells)
    assert (tmp_path / "ours.npy").read_bytes() == (tmp_path / "theirs.npy").read_bytes()


def test_saving_truly_dead_edges_notes_that_golly_cannot_open_them(tmp_path, caplog):
    ls.parse("o!", rule="B0/S:P4,4").save(tmp_path / "golly.rle")
    ls.parse("o!", rule="B0/S", size=4).save(tmp_path / "ours.rle")
    (message,) = caplog.messages
    assert message.startswith("lifescope: Golly cannot open ours.rle")
