"""The population plot, through jumps, edits and undo."""

import numpy as np

import lifescope as ls


def plotted(driver):
    plot = driver.workspace.report.plots[0]
    return dict(zip(plot.xs.tolist(), plot.ys.tolist(), strict=True))


def test_the_plot_fills_in_a_jump_that_is_cheap_to_count(drive):
    driver = drive(ls.load("r-pentomino"))
    driver.go_to(1103)
    driver.press("Ctrl+P")
    plot = driver.workspace.report.plots[0]
    assert (plot.least, plot.most, plot.is_complete, len(plot.gaps)) == (5, 319, True, 0)
    assert plotted(driver)[821] == 319


def test_the_plot_shows_a_gap_that_is_dear_to_count(drive):
    driver = drive(ls.load("r-pentomino", engine="hashlife"))
    driver.press("Space")
    driver.go_to(2**30)
    driver.press("Ctrl+P")
    plot = driver.workspace.report.plots[0]
    assert not plot.is_complete and np.isnan(plot.ys).sum() == len(plot.gaps) > 0
    assert plot.gaps[-1, 1].tolist() == [2**30, 116]


def test_the_plot_follows_edits_undo_and_going_back(drive):
    driver, expected = drive(ls.load("r-pentomino")), ls.load("r-pentomino")
    driver.press("Ctrl+P")
    driver.go_to(20)
    driver.drag((30, 30), (39, 30))
    driver.go_to(60)
    counts = [expected.population] + [expected.step().population for _ in range(60)]
    edited = ls.load("r-pentomino").step(20)
    edited[30, 30:40] = 1
    later = [edited.population] + [edited.step().population for _ in range(40)]
    assert plotted(driver) == dict(enumerate(counts[:20] + later))
    driver.press("Ctrl+Z", "Ctrl+Z")
    driver.go_to(50)
    assert plotted(driver) == dict(enumerate(counts[:51]))
