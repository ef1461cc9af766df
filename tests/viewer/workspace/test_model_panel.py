"""What the Model panel says about parameters, and saving a model's measures as CSV."""

import io

import numpy as np
import pandas as pd

import lifescope as ls
from lifescope.viewer.ui.actions import ACTIONS
from lifescope.viewer.workspace import measures_csv, status_text


def test_a_parameter_of_setup_says_that_it_takes_effect_on_reset(drive):
    simulation = ls.Simulation(
        setup=lambda level, both: np.full((3, 3), level),
        step=lambda state, rate, both: None,
        parameters={"level": (0, 9, 1), "rate": (0, 9, 1), "both": True},
    )
    driver = drive(simulation)
    parameters = driver.workspace.active.parameters
    assert status_text.reset_note(parameters, "rate") == ("", False)
    assert "at once" in status_text.reset_note(parameters, "both")[0]
    parameters.values["level"] = 2
    note = "Takes effect on Reset (R)"
    assert status_text.reset_note(parameters, "level") == (f"{note}; this run has 1", True)
    assert ACTIONS["Reset to last edit or start"].is_available(driver.workspace)
    driver.press("R")
    assert status_text.reset_note(parameters, "level") == (note, False)


def test_the_csv_holds_every_generation_and_not_only_the_points_that_are_plotted(drive, tmp_path):
    measures = {"sine": lambda count: np.sin(count[0, 0])}
    driver = drive(ls.Simulation(np.zeros((2, 2)), lambda count: count + 1, measures=measures))
    driver.go_to(2000)
    assert len(driver.workspace.report.plots[0].xs) < 2000
    driver.press("Ctrl+Shift+E")
    driver.answer(name=tmp_path / "run.xlsx")
    assert "end the name in .csv" in driver.dialog.error
    driver.answer(name=tmp_path / "run")
    table = pd.read_csv(tmp_path / "run.csv")
    assert table["generation"].tolist() == list(range(2001))
    assert table["sine"].tolist() == [np.sin(float(count)) for count in range(2001)]


def test_a_tab_without_measures_says_how_to_get_some(drive):
    driver = drive(ls.Simulation(np.eye(3), abs))
    driver.press("Ctrl+Shift+E")
    assert not driver.dialog and "measures=" in driver.workspace.notices.remark


def test_pandas_reads_back_any_number_and_no_name_is_a_formula():
    numbers = np.random.default_rng(1).integers(0, 1 << 64, 20_000, np.uint64).view(float)
    numbers[:4] = np.nan, np.inf, -np.inf, 0
    names = {'a, "b"; °C': 'a, "b"; °C', "=1+1": "'=1+1", "\t@x": "' @x", "-dE": "'-dE"}
    columns = {"generation": np.arange(len(numbers))} | dict.fromkeys(names, numbers)
    measures_csv.write(columns, file := io.BytesIO())
    table = pd.read_csv(io.BytesIO(file.getvalue()))
    assert list(table) == ["generation", *names.values()]
    assert np.array_equal(table["'-dE"], numbers, equal_nan=True)
