"""Spreading independent tasks over processes or a Dask cluster. The code that runs is the same."""

import signal
import threading
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache, partial
from importlib import import_module
from typing import Any, TypeVar

from joblib import Parallel, cpu_count, delayed
from threadpoolctl import ThreadpoolController

from wikimatch.runtime.errors import InputError, check_whole_number
from wikimatch.runtime.progress import Progress, silent

Task = TypeVar("Task")
Value = TypeVar("Value")

_CONNECT_SECONDS = 4
_TASKS_PER_CLUSTER_THREAD = 4
_MOST_THREADS = 8  # each holds a block of scores, and more would only wait for the GIL
_cluster: ContextVar[Any] = ContextVar("cluster", default=None)


@contextmanager
def on_cluster(address: str | None) -> Iterator[None]:
    """Within this block, parallel work goes to the Dask scheduler at `address`, if there is one."""
    if address is None:
        yield
        return
    try:
        from distributed import Client, KilledWorker
        from distributed.comm import CommClosedError
    except ImportError:
        raise InputError("A scheduler needs the dask extra. In the checkout: pip install '.[dask]'") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}. `dask scheduler` starts one.") from error
    token = _cluster.set(client)
    try:
        try:
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except TimeoutError:
            raise InputError(
                f"The scheduler at {address} has no workers. `dask worker {address}` starts one."
            ) from None
        yield
    except (CancelledError, CommClosedError) as error:
        raise InputError(f"Lost the Dask scheduler at {address}. Start it again, and repeat the command.") from error
    except KilledWorker as error:
        raise InputError("Several Dask workers died on the same task. They may need more memory.") from error
    finally:
        _cluster.reset(token)
        client.close()


def has_cluster() -> bool:
    return _cluster.get() is not None


def worker_count(jobs: int | None) -> int:
    return cpu_count() if jobs is None else check_whole_number(jobs, "jobs")


def in_parallel(
    work: Callable[[Task], Value],
    tasks: Sequence[Any],
    *,
    task_of: Callable[[Any], Task] | None = None,
    jobs: int | None = None,
    threads: bool = False,
    progress: Progress = silent,
    activity: str = "",
) -> Iterator[Value]:
    """The values in the tasks' order. Without a cluster, `jobs` processes or else `threads` do the work.

    `task_of` turns each of `tasks` into what `work` takes only when its turn comes, so that not all are held at once.
    """
    make: Callable[[Any], Task] = task_of or _itself
    if has_cluster():
        results = _from_cluster(work, map(make, tasks))
    elif threads:
        results = from_threads(lambda task: work(make(task)), tasks)
    else:
        results = _from_processes(work, map(make, tasks), max(min(worker_count(jobs), len(tasks)), 1))
    progress(activity, 0, len(tasks))
    try:
        for done, value in enumerate(results, start=1):
            progress(activity, done, len(tasks))
            yield value
    finally:
        with warnings.catch_warnings(action="ignore"):  # joblib warns of the tasks that an interruption cancels
            results.close()


def _from_processes(work: Callable[[Task], Value], tasks: Iterable[Task], n_processes: int) -> Any:
    """Return a generator of the values. Its processes ignore Ctrl-C, since this one stops them.

    A terminal sends Ctrl-C to all of them, and each would print a traceback. A process that starts while the signal is
    ignored here inherits that, so it is covered before it runs its initializer.
    """
    ignoring = (signal.SIGINT, signal.SIG_IGN)
    pool = Parallel(n_processes, return_as="generator", initializer=signal.signal, initargs=ignoring)
    if threading.current_thread() is not threading.main_thread():
        return pool(map(delayed(work), tasks))
    handler = signal.signal(*ignoring)
    try:
        return pool(map(delayed(work), tasks))
    finally:
        signal.signal(signal.SIGINT, handler)


def _from_cluster(work: Callable[[Task], Value], tasks: Iterable[Task]) -> Generator[Value, None, None]:
    """`work` is sent once. The scheduler holds it and the pending tasks, so it can redo whatever a dead worker had."""
    client = _cluster.get()
    max_pending = _TASKS_PER_CLUSTER_THREAD * max(sum(client.nthreads().values()), 1)

    def submit(*arguments: Any) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return client.submit(*arguments, pure=False)

    shared, pending = submit(partial(_itself, work)), deque[Any]()
    for task in tasks:
        pending.append(submit(partial(_applied, task), shared))
        if len(pending) > max_pending:
            yield pending.popleft().result()  # A dropped future frees its result on the workers.
    while pending:
        yield pending.popleft().result()


def _itself(value: Value) -> Value:
    return value


def _applied(task: Task, work: Callable[[Task], Value]) -> Value:
    return work(task)


def in_threads(work: Callable[[Task], Value], tasks: Sequence[Task]) -> list[Value]:
    return list(from_threads(work, tasks))


def from_threads(work: Callable[[Task], Value], tasks: Sequence[Task]) -> Generator[Value, None, None]:
    """For work that mostly releases the GIL. Only a few values are worked out ahead of their use."""
    if len(tasks) == 1:  # BLAS can have the cores
        yield work(tasks[0])
        return
    n_threads = min(_cores(), _MOST_THREADS)
    pool, pending = ThreadPoolExecutor(n_threads), deque[Future[Value]]()
    with one_thread():
        try:
            for task in tasks:
                pending.append(pool.submit(work, task))
                if len(pending) > 2 * n_threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)


class _OneThread:
    """Holds BLAS to one thread while any block asks for that. The blocks of several threads may end in any order."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._n_blocks = 0
        self._limit = ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._n_blocks:
                self._limit.enter_context(_thread_pools().limit(limits=1, user_api="blas"))
            self._n_blocks += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._n_blocks -= 1
            if not self._n_blocks:
                self._limit.close()


_ONE_THREAD = _OneThread()


def one_thread() -> AbstractContextManager[object]:
    """BLAS rounds differently on different numbers of threads, and on small matrices one is fastest."""
    return _ONE_THREAD


@cache
def _thread_pools() -> ThreadpoolController:
    import_module("scipy.linalg")  # its BLAS, which compiled code calls, is seen only once it is loaded
    return ThreadpoolController()


@cache
def _cores() -> int:
    return cpu_count()
