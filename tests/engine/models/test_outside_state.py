"""Notices about what a step changes outside the state, and so cannot be put back or saved."""

import random

import numpy as np
import pytest

import lifescope as ls

clock = 0


def tick(cells):
    global clock
    clock += 1
    return cells + clock


class Fish:
    items: list["Fish"] = []  # noqa: RUF012


def breed(cells):
    Fish.items.append(Fish())
    return cells + len(Fish.items)


def film(simulation, path):
    ls.render(simulation, frames=3, cell_size=1)


def restore(simulation, path):
    simulation.save(path)
    simulation.step(2).restore(path)


@pytest.mark.parametrize("go_back", [film, restore])
@pytest.mark.parametrize(("step", "name"), [(tick, '"clock"'), (breed, '"Fish.items"')])
def test_going_back_names_what_cannot_be_put_back_once(go_back, step, name, tmp_path, caplog):
    simulation = ls.Simulation(np.eye(3), step)
    for _ in range(2):
        go_back(simulation, tmp_path / "run.npz")
    (notice,) = (one for one in caplog.messages if "cannot be put back" in one)
    assert name in notice


def test_going_back_in_the_window_names_what_cannot_be_put_back(drive, monkeypatch):
    told = []
    monkeypatch.setattr("lifescope.engine.system.notices.tell", told.append)
    driver = drive(ls.Simulation(np.eye(3), tick))
    driver.go_to(3)
    assert not told
    driver.go_to(2)
    assert '"clock", which is outside the state and cannot be put back' in told[0]


def test_a_log_a_counter_and_a_list_in_the_state_get_no_notice(tmp_path, caplog):
    log, calls = {"sums": []}, 0

    def step(state, rng):
        nonlocal calls
        calls += 1
        log["sums"].append(rng.random())
        state["cells"] = breed(state["cells"])

    Fish.items.clear()
    simulation = ls.Simulation({"cells": np.eye(3), "fish": Fish.items}, step, "cells")
    film(simulation, None)
    restore(simulation.step(), tmp_path / "run.npz")
    assert len(Fish.items) == 1 and not caplog.messages


OWN = np.random.default_rng(1)


@pytest.mark.parametrize(
    ("step", "name"),
    [
        (lambda number: number + np.random.random(), '"np.random"'),
        (lambda number: number + random.random(), '"random"'),
        (lambda number: number + OWN.random(), '"OWN"'),
        (tick, '"clock"'),
    ],
)
def test_saving_says_once_that_a_run_will_not_resume_exactly(step, name, tmp_path, caplog):
    simulation = ls.Simulation(0.0, step).step()
    for _ in range(2):
        simulation.save(tmp_path / "run.npz")
    (notice,) = caplog.messages
    assert "will not resume exactly" in notice and name in notice
