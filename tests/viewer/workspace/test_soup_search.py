"""The window's soup search, with real processes."""

import json

import psutil
import pytest
from helpers.desktop import eventually

import lifescope as ls
from lifescope.engine.system import processes
from lifescope.viewer.workspace import soup_search


@pytest.fixture(autouse=True)
def own_data_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))


def choose(driver, symmetry="C1"):
    searcher = driver.workspace.searcher
    searcher.choose(driver.workspace.active.report.rule, symmetry)
    return searcher


def test_finds_outlast_the_rule_and_the_window_and_no_process_does(drive, monkeypatch):
    # Workers that gave way to the other tests might never get a turn.
    monkeypatch.setattr(processes, "_LOW_PRIORITY", psutil.Process().nice())
    others = set(psutil.Process().children())
    driver = drive(ls.load("glider", rule="B38/S23"))
    searcher = choose(driver, "C2_4")
    searcher.start()
    eventually(lambda: driver.wait(0) or (searcher.findings and searcher.findings.soups > 9), 240)
    workers = set(psutil.Process().children()) - others

    driver.set_rule("Life")
    assert choose(driver).rule.name == "B38/S23" and searcher.is_running
    found = searcher.findings
    code = next(code for code in found.objects if code.startswith("x"))
    driver.workspace.open_soup(found.samples[code][0])
    driver.wait(0)
    assert driver.workspace.active.report.rule.name == "B38/S23"
    assert driver.world.population == ls.load(found.samples[code][0]).population

    driver.close()
    assert workers and not any(worker.is_running() for worker in workers)
    saved = json.loads(searcher.path.read_text())
    assert saved["soups"] >= found.soups and code in saved["objects"]

    driver = drive(ls.load("glider", rule="B38/S23"))
    searcher = choose(driver, "C2_4")
    eventually(lambda: driver.wait(0) or searcher.findings)
    assert searcher.findings.objects == saved["objects"]
    path = searcher.path
    assert choose(driver, "C1").findings is None
    assert str(path) in driver.workspace.notices.remark


def test_a_file_that_is_in_use_or_damaged_is_left_alone(drive):
    rule = drive(ls.load("glider")).workspace.active.report.rule
    with (
        soup_search.claim_search_file(rule, "C1") as (_, first),
        soup_search.claim_search_file(rule, "C1") as (_, other),
    ):
        assert first != other
    first.write_text("mine")
    with soup_search.claim_search_file(rule, "C1") as (_, path):
        assert path == other
    assert first.read_text() == "mine"


def test_a_search_that_could_not_be_saved_does_not_start(drive, tmp_path):
    (tmp_path / "data").write_text("not a folder")
    driver = drive(ls.load("glider"))
    searcher = choose(driver)
    searcher.start()
    eventually(lambda: driver.wait(0) or not searcher.is_running)
    assert "cannot save the results in" in driver.workspace.notices.failure
