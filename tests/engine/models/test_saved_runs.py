"""`Simulation.save` and `restore`: a run resumes exactly, and a bad file changes nothing."""

import enum
import io
import json
import pickle
import tracemalloc
import zipfile
from collections import deque, namedtuple
from dataclasses import dataclass, field

import numpy as np
import pytest
from helpers.paths import ROOT
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as st_numpy

import lifescope as ls

HEADER = "lifescope-run.json"
Wind = namedtuple("Wind", "east north")


class Season(enum.Enum):
    DRY, WET = 1, 2


@dataclass(frozen=True, slots=True)
class Ember:
    at: tuple
    heat: float


@dataclass
class Land:
    fuel: np.ndarray
    wind: Wind
    season: Season = Season.DRY
    embers: list = field(default_factory=list)
    recent: deque = field(default_factory=lambda: deque(maxlen=2))


def wildfire(seed=1, side=5):
    """Return a model whose state changes its dtypes, lengths and classes as it runs."""

    def setup(rng, side):
        return Land(rng.integers(9, size=(side, side)), Wind(0, 1))

    def step(land, rng, generation, loss):
        land.fuel = (land.fuel * (1 - loss) + rng.random(land.fuel.shape)).T
        land.wind = Wind(land.fuel.sum(), 10**40 + generation)
        land.embers.append(Ember((generation, 1j), land.fuel.astype(np.float32)[0, 0]))
        land.recent.append(land.fuel)
        land.season = Season.WET

    parameters = {"loss": (0.0, 1.0, 0.1), "side": (1, 99, side)}
    measures = {"fuel": lambda land: land.fuel.sum()}
    view = ls.Layer("fuel")
    return ls.Simulation(None, step, view, parameters, measures, setup=setup, seed=seed)


def everything_in(simulation):
    with np.printoptions(precision=17):
        own = simulation.generation, simulation.seed, simulation.parameters
        return repr((*own, simulation.state, simulation.measured))


def resumed(make, path, before=3, after=4):
    """Return a model that ran without a break, and a new one that was restored half way."""
    whole, other = make().step(before), make()
    whole.save(path)
    return whole.step(after), other.restore(path).step(after)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.npz"


def test_a_run_resumes_with_its_seed_parameters_and_measures(path):
    saved = wildfire(seed=5, side=3).step(2)
    saved.parameters["loss"] = 0.3
    saved.step(2).save(path)
    other = wildfire(seed=6).step(7).restore(path)
    assert everything_in(other) == everything_in(saved)
    assert everything_in(other.step(3)) == everything_in(saved.step(3))
    assert other.measured["generation"].tolist() == list(range(8))
    assert other.state.recent[-1] is other.state.fuel
    assert everything_in(other.reset()) == everything_in(saved.reset())


def test_a_run_resumes_if_its_seed_changed_after_setup_drew_the_shapes(path):
    def make(seed):
        return ls.Simulation(
            setup=lambda rng: [rng.random(rng.integers(5, 500))], step=list, seed=seed
        )

    saved = make(1).step(2)
    saved.seed = 2
    saved.save(path)
    assert everything_in(make(3).restore(path)) == everything_in(saved)


def test_a_file_of_version_1_still_resumes():
    restored = wildfire().restore(ROOT / "tests/saved/run-1/wildfire.npz")
    assert everything_in(restored.step(2)) == everything_in(wildfire(seed=5, side=3).step(4))


LEAVES = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False)
    | st.text(max_size=3)
    | st_numpy.from_dtype(np.dtype(np.float32))
    | st_numpy.arrays(st_numpy.scalar_dtypes(), st_numpy.array_shapes(min_dims=0, min_side=0))
)
TREES = st.recursive(
    LEAVES,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.tuples(inner, inner)
        | st.dictionaries(st.integers() | st.text(max_size=2), inner, max_size=3)
    ),
    max_leaves=6,
)


def exactly(part):
    if isinstance(part, np.ndarray | np.generic):
        return type(part), part.dtype, part.shape, part.tobytes()
    if isinstance(part, list | tuple | dict):
        return type(part), [exactly(one) for one in (part.items() if type(part) is dict else part)]
    return repr(part)


@given(TREES, TREES)
@settings(max_examples=30, derandomize=True, deadline=None)
def test_any_state_that_a_model_comes_to_is_restored_exactly(tmp_path_factory, first, later):
    path = tmp_path_factory.getbasetemp() / "any.npz"
    saved, other = (ls.Simulation([pickle.loads(pickle.dumps(first))], len) for _ in range(2))
    saved.state = [later]
    saved.save(path)
    assert exactly(other.restore(path).state) == exactly([later])


def test_masked_arrays_keep_their_masks_and_the_values_under_them(path):
    def step(depth, generation):
        depth += np.uint8(1)
        depth[generation] = np.ma.masked

    whole, other = resumed(lambda: ls.Simulation(np.ma.zeros(9, np.uint8), step), path)
    assert other.state.data.tolist() == whole.state.data.tolist()
    assert other.state.mask.tolist() == whole.state.mask.tolist()


def test_a_grid_is_restored_only_onto_its_own_map(path):
    gridkit = pytest.importorskip("gridkit")

    def make(left=0):
        grid = gridkit.BoundedRectGrid(np.eye(3), bounds=(left, 0, left + 3, 3), crs=32631)
        return ls.Simulation([grid], lambda grids: [*grids, grids[-1].update(grids[-1].data + 1)])

    whole, other = resumed(make, path)
    assert [one.data.tolist() for one in other.state] == [one.data.tolist() for one in whole.state]
    assert other.state[2].bounds == (0, 0, 3, 3) and other.state[2].crs.to_epsg() == 32631
    with pytest.raises(ls.FileError, match=r"over \(0, 0, 3, 3\).* over \(3, 0, 6, 3\)"):
        make(left=3).restore(path)


def test_a_data_array_keeps_its_coordinates_and_its_date(path):
    xarray = pytest.importorskip("xarray")

    def make():
        places = {"y": [5.0, 4.0], "x": ["a", "b"], "time": np.datetime64("2020-01-01", "ns")}
        heat = xarray.DataArray(np.eye(2), places, ("y", "x"), "heat", {"units": "K"})
        day = np.timedelta64(1, "D")
        return ls.Simulation(heat, lambda heat: (heat * 1.1).assign_coords(time=heat.time + day))

    whole, other = resumed(make, path)
    xarray.testing.assert_identical(other.state, whole.state)


def with_ghost_cells():
    padded = np.zeros((5, 5))

    def update(_):
        padded[0] += 1
        padded[1:] += padded[:-1]

    return ls.Simulation(padded[1:-1, 1:-1], update)


def with_new_views():
    def step(state):
        padded = state["padded"] + 1
        padded[1:-1] += state["inner"].sum()
        state["padded"][1] = padded[2]
        return {"padded": padded, "inner": padded[1:-1], "sum": state["inner"].sum()}

    return ls.Simulation({"padded": np.zeros(5), "inner": np.zeros(3)}, step, view=np.diag)


def with_one_array_twice():
    start = np.ones((2, 2))
    return ls.Simulation((start, start), lambda pair: (pair[0] + pair[1], pair[0]), view=max)


def with_a_method_and_a_generator():
    class Walk:
        def __init__(self):
            self.cells, self.rng, self.time = np.zeros((2, 2)), np.random.default_rng(1), 0

        def step(self, _):
            self.time += 1
            self.cells = self.cells + self.time * self.rng.random()

    walk = Walk()
    return ls.Simulation(walk.cells, walk.step)


@pytest.mark.parametrize(
    "make", [with_ghost_cells, with_new_views, with_one_array_twice, with_a_method_and_a_generator]
)
def test_aliases_and_shared_memory_resume_exactly(make, path):
    whole, other = resumed(make, path)
    assert exactly(other.state) == exactly(whole.state)
    assert exactly(whole.restore(path).step(4).state) == exactly(other.state)


def test_restoring_leaves_alone_a_result_that_the_user_kept(path):
    simulation = ls.Simulation(np.zeros((2, 2)), lambda cells: cells + 1)
    simulation.step().save(path)
    kept = simulation.step().state
    assert simulation.restore(path).state.max() == 1 and kept.max() == 2


def test_a_state_that_cannot_be_saved_is_named_and_the_old_file_stays(path):
    path.write_text("old")
    with pytest.raises(ls.OptionError, match=r"state\['seen'\] is of the type set"):
        ls.Simulation({"seen": {1}}, len).save(path)
    assert path.read_text() == "old"


@pytest.mark.parametrize(
    ("state", "options", "message"),
    [
        ({"u": np.ones((2, 3))}, {}, r"state\['u'\] is a float64 array of shape \(2, 2\), and"),
        ({"u": np.ones((2, 2), "f4")}, {}, "the model's is a float32 array"),
        ({"v": np.ones((2, 2))}, {}, "its state is a dict with the keys 'u', and"),
        ((np.ones((2, 2)),), {}, "the model's is a tuple of length 1"),
        ({"u": np.ones((2, 2))}, {"parameters": {"by": True}}, "its parameters are none"),
        ({"u": np.ones((2, 2))}, {"measures": {"n": len}}, "its measures are none"),
    ],
)
def test_the_run_of_another_model_is_refused(path, state, options, message):
    ls.Simulation({"u": np.zeros((2, 2))}, lambda state: state).step().save(path)
    other = ls.Simulation(state, lambda state, **_: state, **options).step(2)
    before = everything_in(other)
    with pytest.raises(ls.FileError, match="does not fit this model.*" + message):
        other.restore(path)
    assert everything_in(other) == before


def rewrite(path, change):
    """Let `change` edit the dict of a saved run's members, in which the header is parsed."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members[HEADER] = json.loads(members[HEADER])
    change(members)
    members[HEADER] = json.dumps(members[HEADER])
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)


def as_npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


class Trap:
    def __reduce__(self):
        return pytest.fail, ("the file's code ran",)


def claiming(shape):
    header = {"descr": "<f8", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file := io.BytesIO(), header)
    return file.getvalue() + bytes(72)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda members: members[HEADER].update(version=2), "newer version"),
        (lambda members: members[HEADER].update(generation=-1), "damaged"),
        (lambda members: members[HEADER]["state"].update(type="Popen"), "holds a Popen"),
        (lambda members: members[HEADER]["state"]["attributes"].update(__class__=1), "damaged"),
        (lambda members: members.pop("0.npy"), "damaged"),
        (lambda members: members.update({"0.npy": as_npy(np.zeros((4, 4)))}), "damaged"),
        (lambda members: members.update({"0.npy": as_npy(np.array([Trap()]))}), "damaged"),
        (lambda members: members.update({"0.npy": claiming((10**6, 10**6))}), "damaged"),
    ],
)
def test_an_altered_file_is_refused_and_changes_nothing(path, change, message):
    wildfire(seed=5, side=3).step(2).save(path)
    rewrite(path, change)
    other = wildfire().step()
    before, state = everything_in(other), other.state
    with pytest.raises(ls.FileError, match=message):
        other.restore(path)
    assert everything_in(other) == before and other.state is state
    assert everything_in(other.reset().step(2)) == everything_in(wildfire().step(2))


def test_a_file_that_is_cut_or_has_a_wrong_byte_never_gives_a_wrong_run(path):
    saved, rng = wildfire().step(2), np.random.default_rng(1)
    saved.save(path)
    data, other = path.read_bytes(), wildfire(seed=2)
    for at in rng.integers(len(data), size=30):
        for damaged in data[:at], data[:at] + bytes([data[at] ^ 16]) + data[at + 1 :]:
            path.write_bytes(damaged)
            expected = everything_in(other)
            try:
                other.restore(path)
                expected = everything_in(saved)
            except (ls.FileError, ls.LimitError) as error:
                assert str(path) in str(error)
            assert everything_in(other) == expected
            other.step()


@pytest.mark.parametrize("admits_its_size", [True, False])
def test_a_small_file_that_expands_vastly_is_refused_without_the_memory(path, admits_its_size):
    simulation = ls.Simulation(np.zeros((3, 3)), abs, memory="1MB")
    simulation.save(path)
    small = as_npy(simulation.state)
    rewrite(path, lambda members: members.update({"0.npy": small + bytes(30_000_000)}))
    if not admits_its_size:
        sizes = (size.to_bytes(4, "little") for size in (len(small) + 30_000_000, len(small)))
        path.write_bytes(path.read_bytes().replace(*sizes))
    tracemalloc.start()
    try:
        with pytest.raises(ls.LimitError if admits_its_size else ls.FileError):
            simulation.restore(path)
        assert tracemalloc.get_traced_memory()[1] < 3_000_000
    finally:
        tracemalloc.stop()


def test_each_kind_of_file_is_named_when_it_goes_to_the_wrong_place(path):
    simulation = wildfire()
    with pytest.raises(ls.FileError, match="no such file"):
        simulation.restore(path)
    np.savez(path, fuel=np.eye(3))
    with pytest.raises(ls.FileError, match="is not a saved run"):
        simulation.restore(path)
    ls.from_array(np.eye(3)).save(path)
    with pytest.raises(ls.FileError, match="holds a world"):
        simulation.restore(path)
    simulation.save(path)
    with pytest.raises(ls.FileError, match=r"is a saved run of a model.*restore"):
        ls.load(path)
    with pytest.raises(ls.FileError, match=r"a run is saved as \.npz"):
        simulation.save(path.with_suffix(".pkl"))
