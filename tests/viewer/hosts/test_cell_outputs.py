"""The text that a notebook shows under a viewer."""

from lifescope.viewer.hosts.cell_outputs import PrintedText


def test_only_the_end_of_endless_printing_is_kept():
    notices = []
    printed = PrintedText(lambda: notices.append(1))
    for number in range(100_000):
        printed.write(f"working\r{number}\n")
    first, *numbers = printed.take().splitlines()
    assert "left out" in first
    assert numbers == [str(number) for number in range(100_000 - len(numbers), 100_000)]
    assert 100 < len(numbers) < 5000
    assert len(notices) == 1
