"""The memory budget, which limits how much the cells of a world may take."""

import re
from dataclasses import dataclass

import numpy as np

from lifescope.engine.system import resources
from lifescope.engine.system.errors import Advice, LimitError, OptionError, WayOut, quoted

# "500MB", "1.5 GiB", "2g" or "4096b". The groups are the number, the prefix, and any i.
_AMOUNT = re.compile(r"(\d{1,18}(?:\.\d+)?)\s*(?:([kmgt])(i)?b?|b)", re.IGNORECASE)


def describe_bytes(amount: int) -> str:
    """Write an amount of memory for a message, as in "1.5 GiB"."""
    units = ("bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB")
    power = max(0, amount.bit_length() - 1) // 10
    if power >= len(units):
        return "more memory than exists"
    scaled = amount / 1024**power
    return f"{scaled:.{1 if scaled < 10 and power else 0}f} {units[power]}"


@dataclass(frozen=True)
class Budget:
    """A limit on memory, in bytes, that is checked before each large allocation."""

    limit: int

    @classmethod
    def of(cls, memory: int | str | None = None) -> "Budget":
        """Make a memory budget from a number of bytes, or from text such as "500MB" or "2GiB".

        The default is half of RAM. Under a container's or `ulimit`'s memory limit, it is also at
        most a quarter of what the program's own needs leave of that limit. That is because
        exceeding the limit ends the process, and moving cells to another stepping algorithm briefly
        takes up to four times the budget.
        """
        installed, room = resources.installed_memory(), resources.room_under_limits()
        if memory is None:
            return cls(int(min(installed / 2, room / 4)))
        most = int(min(installed, room))
        amount = 0
        if isinstance(memory, int | float | np.integer | np.floating):
            amount = int(min(memory, most)) if memory > 0 else 0
        elif isinstance(memory, str) and (match := _AMOUNT.fullmatch(memory.strip())):
            number, prefix, binary = match.groups()
            power = "kmgt".index(prefix.lower()) + 1 if prefix else 0
            amount = int(float(number) * (1024 if binary else 1000) ** power)
        if amount <= 0:
            raise OptionError(f"{quoted(memory)} is not an amount of memory", "write it like 500MB")
        return cls(min(amount, most))

    def check(self, amount: int, what: str, way_out: WayOut = Advice.MORE_MEMORY) -> None:
        """Raise `LimitError` if `amount` bytes exceed the limit. `what` names what needs them."""
        if amount <= self.limit:
            return
        needed, limit = describe_bytes(amount), describe_bytes(self.limit)
        if needed == limit:
            needed = "more memory,"
        raise LimitError(f"{what} needs {needed} and the limit is {limit}", way_out)
