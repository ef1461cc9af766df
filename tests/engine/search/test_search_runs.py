"""How a soup search is run: by the command, from its file, and on a cluster."""

import json
import shlex
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psutil
import pytest
from helpers.paths import SAVED
from helpers.waiting import wait_until

import lifescope as ls
from lifescope.cli import execute
from lifescope.engine.search.coordinator import Search
from lifescope.engine.system import cluster

ROOT = "k_lifescope"
SEARCH = sys.executable, "-m", "lifescope", "search"


@pytest.fixture(scope="module")
def here():
    """Searches in this process, whose compiled code the workers then find on the disk."""
    with ThreadPoolExecutor(1) as thread:
        ls.search(1, executor=thread)
        yield lambda *given, **named: ls.search(*given, executor=thread, **named)


def test_an_unguarded_script_gets_the_same_on_two_workers(here, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import json, lifescope as ls\n"
        f"print(json.dumps(ls.search(300, {ROOT!r}, workers=2).as_json()))\n"
    )
    printed = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert (printed.stdout, printed.stderr) == (json.dumps(here(300, ROOT).as_json()) + "\n", "")


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_search_carries_on_after_it_is_ended(ending, here, tmp_path):
    path = tmp_path / "found.json"
    command = [*SEARCH, "--soups", "1e9", "--workers", "1", "-o", path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as running:
        try:
            wait_until(lambda: path.exists() and json.loads(path.read_text())["soups"])
            workers = psutil.Process(running.pid).children()
        finally:
            running.send_signal(ending)
        # The workers have the same standard error, so this waits for them too.
        complaint = running.communicate()[1].decode()
    saved = json.loads(path.read_text())
    assert len(workers) == 1
    if ending == signal.SIGINT:
        assert running.returncode == 130
        assert (
            complaint
            == f"lifescope: saved {saved['soups']:,} soups; run the same command to carry on\n"
        )

    more = saved["soups"] + 50
    assert here(more, path=path) == here(more, saved["root"])
    assert json.loads(path.read_text())["soups"] == more


def test_the_command_prints_rare_objects_first_and_how_to_watch_one(here, tmp_path, capsys):
    path = tmp_path / "found.json"
    found = here(40, "it's ", "HighLife", "C2_1", path=path)
    command = [
        "search",
        "--soups",
        "40",
        "--rule",
        "HighLife",
        "--symmetry",
        "c2_1",
        "-o",
        str(path),
    ]
    assert execute([*command, "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == found.as_json()

    assert execute(command) == 0
    lines = capsys.readouterr().out.splitlines()
    rarest = next(iter(found.objects))
    assert rarest in lines[1]
    assert lines[-1].startswith("40 soups · ")
    watch = shlex.split(lines[-2].removeprefix("To watch one: "))
    assert watch == ["lifescope", found.samples[rarest][0], "--rule", "HighLife"]
    assert rarest in ls.load(watch[1], rule=watch[3]).census()


@pytest.mark.parametrize(
    ("change", "options", "said"),
    [
        (None, {"root": "other"}, 'a different search, with root "k_lifescope"'),
        (None, {"rule": "HighLife"}, 'a different search, with rule "B3/S23"'),
        (None, {"symmetry": "D8_1"}, 'a different search, with symmetry "C1"'),
        (None, {"soups": 2}, "has 5 soups already"),
        (lambda text: "x = 1, y = 1\no!", {}, "not a search"),
        (lambda text: '["lifescope search"]', {}, "not a search"),
        (lambda text: text[:300], {}, "damaged"),
        (lambda text: text.replace('"soups": 5', '"soups": "5"'), {}, "damaged"),
        (lambda text: text.replace('"samples"', '"other"'), {}, "damaged"),
        (lambda text: text.replace('"version": 1', '"version": 2'), {}, "newer lifescope"),
    ],
)
def test_another_file_is_refused_and_left_alone(change, options, said, here, tmp_path):
    path = tmp_path / "found.json"
    here(5, ROOT, path=path)
    if change:
        path.write_text(change(path.read_text()))
    before = path.read_bytes()
    with pytest.raises(ls.FileError, match=said):
        here(**{"soups": 10, "path": path} | options)
    assert path.read_bytes() == before


def test_a_file_whose_keys_were_put_in_another_order_carries_on(here, tmp_path):
    path = tmp_path / "found.json"
    here(5, ROOT, path=path)
    path.write_text(json.dumps(dict(reversed(json.loads(path.read_text()).items())), indent=4))
    assert here(10, path=path) == here(10, ROOT)


def test_a_file_that_something_else_writes_meanwhile_is_left_alone(tmp_path):
    path = tmp_path / "found.json"
    search = Search(5, ROOT, path=path)
    with ThreadPoolExecutor(1) as thread, pytest.raises(ls.FileError, match="something else"):
        search.run(thread, on_tick=lambda: path.write_text("mine"))
    assert path.read_text() == "mine"


def test_a_file_of_the_first_version_carries_on(here, tmp_path):
    path = tmp_path / "found.json"
    path.write_bytes((SAVED / "search-1/found.json").read_bytes())
    carried_on, whole = here(10, path=path), here(10, ROOT)
    assert (carried_on.objects, carried_on.samples) == (whole.objects, whole.samples)
    assert carried_on.longest_lived == whole.longest_lived


def test_a_cluster_gives_the_local_result_though_a_worker_is_killed(here, tmp_path, capsys):
    from distributed import Client, LocalCluster

    loopback = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with ExitStack() as cleanup:
        dask = cleanup.enter_context(
            LocalCluster(n_workers=0, host="127.0.0.1", scheduler_port=0, scheduler_kwargs=loopback)
        )
        address = dask.scheduler_address
        command = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--no-nanny"]
        command += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--host", "127.0.0.1"]
        command += ["--nthreads", "1", "--local-directory", tmp_path]
        workers = {}
        for name in ("first", "second"):
            worker = subprocess.Popen([*command, "--name", name], stderr=subprocess.DEVNULL)
            workers[name] = cleanup.enter_context(worker)
            cleanup.callback(worker.kill)
        with Client(address) as client:
            client.wait_for_workers(2, timeout=120)

        search, killed = Search(1000, ROOT), []

        def kill_a_busy_worker():
            busy = [one.name for one in list(dask.scheduler.workers.values()) if one.processing]
            if search.totals.soups and busy and not killed:
                workers[busy[0]].kill()
                killed.append(search.totals.soups)

        with cluster.on_cluster(address) as executor:
            search.run(executor, on_tick=kill_a_busy_worker)
        assert 0 < killed[0] < 1000
        assert search.findings() == here(1000, ROOT)

        assert (
            execute(["search", "--soups=50", f"--root={ROOT}", f"--cluster={address}", "--json"])
            == 0
        )
        assert json.loads(capsys.readouterr().out) == here(50, ROOT).as_json()


def test_a_cluster_that_is_not_there_is_one_line(monkeypatch, capsys):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        assert execute(["search", "--soups", "1", "--cluster", address]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert f'no Dask scheduler answers at "{address}"' in line
