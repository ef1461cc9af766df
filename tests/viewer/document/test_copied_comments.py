"""Copying cells to the clipboard takes the pattern's comments only with the whole pattern."""

from helpers.reference import cells_of

import lifescope as ls
from lifescope.engine.world import automaton_of


def test_only_a_copy_of_the_whole_pattern_carries_its_comments(drive):
    post = "#N Two\n#O An author\n#C A remark\nx = 9, y = 1\n3o3b3o!\nx = 1, y = 1\no!"
    driver = drive(ls.parse(post))
    driver.select(0, 0, 3, 0)
    driver.press("Ctrl+C")
    assert driver.clipboard.text.strip() == "x = 3, y = 1, rule = B3/S23\n3o!"
    driver.select(-2, -2, 12, 2)
    driver.press("Ctrl+C")
    copied = ls.parse(driver.clipboard.text)
    assert automaton_of(copied).notes == automaton_of(driver.world).notes
    assert cells_of(copied) == cells_of(driver.world)
