import json
import os
import re
import signal
import subprocess
import sys
import termios
from pathlib import Path

import psutil
import pytest
from helpers import desktop
from helpers.desktop import LIFESCOPE
from PIL import Image

import lifescope as ls
from lifescope.cli import execute
from lifescope.cli.options import COMMAND_LINE_ADVICE
from lifescope.engine.formats import library
from lifescope.engine.system.errors import Advice
from lifescope.viewer.document.error_messages import WINDOW_ADVICE


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda line: (execute(line.split()), *capsys.readouterr())


def test_run_steps_the_pulsar_by_default(command, stepping_is_quick):
    status, out, err = command("run -g 3 --json")
    summary = json.loads(out)
    assert (status, err) == (0, "") and 0 < summary.pop("seconds") < 30
    assert summary == {
        "generation": 3,
        "population": 48,
        "bounds": [-6, -6, 13, 13],
        "rule": "B3/S23:P17,17",
        "engine": "numpy",
    }


def test_generations_count_from_the_saved_one(command):
    command("run r-pentomino -g 1000 -o part.rle.gz")
    status, out, _ = command("run part.rle.gz -g 103")
    assert status == 0
    assert out.startswith("generation 1,103 · population 116 · 501×525 at (-240, -258) · B3/S23")


@pytest.mark.parametrize(
    ("text", "number"),
    [("1,000", 1000), ("1e9", 10**9), ("1.5e30", 15 * 10**29), ("2^100", 2**100)],
)
def test_counts_are_exact(command, text, number):
    assert json.loads(command(f"run block -g {text} --json")[1])["generation"] == number


def test_an_unseeded_soup_reports_the_seed_that_repeats_it(command, stepping_is_quick):
    first = json.loads(command("run --soup 0.3 --size 90x40 -g 5 --json")[1])
    again = json.loads(
        command(f"run --soup 0.3 --size 90x40 --seed {first['seed']} -g 5 --json")[1]
    )
    assert first["rule"] == "B3/S23:T90,40"
    assert first | {"seconds": 0} == again | {"seconds": 0}


def test_a_pattern_comes_from_standard_input():
    out = subprocess.check_output(
        [*LIFESCOPE, "run", "-", "-g", "4", "--json"], input=b"bo$2bo$3o!"
    )
    assert json.loads(out)["bounds"] == [1, 1, 3, 3]


def test_a_dash_writes_rle_to_standard_output_and_the_summary_to_standard_error(command):
    status, out, err = command("run glider -g 4 -o - --json")
    assert (status, json.loads(err)["generation"]) == (0, 4)
    assert ls.parse(out) == ls.load("glider").step(4) and not list(Path().iterdir())


def test_a_result_that_standard_output_cannot_hold_is_saved_to_a_file(command):
    status, out, err = command("run r-pentomino -g 2**72 -o -")
    assert (status, out) == (1, "") and "output.mc" in err
    assert ls.load("output.mc").population == 116


def test_identify_gives_a_line_or_an_object(command):
    assert command("identify glider")[1].startswith("spaceship · period 4 · moves (1, 1) · xq4_153")
    assert json.loads(command("identify blinker --json")[1]) == {
        "kind": "oscillator",
        "period": 2,
        "displacement": [0, 0],
        "apgcode": "xp2_7",
        "settles_at": 0,
        "name": "blinker",
        "speed": None,
        "heat": 4.0,
        "volatility": 0.8,
        "strict_volatility": 0.8,
        "mod": 1,
        "rules": ["B3/S2", "B345678/S02345678"],
        "isotropic_rules": ["B3i/S2i", "B2-a345678/S01c2345678"],
        "objects": {"xp2_7": 1},
        "object_names": {"xp2_7": "blinker"},
        "looked_to": None,
    }


def test_doctor_gives_versions_adapters_and_a_speed_for_each_engine(command):
    status, out, _ = command("doctor")
    assert status == 0 and "pygfx" in out and "Vulkan" in out
    assert out.count("cell updates a second") == 3 and "generations of rabbits" in out
    assert "holds the compiled code of every engine" in out


def test_list_names_the_patterns_and_rules(command):
    status, out, _ = command("list")
    assert status == 0 and all(name in out for name in (*library.names(), "Brian's Brain"))


def test_render_needs_no_display_and_says_nothing(tmp_path):
    line = [
        *LIFESCOPE,
        "render",
        "acorn",
        "-g",
        "50",
        "--pixels",
        "200x100",
        "-o",
        tmp_path / "a.png",
    ]
    done = subprocess.run(line, env=without("DISPLAY", "XDG_RUNTIME_DIR"), capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    with Image.open(tmp_path / "a.png") as image:
        assert image.size == (200, 100) and image.convert("L").getextrema() == (0, 255)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("missing.rle", "missing.rle: no such file"),
        ("run glidr -g 1", "did you mean glider?"),
        ("run . -g 1", "cannot read ."),
        ("run -g 1 --rule B9/S23", "counts 9 neighbours"),
        ("run glider", "Missing option"),
        ("run -g 1.5", "not a whole number"),
        ("run -g -1", "not a whole number"),
        ("run -g 9^999999999", "digits"),
        ("run -g 1e999999999", "digits"),
        ("--colour red", "No such option"),
        ("--size 0", "at least 1"),
        ("--size big", "not a size"),
        ("--size 5", "does not fit"),
        ("glider missing.rle", "missing.rle: no such file"),
        ("identfy glider", "did you mean `lifescope identify ...`?"),
        ("--side-by-side" + " glider" * 10, "at most 9"),
        ("glider block --size 4096 --engine numpy --memory 6MB", "needs 4.1 MiB"),
        ("--speed 0", "speed"),
        ("--speed nan", "speed"),
        ("glider --edges wrap", "give --size"),
        ("glider --edges open --size 9", "drop --size"),
        ("--soup 30", "from 0 to 1"),
        ("--soup nan", "from 0 to 1"),
        ("glider --soup 0.5", "either"),
        ("--seed 1", "add --soup"),
        ("--soup 0.5 --size 9 --rule B3/S23:T8,8", "contradicts"),
        ("--engine quick", "use auto, numpy, numba"),
        ("glider --engine gpu", "give --size"),
        ("glider --engine gpu --rule B3/S23:K9*,9", "dead or wrapping"),
        ("--soup 0.5 --engine hashlife", "--edges open"),
        ("run glider -g 1e18 -o out.npy", "cannot hold the unbounded plane"),
        ("--memory lots", "like 500MB"),
        ("glider --size 9000000 --engine numba", "needs 18 TiB"),
        ("--soup 0.5 --size 10000000", "try a smaller --size"),
        ("--soup 0.5 --size 8192 --memory 1MB", "needs 16 MiB"),
        ("brain-ship --rule Life", "state 2"),
        ("run -g 1e18 -o out.txt", ".rle"),
        ("run -g 1e18 -o out.cells", "cannot hold edges"),
        ("run -g 1e18 -o nowhere/out.rle", "no folder"),
        (f"run -g 1 -o {'x' * 300}.rle", "too long"),
        ("render -g 1e18 -o out.jpg", ".png, .gif or .mp4"),
        ("render -o out.png --frames 3", ".gif"),
        ("render -o out.gif --frames 0", "at least 1"),
        ("render -o out.gif --frames 999999999", "fewer"),
        ("render -o out.png --theme pink", "light, dark"),
        ("render -o out.png --pixels 99999", "at most"),
        ("render -o out.png --region 1,2,3", "X,Y,W,H"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(command, tmp_path, line, cause):
    status, out, err = command(line)
    assert status in (1, 2) and out == ""
    assert err.startswith("lifescope: ") and err.count("\n") == 1 and cause in err
    assert not list(tmp_path.iterdir())


def test_the_line_is_the_message_of_the_exception(command):
    with pytest.raises(ls.LifescopeError) as refusal:
        ls.load("missing\x1b.rle")
    assert (
        command("missing\x1b.rle")[2]
        == f"lifescope: {refusal.value.message_with(COMMAND_LINE_ADVICE)}\n"
    )
    assert "\x1b" not in str(refusal.value)


def without(*names):
    return {
        name: value for name, value in os.environ.items() if name not in (*names, "WAYLAND_DISPLAY")
    }


def refusal(environment, *arguments):
    done = subprocess.run([*LIFESCOPE, *arguments], env=environment, capture_output=True, text=True)
    assert done.returncode == 1 and done.stderr.count("\n") == 1, done.stderr
    return done.stderr


def test_no_display_gets_one_line():
    assert "no display" in refusal(without("DISPLAY"))


def test_no_adapter_gets_one_line(tmp_path):
    no_vulkan = {"VK_ICD_FILENAMES": "none", "VK_DRIVER_FILES": "none"}
    nothing = without("DISPLAY") | no_vulkan | {"WGPU_BACKEND_TYPE": "Vulkan"}
    assert "Vulkan driver" in refusal(nothing, "render", "-o", tmp_path / "a.png")
    with desktop.screen() as screen:
        assert "Vulkan driver" in refusal(screen | no_vulkan)


def test_ctrl_c_ends_a_long_run_in_silence():
    words = "run --soup 0.4 --size 8192 --edges open -g 1e12"
    line = [*LIFESCOPE, *words.split()]
    with desktop.running(line, stderr=subprocess.PIPE) as process:
        desktop.eventually(lambda: psutil.Process(process.pid).cpu_times().user > 1)
        process.send_signal(signal.SIGINT)
        assert (process.wait(5), process.stderr.read()) == (130, b"")


CTRL_C_AT_AN_IMPORT = """
import signal, sys
def interrupt(event, arguments):
    if event == "import" and arguments[0] == "{module}":
        signal.raise_signal(signal.SIGINT)
sys.addaudithook(interrupt)
from lifescope.cli import main
main()
"""


@pytest.mark.parametrize(
    "module", ["lifescope.engine", "threading", "click", "numpy._core.multiarray", "PIL.Image"]
)
def test_ctrl_c_while_the_command_loads_gives_no_traceback(tmp_path, module):
    script = CTRL_C_AT_AN_IMPORT.format(module=module)
    line = [sys.executable, "-c", script, "render", "-o", tmp_path / "a.png"]
    done = subprocess.run(line, capture_output=True)
    assert (done.returncode, done.stderr) == (130, b"")


@pytest.mark.parametrize("command", [[], ["census"]])
def test_help_is_a_word_too(command, capsys):
    assert execute(["help", *command]) == 0
    assert capsys.readouterr().out.startswith(" ".join(["Usage: lifescope", *command, "["]))


@pytest.mark.parametrize("method", ["spawn", "forkserver"])
def test_a_run_ends_quietly_however_python_starts_its_processes(method):
    """These are the defaults of macOS and of Python 3.14."""
    script = f"import multiprocessing; multiprocessing.set_start_method({method!r})\n"
    script += "from lifescope.cli import main; main()"
    line = [sys.executable, "-c", script, "run", "glider", "-g", "4"]
    done = subprocess.run(line, capture_output=True)
    assert (done.returncode, done.stdout[:12], done.stderr) == (0, b"generation 4", b"")


FULL = "lifescope: cannot write to standard output: No space left on device\n"


@pytest.mark.parametrize(
    ("line", "status", "said"),
    [
        ("run -g 1 -o a.rle >&-", 0, ""),
        ("run -g 1 -o a.rle <&- >&- 2>&-", 0, ""),
        ("run -g 1 -o a.rle >/dev/full", 1, FULL),
        ("render --soup 0.5 --size 9 -o a.png >&- 2>&-", 0, ""),
        ("identify block >/dev/full", 1, FULL),
        ("list >/dev/full 2>/dev/full", 1, ""),
        ("doctor >/dev/full", 1, FULL),
        ("--help >/dev/full", 1, FULL),
        ("--version >&-", 0, ""),
        ("missing.rle 2>&-", 1, ""),
        ("--colour red 2>/dev/full", 2, ""),
        ("run - -g 1 <&-", 1, "lifescope: standard input is closed; give a file\n"),
    ],
)
def test_a_closed_or_full_stream_gives_no_traceback(tmp_path, line, status, said):
    command = ["sh", "-c", f'exec "$@" {line}', "sh", *LIFESCOPE]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (status, "", said)
    assert len(list(tmp_path.iterdir())) == line.count(" -o ")


@pytest.mark.parametrize(("line", "status"), [("list", 141), ("missing.rle", 1)])
def test_nor_does_a_closed_pipe(line, status):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "wb") as pipe:
        assert subprocess.run([*LIFESCOPE, line], stdout=pipe, stderr=pipe).returncode == status


def test_saving_truly_dead_edges_says_once_that_golly_cannot_open_them(tmp_path):
    words = "run block --rule B0/S --size 8 -g 1 -o a.rle"
    line = [*LIFESCOPE, *words.split()]
    done = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0 and done.stderr.count("\n") == 1
    assert done.stderr.startswith("lifescope: Golly cannot open a.rle")


def test_a_long_run_shows_progress_on_a_terminal():
    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (24, 100))
    with desktop.running(
        [*LIFESCOPE, "run", "--soup", "0.5", "--rule", "B2/S", "-g", "1e9"], stderr=theirs
    ):
        os.close(theirs)
        shown = b""
        while b"gen/s" not in shown:
            shown += os.read(ours, 4096)
    os.close(ours)
    assert b"0%|" in shown


def test_each_front_end_words_the_way_out_in_its_own_terms(command):
    with pytest.raises(ls.OptionError, match=r"need a board; pass size=$"):
        ls.load("glider", edges="wrap")
    assert command("glider --edges wrap")[2].endswith("need a board; give --size\n")
    assert set(COMMAND_LINE_ADVICE) == set(WINDOW_ADVICE) == set(Advice)
    engine = Path(library.__file__).parents[2]
    assert not [path for path in engine.rglob("*.py") if re.search(r" --[a-z]", path.read_text())]
