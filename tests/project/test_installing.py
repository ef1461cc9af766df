"""The scripts in a clone such as Git makes on Windows, and what is installed where."""

import os
import re
import subprocess
import sys
import sysconfig
import tomllib
import venv
from types import SimpleNamespace

import pytest
from helpers.paths import ROOT
from packaging.requirements import Requirement

from lifescope.engine.system import extras


def git(*arguments, folder=ROOT):
    return subprocess.check_output(["git", "-C", folder, *arguments], text=True)


@pytest.fixture
def clone(tmp_path):
    """Of the last commit. Its .venv borrows our libraries, so that nothing is downloaded."""
    clone = tmp_path / "my clone é"
    git("clone", "--quiet", "-c", "core.autocrlf=true", "-c", "core.symlinks=false", ROOT, clone)
    venv.create(clone / ".venv", symlinks=True)
    (libraries,) = clone.glob(".venv/lib/*/site-packages")
    (libraries / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return clone


def test_a_clone_without_symlinks_installs_runs_and_imports_from_its_root(clone, tmp_path):
    # With no PATH there is no apt-get. pip reads its "0" as "no isolation".
    environment = {"PATH": "", "PIP_NO_INDEX": "1", "PIP_NO_BUILD_ISOLATION": "0"}
    environment |= {name: value for name, value in os.environ.items() if name.startswith("XDG_")}
    environment["XDG_CACHE_HOME"] = str(tmp_path / "cache")

    def run(*command, folder=clone.parent, **options):
        options |= {"cwd": folder, "env": environment, "capture_output": True, "text": True}
        return subprocess.run(command, **options)

    assert (clone / "lifescope/engine").is_file()
    assert b"\r" not in (clone / "scripts/run").read_bytes() + (clone / ".ci/run").read_bytes()
    # .gitattributes keeps CRLF out of a clone, but an editor may bring it in.
    for name in git("ls-files", "scripts", "engine", "pyproject.toml", folder=clone).splitlines():
        (clone / name).write_bytes((clone / name).read_bytes().replace(b"\n", b"\r\n"))

    script = sys.executable, clone / "scripts/run"
    first = run(*script, "run", "-", "-g", "2**2", "-o", "out.rle", input="bo$2bo$3o!")
    assert first.stdout.startswith("generation 4 · population 5"), first.stderr
    assert "installing" in first.stderr and (clone.parent / "out.rle").exists()
    compiled = {path.name.split("-")[0] for path in tmp_path.glob("cache/lifescope/compiled/*")}
    assert {"step_rows", "step_tiles", "compute_results", "step_regions", "run_soups"} <= compiled
    second = run(*script, "run", "no-such-pattern", "-g", "1")
    assert second.returncode == 1 and second.stderr.startswith("lifescope: no-such-pattern")

    # Our own Python stands for one that has another copy installed, or none.
    program = (
        "import lifescope as ls; print(ls.load('glider').step(4).population, ls.engine.__file__)"
    )
    for python in clone / ".venv/bin/python", sys.executable:
        done = run(python, "-c", program, folder=clone)
        assert done.stdout == f"5 {clone}/engine/__init__.py\n", done.stderr


def test_every_file_can_be_checked_out_on_windows_and_macos():
    names = git("ls-files", "-z").strip("\0").split("\0")
    assert len({name.lower() for name in names}) == len(names)
    refused = r'(?i)[<>:"\\|?*]|[. ](/|$)|(^|/)(con|prn|aux|nul|com\d|lpt\d)(\.|/|$)'
    assert [name for name in names if re.search(refused, name)] == []


@pytest.mark.parametrize("platform", ["linux", "win32", "darwin"])
def test_the_advice_about_gridkit_agrees_with_its_marker(platform, monkeypatch):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    marker = Requirement(project["optional-dependencies"]["gridkit"][0]).marker
    for minor in range(11, 16):
        pretence = SimpleNamespace(platform=platform, version_info=(3, minor, 1))
        monkeypatch.setattr(extras, "sys", pretence)
        machine = {"sys_platform": platform, "python_version": f"3.{minor}"}
        assert extras.gridkit_has_wheel() == marker.evaluate(machine)
