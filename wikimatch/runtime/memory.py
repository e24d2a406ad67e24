"""Refusing a job that cannot fit in memory before it starts, and giving back what a finished one has freed."""

import ctypes
import sys
from pathlib import Path

import psutil

from wikimatch.runtime.errors import InputError

_CONTAINER_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))
# This is the number of the setting, in malloc.h, that limits how many heaps the threads have between them.
_M_ARENA_MAX = -8


def available_bytes() -> int:
    """What this process can still take: the least that the machine, its container and ulimit allow."""
    limits = [psutil.virtual_memory().available]
    if sys.platform == "linux":
        process = psutil.Process()
        used = process.memory_info()
        for path in _CONTAINER_LIMITS:
            if path.exists() and (limit := path.read_text().strip()).isdigit():
                limits.append(int(limit) - used.rss)
        for resource, taken in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            if (soft_limit := process.rlimit(resource)[0]) != psutil.RLIM_INFINITY:
                limits.append(soft_limit - taken)
    return max(min(limits), 0)


def release_freed_memory() -> None:
    """Give the system the memory that has been freed, where the C library would keep it.

    The GNU library keeps what a thread has freed for that thread, so the next stage of a job may be unable to use it.
    """
    _call_gnu_allocator("malloc_trim", 0)


def share_heap_between_threads() -> None:
    """Let each later thread reuse what the others have freed. This affects the whole process."""
    _call_gnu_allocator("mallopt", _M_ARENA_MAX, 1)


def _call_gnu_allocator(function_name: str, *arguments: int) -> None:
    """Call a function of the GNU C library, or do nothing on a system that lacks it."""
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), function_name, None)):
        function(*arguments)


def require_memory(needed_bytes: int, job: str, remedy: str) -> None:
    if needed_bytes > (available := available_bytes()):
        raise InputError(
            f"{job} needs about {needed_bytes / 1e9:,.1f} GB of memory, "
            f"and {available / 1e9:,.1f} GB is available. {remedy}"
        )
