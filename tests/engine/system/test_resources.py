"""The default budget, threads and workers keep within a container's limits and `ulimit`'s."""

import math
import os
import subprocess
import sys

import psutil
import pytest

from lifescope.engine.system import cgroups, processes, resources, threads
from lifescope.engine.system.cgroups import CgroupLimits, read_limits
from lifescope.engine.system.memory import Budget

MIB, GIB = 1 << 20, 1 << 30
NO_LIMIT_IN_VERSION_1 = 9223372036854771712

OTHER_MOUNT = "22 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw\n"
VERSION_2 = "30 22 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
VERSION_1 = (
    "35 30 0:31 {top} /sys/fs/cgroup/memory ro master:9 - cgroup cgroup rw,memory\n"
    "36 30 0:32 {top} /sys/fs/cgroup/cpu,cpuacct ro master:10 - cgroup cgroup rw,cpu,cpuacct\n"
    "37 30 0:33 {top} /sys/fs/cgroup/cpuset ro master:11 - cgroup cgroup rw,cpuset\n"
    "38 30 0:34 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n"
)

# Each has /proc/self/cgroup, the mounts, the files under /sys/fs/cgroup, and the limits.
LAYOUTS = {
    "a version 2 container": (
        "0::/",
        VERSION_2,
        {"memory.max": 512 * MIB, "memory.high": "max", "cpu.max": "150000 100000"},
        (512 * MIB, 1.5),
    ),
    "a version 2 group whose parents have the limits": (
        "0::/jobs.slice/job/task",
        VERSION_2,
        {
            "jobs.slice/cpu.max": "200000 100000",
            "jobs.slice/memory.max": 8 * GIB,
            "jobs.slice/job/memory.high": GIB,
            "jobs.slice/job/task/memory.max": 2 * GIB,
            "jobs.slice/job/task/cpu.max": "max 100000",
            "jobs.slice/other/memory.max": MIB,
        },
        (GIB, 2),
    ),
    "version 2 with no limit, and an empty file": (
        "0::/user.slice",
        VERSION_2,
        {"user.slice/memory.max": "max", "user.slice/cpu.max": ""},
        (math.inf, math.inf),
    ),
    "a group outside the namespace": (
        "0::/../other",
        VERSION_2,
        {"memory.max": MIB},
        (math.inf, math.inf),
    ),
    "a version 1 container inside a group that it cannot see": (
        "5:cpuset:/docker/a b\n4:memory:/docker/a b\n3:cpu,cpuacct:/docker/a b\n0::/",
        VERSION_1.format(top=r"/docker/a\040b"),
        {
            "memory/memory.limit_in_bytes": NO_LIMIT_IN_VERSION_1,
            "memory/memory.stat": f"rss 0\nhierarchical_memory_limit {GIB}\ntotal_rss 0",
            "cpu,cpuacct/cpu.cfs_quota_us": 25000,
            "cpu,cpuacct/cpu.cfs_period_us": 50000,
        },
        (GIB, 0.5),
    ),
    "nested version 1 groups": (
        "4:memory:/slurm/job/step\n3:cpu,cpuacct:/batch/job\n1:name=systemd:/",
        VERSION_1.format(top="/"),
        {
            "memory/slurm/job/memory.limit_in_bytes": 3 * GIB,
            "memory/slurm/job/step/memory.limit_in_bytes": NO_LIMIT_IN_VERSION_1,
            "cpu,cpuacct/batch/cpu.cfs_quota_us": 400000,
            "cpu,cpuacct/batch/cpu.cfs_period_us": 100000,
            "cpu,cpuacct/batch/job/cpu.cfs_quota_us": -1,
            "cpu,cpuacct/batch/job/cpu.cfs_period_us": 100000,
        },
        (3 * GIB, 4),
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_tightest_limits_of_a_cgroup_and_its_parents_are_read(layout, tmp_path):
    groups, mounts, files, limits = LAYOUTS[layout]
    texts = {f"sys/fs/cgroup/{name}": f"{value}\n" for name, value in files.items()}
    texts |= {"proc/self/cgroup": f"{groups}\n", "proc/self/mountinfo": OTHER_MOUNT + mounts}
    for name, text in texts.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert read_limits(tmp_path) == limits


def test_a_system_without_cgroups_has_no_limits(tmp_path):
    assert read_limits(tmp_path) == (math.inf, math.inf)


def test_without_limits_the_budget_is_half_of_ram_and_every_core_is_used(monkeypatch):
    monkeypatch.setattr(
        cgroups, "own_limits", lambda: CgroupLimits(NO_LIMIT_IN_VERSION_1, math.inf)
    )
    assert Budget.of().limit == psutil.virtual_memory().total // 2
    assert threads.cores() == len(os.sched_getaffinity(0))


def test_psutil_gives_the_same_answers_where_the_standard_library_has_none(monkeypatch):
    expected = resources.usable_cores(), resources.installed_memory()
    monkeypatch.delattr(os, "sched_getaffinity")
    monkeypatch.delattr(os, "sysconf")
    assert (resources.usable_cores(), resources.installed_memory()) == expected


def test_the_budget_keeps_within_a_container(monkeypatch):
    monkeypatch.setattr(cgroups, "own_limits", lambda: CgroupLimits(700 * MIB, math.inf))
    assert Budget.of().limit == 100 * MIB
    assert Budget.of("300MiB").limit == 300 * MIB
    assert Budget.of("9GB").limit == 400 * MIB


@pytest.mark.parametrize(
    ("limits", "thread_count", "worker_count"),
    [
        (CgroupLimits(math.inf, 2.5), 3, 3),
        (CgroupLimits(math.inf, 0.2), 1, 1),
        (CgroupLimits(GIB, math.inf), 64, 2),
    ],
)
def test_threads_and_workers_keep_within_a_container(
    limits, thread_count, worker_count, monkeypatch
):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)))
    monkeypatch.setattr(cgroups, "own_limits", lambda: limits)
    assert (threads.cores(), processes.default_count()) == (thread_count, worker_count)


def run_under(ulimit, *arguments):
    script = f'ulimit {ulimit}; exec "$@"'
    return subprocess.run(
        ["bash", "-c", script, "bash", sys.executable, "-m", "lifescope", "run", *arguments],
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        timeout=100,
    )


@pytest.mark.parametrize("ulimit", ["-v 1200000", "-d 700000"])
def test_a_board_too_large_for_ulimit_is_refused_by_the_budget(ulimit):
    done = run_under(ulimit, "--soup", "0.5", "--size", "80000", "-g", "1")
    assert done.returncode == 1
    assert "needs 1.5 GiB and the limit is" in done.stderr and done.stderr.count("\n") == 1


def test_numba_is_not_loaded_into_too_little_address_space():
    done = run_under("-v 600000", "acorn", "-g", "1", "--engine", "numba")
    assert done.returncode == 1 and "ulimit allows too little memory" in done.stderr
