"""bgolly as an oracle, and the pattern collection that Debian ships with it."""

import gzip
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import lifescope as ls
from lifescope.engine.world import automaton_of

SHARE = Path("/usr/share/golly")
PATTERNS = SHARE / "Patterns"


@dataclass
class Outcome:
    rule: str
    bounds: tuple | None
    runs: np.ndarray
    """Rows of (y, x, length, state), from the corner of the bounds."""


def algorithm_for(rule, hashing=False, rules=SHARE / "Rules"):
    name = rule.split(":")[0]
    if name in ("JvN29", "Nobili32", "Hutton32"):
        return ["-a", "JvN"]
    if re.match(r"R\d+,", name):
        return ["-a", "Larger than Life"]
    if "History" in name or not re.search(r"/|^MAP|^W\d+$", name):
        return ["-a", "RuleLoader", "-s", f"{rules}/"]
    generations = re.fullmatch(
        r"[^/]*/[^/]*/\d+[VH]?|MAP(.{86}|.{22}|.{6})/\d+", rule.split(":")[0]
    )
    return ["-a", "Generations" if generations else "HashLife" if hashing else "QuickLife"]


def bgolly(*arguments):
    done = subprocess.run(["bgolly", *map(str, arguments)], capture_output=True, timeout=120)
    output = done.stdout.decode(errors="replace")
    assert done.returncode == 0, output
    return output


def population(path, rule, generation, step=1024):
    output = bgolly(*algorithm_for(rule, hashing=True), "-m", generation, "-i", step, path)
    return int(output.split()[-1].replace(",", ""))


def evolve(path, rule, start, generations, scratch, rules=SHARE / "Rules"):
    """Step a file in bgolly. The cells come from one run, and their position from another."""
    out, script = scratch / "golly-out.rle", scratch / "golly-script"
    options = algorithm_for(rule, rules=rules)
    bgolly(*options, "-q", "-q", "-m", start + generations, "-o", out, path)
    script.write_text("step 1\n" * generations + "edges\n")
    box = re.findall(
        r"Bounding box (\S+) (\S+) \.\. (\S+) (\S+)", bgolly(*options, "--exec", script, path)
    )
    golly_rule, runs = read_rle(out)
    left, top, right, bottom = (int(number.replace(",", "")) for number in box[-1])
    bounds = (left, top, right - left + 1, bottom - top + 1) if len(runs) else None
    return Outcome(golly_rule, bounds, runs)


def evolve_tree(path, rule, generation, scratch, rules=SHARE / "Rules"):
    """Step a file in bgolly by way of a macrocell, since it may be too large for RLE."""
    options = algorithm_for(rule, hashing=True, rules=rules)
    bgolly(*options, "-q", "-q", "-m", generation, "-o", out := scratch / "golly-out.mc", path)
    return automaton_of(ls.load(out, rule=rule, engine="hashlife")).snapshot().cells


def read_rle(path):
    """Read the RLE that bgolly and lifescope write, sharing no code with our reader."""
    data = path.read_bytes()
    text = (gzip.decompress(data) if path.suffix == ".gz" else data).decode(errors="replace")
    header, *rows = (line for line in text.split("\n") if not line.startswith("#"))
    cells = "".join(rows).partition("!")[0]
    runs, x, y = [], 0, 0
    for digits, prefix, symbol in re.findall(r"(\d*)([p-y]?)([bo.$A-X])", cells):
        count = int(digits or 1)
        if symbol == "$":
            x, y = 0, y + count
            continue
        if symbol not in "b.":
            state = (
                1
                if symbol == "o"
                else ord(symbol) - 64 + (24 * (ord(prefix) - 111) if prefix else 0)
            )
            runs.append((y, x, count, state))
        x += count
    return header.split("rule = ")[1], np.array(runs, np.int64).reshape(-1, 4)


def assert_agrees(world, outcome, scratch):
    world.save(scratch / "ours.rle")
    # On a finite board Golly counts a B0 rule's stored cells, and we the true cells.
    board, counted = automaton_of(world).inverted_area, outcome.runs[:, 2].sum()
    assert automaton_of(world).stored_bounds == outcome.bounds
    assert world.population == (board.width * board.height - counted if board else counted)
    assert np.array_equal(read_rle(scratch / "ours.rle")[1], outcome.runs)
