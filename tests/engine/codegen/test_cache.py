"""The disk cache of compiled code can only save time: whatever is in it, the results are right."""

import itertools
import os
import shutil
import subprocess
import sys
import textwrap

import pytest
from helpers.scripts import python

import lifescope as ls
from lifescope.engine.algorithms import loading
from lifescope.engine.codegen import cache
from lifescope.engine.codegen.functions import compiled

MODULES = {
    "sizes": "ONES = 1\nTENS = 10",
    "parts": """
        from llvmlite import ir
        from lifescope.engine.codegen.functions import helper, intrinsic
        import sizes

        @helper
        def tens_and_hundreds():
            return sizes.TENS + 100

        def make(number):
            return intrinsic("int64")(lambda builder: ir.IntType(64)(number))

        thousands = make(1000)
    """,
    "kernel": """
        from parts import tens_and_hundreds, thousands
        from sizes import ONES
        from lifescope.engine.codegen.functions import compiled

        @compiled()
        def total():
            return ONES + tens_and_hundreds() + thousands()

        @compiled()
        def other():
            return 7
    """,
}

# `show` loads a new copy of a function, and prints its result and whether the cache supplied it.
PRELUDE = """
import importlib, pathlib, sys
from lifescope.engine.codegen import cache

def show(name="total"):
    function = getattr(importlib.import_module("kernel"), name)
    source = "compiled" if cache.load_cached([function]) else "cached"
    cache.load([function])
    print(function(), source)
    del sys.modules["kernel"], sys.modules["parts"], sys.modules["sizes"]

def edit(name, old, new):
    path = pathlib.Path(name)
    path.write_text(path.read_text().replace(old, new))

"""


class Project:
    """A folder with the source of two compiled functions, and a home folder for their cache."""

    def __init__(self, folder):
        self.folder, self.home = folder, folder / "home"
        self.home.mkdir()
        self.cache = self.home / ".cache/lifescope/compiled"
        for name, text in MODULES.items():
            (folder / f"{name}.py").write_text(textwrap.dedent(text))

    def start(self, script="show()", launcher=(), **variables):
        environment = os.environ | {"HOME": str(self.home), "PYTHONDONTWRITEBYTECODE": "1"}
        del environment["NUMBA_CACHE_DIR"], environment["XDG_CACHE_HOME"]
        source = f"import sys; sys.path.insert(0, {str(self.folder)!r})" + PRELUDE
        return subprocess.Popen(
            [*launcher, sys.executable, "-c", source + textwrap.dedent(script)],
            cwd=self.folder,
            env=environment | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def run(self, *arguments, **options):
        return self.start(*arguments, **options).communicate()[0].splitlines()


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def test_an_entry_is_used_until_anything_that_its_source_depends_on_changes(project):
    script = """
        show()
        show()
        for change in [
            ("sizes.py", "ONES = 1", "ONES = 2"),
            ("sizes.py", "TENS = 10", "TENS = 20"),
            ("parts.py", "+ 100", "+ 200"),
            ("parts.py", "make(1000)", "make(2000)"),
        ]:
            edit(*change)
            show()
        # What is compiled after an edit on disk is still the code that was imported before it.
        import sizes
        edit("sizes.py", "ONES = 2", "ONES = 3")
        show()
        import sizes
        edit("sizes.py", "ONES = 3", "ONES = 4")
        show()
        show()
    """
    assert project.run(script) == [
        *["1111 compiled", "1111 cached"],
        *["1112 compiled", "1122 compiled", "1222 compiled", "2222 compiled"],
        *["2222 cached", "2223 compiled", "2224 compiled"],
    ]


def test_each_processor_and_each_version_of_the_compiler_has_its_own_entry(project):
    another_processor = """
        from llvmlite import binding
        binding.get_host_cpu_name = lambda: "generic"
        show()
    """
    another_llvmlite = "import llvmlite; llvmlite.__version__ += '.1'; show()"
    for script in ("show()", another_processor, another_llvmlite):
        assert project.run(script) == ["1111 compiled"]
    assert project.run(another_processor) == project.run() == ["1111 cached"]
    assert len(list(project.cache.iterdir())) == 3


def test_a_damaged_or_half_written_or_misnamed_entry_is_never_run_and_is_replaced(project):
    assert project.run("show(); show('other')") == ["1111 compiled", "7 compiled"]
    (entry,), (other,) = project.cache.glob("total-*"), project.cache.glob("other-*")
    whole = entry.read_bytes()
    is_cached = "import kernel; print(not cache.load_cached([kernel.total]))"
    middle = len(whole) // 2
    for damaged in (
        b"",
        whole[:middle],
        whole[:middle] + bytes(len(whole) - middle),
        whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :],
        other.read_bytes(),
    ):
        entry.write_bytes(damaged)
        assert project.run(is_cached) == ["False"]
    assert project.run("show(); show()") == ["1111 compiled", "1111 cached"]


def test_several_processes_may_fill_the_cache_at_once(project):
    together = [project.start() for _ in range(4)]
    assert [process.communicate()[0].split()[0] for process in together] == ["1111"] * 4
    assert len(list(project.cache.iterdir())) == 1
    assert project.run() == ["1111 cached"]


def test_a_read_only_home_costs_only_time(project):
    project.home.chmod(0o555)
    # Root obeys permissions only once it has given up the capability to override them.
    launcher = () if os.geteuid() else (shutil.which("setpriv"), "--bounding-set=-dac_override")
    assert project.run("show(); show()", launcher) == ["1111 compiled"] * 2
    assert not any(project.home.iterdir())


def test_a_user_with_no_home_folder_loses_only_time(project):
    script = """
        import os, pwd
        del os.environ["HOME"]
        pwd.getpwuid = {}.__getitem__  # As for a user ID that /etc/passwd does not list.
        show()
    """
    assert project.run(script) == ["1111 compiled"]


def test_the_users_own_settings_for_numba_do_not_reach_the_compiler(project):
    assert project.run() == ["1111 compiled"]
    (entry,) = project.cache.iterdir()
    usual = entry.read_bytes()
    entry.unlink()
    assert project.run(NUMBA_DISABLE_JIT="1", NUMBA_DEBUGINFO="1") == ["1111 compiled"]
    assert entry.read_bytes() == usual


@pytest.mark.parametrize(
    "trouble",
    ["sys.frozen = True", "import kernel; edit('kernel.py', 'def total', 'def renamed')"],
    ids=["there is no Python to start", "the source has been upgraded"],
)
def test_a_process_compiles_for_itself_if_no_child_can(project, trouble):
    script = f"{trouble}; show(); print('numba' in sys.modules)"
    assert project.run(script) == ["1111 compiled", "True"]


def test_rules_that_share_a_file_never_get_each_others_kernels(tmp_path):
    """JvN29 and Nobili32 are tables, whose kernels read arrays that each process has elsewhere."""
    rules = ["Life", "HighLife", "Life", "Life", "JvN29", "JvN29", "Nobili32"]
    script = """
import lifescope as ls
from lifescope.engine.codegen import cache, machine

cache._KERNEL_FILES, parse, parsed = 1, machine.parse, []
machine.parse = lambda source: parsed.append(source) or parse(source)
print(ls.soup(99, seed=1, rule={rule!r}, engine="numba").step(9).population, any(parsed))
"""
    (tmp_path / "lifescope").mkdir()
    for entry in cache.folder().glob("step_rows-*"):
        shutil.copy(entry, tmp_path / "lifescope")
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    for before, rule in itertools.pairwise(["", *rules]):
        population = ls.soup(99, seed=1, rule=rule, engine="numpy").step(9).population
        printed = python(script.format(rule=rule), env=environment).stdout
        assert printed == f"{population} {rule != before}\n"


@compiled()
def quotient(dividend, divisor):
    return dividend // divisor


def test_an_error_in_compiled_code_is_raised():
    cache.load([quotient])
    assert quotient(-7, 2) == -4
    with pytest.raises(RuntimeError, match="quotient"):
        quotient(1, 0)


def test_with_a_full_cache_every_engine_runs_without_numba():
    loading.fill_cache()
    script = """
import sys
sys.modules["numba.core"] = sys.executable = None  # numba cannot be imported, here or in a child.
import lifescope as ls
from lifescope.engine.algorithms import loading

for options in {options}:
    print(ls.soup(99, seed=1, **options).step(9).population)
print(loading.is_cached(loading.SEARCH))
"""
    options = [
        {"engine": "numba"},
        {"engine": "numba", "edges": "open"},
        {"engine": "hashlife", "edges": "open"},
        {"engine": "numba", "rule": "Bosco"},
    ]
    on_numpy = [ls.soup(99, seed=1, **one | {"engine": "numpy"}).step(9) for one in options]
    printed = python(script.format(options=options)).stdout.split()
    assert printed == [*(str(world.population) for world in on_numpy), "True"]
