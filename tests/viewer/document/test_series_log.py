"""The log behind the plot of a population."""

import numpy as np

from lifescope.viewer.document.series import MOST_ROWS, SeriesLog


def test_a_plot_of_the_past_leaves_out_later_rows_until_one_is_recorded_over_them():
    log = SeriesLog(["up", "down"])
    for generation in range(5):
        log.record(generation, [generation, -generation])
    assert [plot.ys.tolist() for plot in log.plots(2, [7, 8])] == [[0, 1, 7], [0, -1, 8]]
    assert log.plots(5, [5, -5])[0].ys.tolist() == [0, 1, 2, 3, 4, 5]
    log.record(2, [7, 8])
    np.testing.assert_equal(log.plots(5, [5, -5])[0].ys, [0, 1, 7, np.nan, 5])


def test_integers_too_large_for_floats_stay_exact():
    log, far = SeriesLog(["population"]), 10**400
    log.record(far, [far + 1])
    (plot,) = log.plots(far + 1, [far + 2])
    assert (plot.origin, plot.xs.tolist()) == (far, [0, 1])
    assert (plot.least, plot.most, plot.is_complete) == (far + 1, far + 2, True)


def test_a_full_log_drops_its_oldest_rows_and_a_thinned_plot_keeps_its_spikes():
    log = SeriesLog(["spike"])
    for generation in range(MOST_ROWS + 1):
        log.record(generation, [generation == 12_345])
    (plot,) = log.plots(MOST_ROWS + 1, [0])
    assert plot.xs[0] == 1 and len(plot.xs) < 1000 and plot.xs[plot.ys == 1].tolist() == [12_345]
