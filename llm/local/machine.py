"""The memory, cores and GPU that this process may really use."""

import os
import platform
from dataclasses import dataclass
from pathlib import Path

from . import children

GB = 10**9
_CGROUP = Path("/sys/fs/cgroup")


@dataclass(frozen=True)
class Machine:
    memory: int
    cores: int
    apple_silicon: bool = False


def this_machine() -> Machine:
    """Physical cores, since llama.cpp gains little from their twins, within a container's limits."""
    import psutil

    memory = [psutil.virtual_memory().total, *_cgroup_numbers("memory.max")]
    cores = [psutil.cpu_count(logical=False) or os.cpu_count() or 1]
    if hasattr(os, "sched_getaffinity"):
        cores.append(len(os.sched_getaffinity(0)))
    match _cgroup_numbers("cpu.max"):
        case [quota, period]:
            cores.append(max(quota // period, 1))
    return Machine(min(memory), min(cores), (platform.system(), platform.machine()) == ("Darwin", "arm64"))


def gpu_memory() -> int:
    """Of the largest GPU. 0 with a build for the CPU, or a driver that fails."""
    with children.start(f"{__package__}.gpus", {}) as child:
        return int(max(child.messages(), default=0))


def _cgroup_numbers(name: str) -> list[int]:
    """Empty where there is no limit, which the kernel spells `max`."""
    try:
        return [int(word) for word in (_CGROUP / name).read_text().split()]
    except (OSError, ValueError):
        return []


def format_size(size: int) -> str:
    return f"{size / GB:.1f} GB" if size >= GB else f"{max(size / 10**6, 1):.0f} MB"
