import itertools
import json
import logging
import math
import os
import signal
import subprocess
import sys
from dataclasses import replace
from functools import partial
from importlib.util import find_spec

import psutil
import pytest
from helpers import desktop
from helpers.driver import Driver
from helpers.paths import ROOT
from hypothesis import HealthCheck, settings

from lifescope.engine import automaton
from lifescope.engine.algorithms import auto, loading
from lifescope.engine.algorithms.auto import UniverseFactory, density, selector
from lifescope.engine.algorithms.gpu import process
from lifescope.engine.system import extras

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A shell starts background jobs deaf to Ctrl-C, which tests and their children must hear.
signal.signal(signal.SIGINT, signal.default_int_handler)
# Whichever file dialogs the machine has, tests get the window's own unless they ask.
os.environ["LIFESCOPE_OWN_DIALOGS"] = "1"
# Each test has its own user folders, but all share one cache of compiled code.
os.environ["NUMBA_CACHE_DIR"] = str(ROOT / ".pytest_cache" / "compiled")
# pygfx writes a list of fonts on its first import. A test whose process may not write files needs
# that list to exist, so all tests share one, which is written when this process imports pygfx.
os.environ["PYGFX_DATA_DIR"] = str(ROOT / ".pytest_cache" / "pygfx")
(ROOT / ".pytest_cache" / "pygfx").mkdir(parents=True, exist_ok=True)
if not extras.gridkit_has_wheel() and not find_spec("gridkit"):
    from helpers import without_gridkit

    sys.modules["gridkit"] = without_gridkit


def pytest_addoption(parser):
    parser.addoption(
        "--check",
        action="append",
        metavar="TEXT",
        help="in JupyterLab, run only the checks whose names contain TEXT (may be repeated)",
    )


def pytest_sessionstart():
    """Compile every engine once, before xdist's workers start, so that no test waits for that."""
    loading.fill_cache()


@pytest.fixture(params=["numpy", "numba"])
def engine(request):
    return request.param


@pytest.fixture(params=["numpy", "numba", "hashlife"])
def plane_engine(request):
    return request.param


@pytest.fixture(params=["numpy", "numba", "gpu"])
def board_engine(request):
    return request.param


@pytest.fixture
def sparse(monkeypatch):
    """Make every engine hold bounded grids in tiles, as "auto" does when they are nearly empty."""

    def in_tiles(*given):
        factory = UniverseFactory(*given)
        return replace(factory, is_sparse=factory.suits_tiles)

    monkeypatch.setattr(automaton, "UniverseFactory", in_tiles)


@pytest.fixture
def restless(monkeypatch):
    """Make "auto" move between a board and tiles as often as it can, and return the moves' list."""
    moves = []

    class CheckAfterEverySlice(auto.Policy):
        def advance(self, request):
            was_sparse = self.selector.factory.is_sparse
            self.selector.checks.next_check = 0
            self.inner.advance(request)
            if self.selector.factory.is_sparse != was_sparse:
                moves.append("board" if was_sparse else "tiles")

    usual = auto.policies_for
    monkeypatch.setattr(auto, "policies_for", lambda given: [CheckAfterEverySlice, *usual(given)])
    # Every move seems a gain, and none has to wait for compiled code.
    monkeypatch.setattr(density, "_CLEARLY_CHEAPER", math.inf)
    monkeypatch.setattr(density, "_SAMPLE_COST", 0)
    monkeypatch.setattr(density, "_SECONDS_PER_BLOCK", 0)
    monkeypatch.setattr(selector, "_RULE_COST", 0)
    for module in (loading.BOARD, loading.TILES):
        loading.load(module).result()
    monkeypatch.setattr(UniverseFactory, "suits_gpu", False)
    return moves


@pytest.fixture
def drive():
    drivers = []
    yield lambda *given, **named: drivers.append(Driver(*given, **named)) or drivers[-1]
    for driver in drivers:
        driver.close()


@pytest.fixture(scope="session")
def pretend_driver(tmp_path_factory):
    """`helpers/mock_gpu.c`, as a value for VK_ICD_FILENAMES."""
    library = tmp_path_factory.mktemp("driver") / "pretend_card.so"
    source = ROOT / "tests/helpers/mock_gpu.c"
    subprocess.run(["gcc", "-shared", "-fPIC", "-o", library, source, "-ldl"], check=True)
    driver = {"api_version": "1.3.0", "library_path": str(library)}
    manifest = library.with_suffix(".json")
    manifest.write_text(json.dumps({"file_format_version": "1.0.0", "ICD": driver}))
    return str(manifest)


@pytest.fixture(scope="session")
def display():
    with desktop.screen() as environment:
        yield environment["DISPLAY"]


class MockGpu:
    def __init__(self, lost_while):
        self.lose = lost_while.touch
        self.mend = lost_while.unlink

    @property
    def child(self):
        return psutil.Process(process.stepping_process().pid)


@pytest.fixture
def gpu(pretend_driver, tmp_path, monkeypatch):
    """Put the mock GPU in a new stepping process, which no other test shares."""
    monkeypatch.setenv("VK_ICD_FILENAMES", pretend_driver)
    monkeypatch.setenv("MOCK_GPU_LOST_WHILE", str(tmp_path / "lost"))
    process.stepping_process().end()
    yield MockGpu(tmp_path / "lost")
    process.stepping_process().end()


@pytest.fixture
def screen(display):
    """The environment for programs on a shared virtual screen."""
    return desktop.environment_for(display)


@pytest.fixture(autouse=True)
def own_folders(tmp_path_factory, monkeypatch):
    """Tests neither read nor change the user's settings."""
    on_windows = ["WIN_PD_OVERRIDE_LOCAL_APPDATA"] if sys.platform == "win32" else []
    for name in ("XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME", *on_windows):
        monkeypatch.setenv(name, str(tmp_path_factory.mktemp("home")))
    # One for all tests, since Mesa keeps its compiled shaders there.
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))


@pytest.fixture(autouse=True)
def no_rules_compiled(monkeypatch):
    """Make "auto" start on numpy, as in a new process, whatever rules earlier tests have run."""
    monkeypatch.setattr("lifescope.engine.algorithms.factory._compiled_rules", set())


@pytest.fixture
def stepping_is_quick(monkeypatch):
    """Keep "auto" on numpy for a few generations, however long a busy machine takes over them."""
    ticks = itertools.count(step=1e-6)
    start = partial(auto.start, clock=lambda: next(ticks))
    monkeypatch.setattr(auto, "start", start)


@pytest.fixture(autouse=True)
def no_swallowed_errors(caplog):
    """rendercanvas logs what a draw function or a timer raises, and carries on."""
    yield
    records = caplog.get_records("call")
    assert not [record.getMessage() for record in records if record.levelno >= logging.ERROR]
