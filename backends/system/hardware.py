"""What this computer offers a model."""

import ctypes
import math
import os
import platform
import struct
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from taleloom.backends.system.cuda import cuda_sizes
from taleloom.backends.system.torch_packages import has_cuda_torch

CGROUPS = Path("/sys/fs/cgroup")
OWN_CGROUPS = Path("/proc/self/cgroup")
CPUS = Path("/sys/devices/system/cpu")
FULL_CAPACITY = 1024  # of the fastest core
CPU_SET = struct.Struct("12xHxB2xB13x")  # Windows' record of a core: group, number, efficiency


@dataclass(frozen=True)
class Hardware:
    """The processor and the memory that plans are made for."""

    arm: bool
    memory_bytes: int
    gpu_bytes: int  # 0 without a GPU that torch can use
    more_gpu_bytes: int = 0  # in the GPUs after the first

    @property
    def all_gpu_bytes(self) -> int:
        """The memory of all GPUs. exllamav2 spreads a model over them; transformers uses one."""
        return self.gpu_bytes + self.more_gpu_bytes


@cache
def detect_hardware() -> Hardware:
    """Describes this computer."""
    import psutil

    first = _gpu_bytes()
    return Hardware(
        arm=platform.machine().lower() in {"aarch64", "arm64"},
        memory_bytes=psutil.virtual_memory().total,
        gpu_bytes=first,
        more_gpu_bytes=sum(gpu_sizes()[1:]) if first else 0,
    )


def gpu_sizes() -> list[int]:
    """Lists the memory of each GPU that the installed torch can use."""
    sizes = cuda_sizes()
    return sizes if sizes and has_cuda_torch() else []


def _gpu_bytes() -> int:
    """Returns the memory of the first such GPU, or 0."""
    return next(iter(gpu_sizes()), 0)


def is_on_battery() -> bool:
    """Tells whether the computer is known to be unplugged."""
    import psutil

    with suppress(OSError, AttributeError):  # not every system tells, or has a battery
        return getattr(psutil.sensors_battery(), "power_plugged", True) is False
    return False


def default_threads() -> int:
    """Counts the physical cores that this process may use, within its CPU quota."""
    return max(1, int(min(_usable_cores(), _cpu_quota())))


def fast_threads() -> int:
    """Counts threads without efficiency cores, for an engine that waits for its slowest."""
    usual = default_threads()
    return min(usual, _fast_cores() or usual)


def _fast_cores() -> int:
    """Counts the performance cores. Returns 0 if they cannot be told from others."""
    size = ctypes.c_size_t()
    if sys.platform == "darwin":
        count = ctypes.c_int32()
        size.value = 4
        ask = ctypes.CDLL(None).sysctlbyname
        ask(b"hw.perflevel0.physicalcpu", ctypes.byref(count), ctypes.byref(size), None, 0)
        return count.value
    if sys.platform == "win32":
        table = ctypes.create_string_buffer(2**16)
        ask = ctypes.windll.kernel32.GetSystemCpuSetInformation
        ask(table, len(table), ctypes.byref(size), None, 0)
        whole_records = size.value - size.value % CPU_SET.size
        sets = CPU_SET.iter_unpack(table.raw[:whole_records])
        ranks = {(group, core): rank for group, core, rank in sets}
    else:
        ranks = {
            _read(cpu / "topology/thread_siblings_list"): _rank(cpu)
            for cpu in CPUS.glob("cpu[0-9]*")
        }
    slowest = min(ranks.values(), default=0)
    return sum(rank > slowest for rank in ranks.values())


def _rank(cpu: Path) -> int:
    """Ranks a core on Linux: 1 if it is a fast one, and else 0.

    Intel lists its efficiency cores apart. Arm gives each core a capacity.
    """
    if slow := _read(CPUS.parents[1] / "cpu_atom/cpus"):
        number = int(cpu.name.removeprefix("cpu"))
        spans = [list(map(int, span.split("-"))) for span in slow.split(",")]
        return not any(span[0] <= number <= span[-1] for span in spans)
    return int(_read(cpu / "cpu_capacity") or 0) > FULL_CAPACITY // 2


def _usable_cores() -> int:
    """Counts the physical cores within this process's affinity."""
    import psutil

    physical = psutil.cpu_count(logical=False) or os.cpu_count() or 1
    if not hasattr(os, "sched_getaffinity"):
        return physical
    allowed = os.sched_getaffinity(0)
    siblings = {_read(CPUS / f"cpu{cpu}/topology/thread_siblings_list") for cpu in allowed}
    return min(physical, len(allowed)) if "" in siblings else len(siblings)


def _cpu_quota() -> float:
    """Finds the tightest limit, in CPUs, on this process's control group or one above it."""
    limits = [" ".join(_read(CGROUPS / f"cpu/cpu.cfs_{part}_us") for part in ["quota", "period"])]
    for line in _read(OWN_CGROUPS).splitlines():
        group = Path(line.split(":", 2)[-1].lstrip("/"))
        limits += [_read(CGROUPS / level / "cpu.max") for level in [group, *group.parents]]
    pairs = [limit.partition(" ") for limit in limits]
    return min(
        (int(quota) / int(period) for quota, _, period in pairs if quota.isdigit()),
        default=math.inf,
    )


def _read(path: Path) -> str:
    """Reads one of the kernel's files, or nothing if it is not there."""
    try:
        return os.fsdecode(path.read_bytes()).strip()
    except OSError:
        return ""
