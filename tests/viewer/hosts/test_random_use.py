r"""Random keys, drags, resizes, rules and files in the real window.

The events depend only on the seed and the number of steps, so a failure replays. For a longer run:

    LIFESCOPE_SOAK_STEPS=4000 LIFESCOPE_SOAK_SEED=2 \
        scripts/test tests/viewer/hosts/test_random_use.py -s --timeout 0
"""

import os
import random
import shutil

import psutil
from helpers import desktop, golly
from helpers.desktop import ANSWERING_LIFESCOPE, eventually

STEPS = int(os.environ.get("LIFESCOPE_SOAK_STEPS", 70))
SEED = int(os.environ.get("LIFESCOPE_SOAK_SEED", 1))
STEPS_PER_SAMPLE = 5  # After this many, the window catches up and its memory is measured.
KEYS = """Return space Tab r plus plus minus Left Up bracketleft bracketright f t 1 2 4 8 l c n h
b b F2 F3 F4 F5 ctrl+z ctrl+z ctrl+y ctrl+a ctrl+k ctrl+x ctrl+c ctrl+v ctrl+f Delete shift+Delete
greater less x y ctrl+n ctrl+shift+n ctrl+shift+o i F6 ctrl+l ctrl+p g d d Escape
ctrl+d ctrl+t w shift+w Next Prior s"""
RULES = [
    "Life",
    "B2/S",
    "/2/3",
    "345/2/40",
    "B2/S34H",
    "B013/S2",
    "LifeHistory",
    "Life:T90,0",
    "Life:K64*,40",
    "Life:",
    "B9/S",
]
FILES = [
    "Life/Breeders/breeder.lif",
    "HashLife/metapixel-galaxy.mc.gz",
    "Generations/Burst.mcl",
    "Life/Guns/golly-ticker.rle",
]


def act_at_random(viewer, chance, file_names):
    """Do one thing that a user might, chosen by the random generator `chance`."""
    width, height = viewer.size

    def somewhere():
        # Below the menu bar, whose items could quit or save over a file.
        return (
            "mousemove",
            "--window",
            viewer.window,
            chance.randrange(width),
            chance.randrange(30, height),
        )

    kind = chance.random()
    if kind < 0.6:
        viewer.press(chance.choice(KEYS.split()))
    elif kind < 0.8:
        button = chance.choice([1, 1, 2, 3])
        viewer.xdotool(
            *somewhere(), "mousedown", button, *somewhere(), *somewhere(), "mouseup", button
        )
    elif kind < 0.88:
        viewer.xdotool(*somewhere(), "click", "--repeat", 3, "--delay", 10, chance.choice([4, 5]))
    elif kind < 0.91:
        viewer.resize(chance.randrange(560, 1500), chance.randrange(400, 900))
    elif kind < 0.96:
        viewer.press("Escape", "Escape", "i", "ctrl+u")
        viewer.click(width - 200, 125)
        viewer.enter(chance.choice(RULES))
    else:
        viewer.press("Escape", "Escape", "ctrl+o")
        viewer.enter(chance.choice(file_names))
        viewer.press("ctrl+d")


def test_no_error_no_deadlock_and_no_steady_growth(screen, tmp_path, monkeypatch):
    for name in FILES:
        shutil.copy(golly.PATTERNS / name, tmp_path)
    (tmp_path / "broken.rle").write_text("x = 1, y = 1\n3o*")
    monkeypatch.chdir(tmp_path)
    file_names = sorted(path.name for path in tmp_path.iterdir())
    chance, megabytes = random.Random(SEED), []
    with desktop.viewer(screen, "--memory", "200MB", command=ANSWERING_LIFESCOPE) as viewer:
        for _ in range(STEPS // STEPS_PER_SAMPLE):
            for _ in range(STEPS_PER_SAMPLE):
                act_at_random(viewer, chance, file_names)
            viewer.wait_for_frame()
            megabytes.append(psutil.Process(viewer.process.pid).memory_info().rss >> 20)
        viewer.press("Escape", "Escape", "Escape", "ctrl+n", "Escape")
        eventually(lambda: viewer.title.startswith("untitled"), timeout=120)
        viewer.press("ctrl+q")
        while viewer.process.poll() is None:
            viewer.xdotool("key", "--delay", 300, "ctrl+d", check=False)
        viewer.assert_ends(0)
    fifths = [megabytes[n * len(megabytes) // 5 : (n + 1) * len(megabytes) // 5] for n in range(5)]
    print(
        f"{STEPS} steps with seed {SEED}; least and most MB in each fifth:",
        [(min(one), max(one)) for one in fifths],
    )
    # Loading numba takes 200 MB, and the cells may take their budget.
    assert min(fifths[-1]) < min(fifths[1]) + 400
