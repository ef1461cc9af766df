"""Reads the limits that Linux's control groups (cgroups) put on this process.

Containers, systemd and batch schedulers all limit memory and CPU time this way, while psutil and
`os` report the whole machine. `/proc/self/cgroup` names the process's group in each hierarchy, and
`/proc/self/mountinfo` says where each hierarchy is mounted. A group is a folder there, and the
limits of all the folders above it apply too. Version 1 has a hierarchy for each controller, such
as "memory" or "cpu"; version 2 has one for all.
"""

import math
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple


class CgroupLimits(NamedTuple):
    """The limits on a process's memory and CPU time. Each is infinite if there is none."""

    memory: float
    """The most memory that the process's Linux control group (cgroup) may use, in bytes."""
    cpus: float
    """The cgroup's CPU quota as a number of cores: the seconds of CPU time allowed each second."""


@cache
def own_limits() -> CgroupLimits:
    """Return this process's cgroup limits on memory and CPU time, as they were when first read."""
    return read_limits(Path("/"))


def read_limits(root: Path) -> CgroupLimits:
    """Return the tightest limits on memory and CPU time among the process's cgroups.

    `root` is the folder that holds `proc` and `sys`.
    """
    memory = [limit for group in _groups(root, "memory") for limit in _memory_limits(group)]
    cpus = [quota for group in _groups(root, "cpu") for quota in _cpu_quotas(group)]
    return CgroupLimits(min(memory, default=math.inf), min(cpus, default=math.inf))


def _memory_limits(group: Path) -> Iterator[int]:
    # Above `memory.high` a process is not killed, but is slowed almost to a stop.
    for name in ("memory.max", "memory.high", "memory.limit_in_bytes"):
        if (text := _read(group / name).strip()).isdecimal():
            yield int(text)
    # Version 1 also reports the limits of groups that a container cannot see.
    if match := re.search(r"^hierarchical_memory_limit (\d+)$", _read(group / "memory.stat"), re.M):
        yield int(match[1])


def _cpu_quotas(group: Path) -> Iterator[float]:
    version_1 = _read(group / "cpu.cfs_quota_us") + _read(group / "cpu.cfs_period_us")
    for text in (_read(group / "cpu.max"), version_1):
        # The quota comes before its period, and is "max" or -1 if there is none.
        if match := re.fullmatch(r"([1-9]\d*)\s+([1-9]\d*)\s*", text):
            yield int(match[1]) / int(match[2])


def _groups(root: Path, controller: str) -> Iterator[Path]:
    """Yield the folder of the process's Linux cgroup, and that of each visible cgroup above it."""
    for line in _read(root / "proc/self/cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        is_version_2 = not controllers
        if not (is_version_2 or controller in controllers.split(",")):
            continue
        group = PurePosixPath(path)
        for top_group, mount_point in _mounts(root, None if is_version_2 else controller):
            if group.is_relative_to(top_group) and ".." not in group.parts:
                below = group.relative_to(top_group)
                yield from (root / mount_point.lstrip("/") / one for one in (below, *below.parents))


def _mounts(root: Path, controller: str | None) -> Iterator[tuple[str, str]]:
    """Yield the top cgroup and the mount point of each Linux cgroup mount that has `controller`.

    A controller is a resource's name in cgroups version 1, such as "memory". None asks for the
    mounts of version 2.
    """
    for line in _read(root / "proc/self/mountinfo").splitlines():
        # After the dash come the type of file system, its source and its options.
        mount, _, file_system = line.partition(" - ")
        fields = file_system.split(" ")
        is_wanted = fields[0] == "cgroup" and controller in fields[-1].split(",")
        if is_wanted or (fields[0] == "cgroup2" and controller is None):
            top_group, mount_point = mount.split(" ")[3:5]
            yield _unescaped(top_group), _unescaped(mount_point)


def _unescaped(path: str) -> str:
    """Decode a path from mountinfo, which writes spaces and backslashes as octal escapes."""
    return re.sub(r"\\([0-7]{3})", lambda match: chr(int(match[1], 8)), path)


def _read(path: Path) -> str:
    """Return the text of a Linux /proc or cgroup file, or "" if it cannot be read."""
    try:
        return path.read_text(errors="surrogateescape")
    except OSError:
        return ""
