"""Spreading independent tasks over processes, with results that do not depend on how many."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import cache
from typing import TypeVar

from joblib import Parallel, cpu_count, delayed
from threadpoolctl import ThreadpoolController

from wikimatch.errors import check_whole_number
from wikimatch.progress import Progress

Task = TypeVar("Task")
Value = TypeVar("Value")


def worker_count(jobs: int | None) -> int:
    return cpu_count() if jobs is None else check_whole_number(jobs, "jobs")


def in_parallel(
    work: Callable[[Task], Value], tasks: Sequence[Task], *, jobs: int | None, progress: Progress, activity: str
) -> list[Value]:
    values: list[Value] = []
    progress(activity, 0, len(tasks))
    for value in Parallel(min(worker_count(jobs), len(tasks)), return_as="generator")(map(delayed(work), tasks)):
        values.append(value)
        progress(activity, len(values), len(tasks))
    return values


def one_thread() -> AbstractContextManager[object]:
    """BLAS rounds differently on different numbers of threads, and on small matrices one is fastest."""
    return _thread_pools().limit(limits=1)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()
