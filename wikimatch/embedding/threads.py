"""How the linear algebra of one fit uses the cores."""

from collections.abc import Callable, Sequence

from wikimatch.runtime.memory import release_freed_memory
from wikimatch.runtime.parallel import Task, Value, in_threads

# With fewer objects than this, a step is too short to be worth a thread.
_MIN_OBJECTS_FOR_THREADS = 500
# With more objects than this, BLAS makes good use of every core on a single step.
MAX_OBJECTS_WITHOUT_BLAS_THREADS = 2000


def in_fastest_way(work: Callable[[Task], Value], tasks: Sequence[Task], n_objects: int) -> list[Value]:
    """Return the values of independent steps on n × n matrices, which run side by side where that is faster."""
    if _MIN_OBJECTS_FOR_THREADS <= n_objects <= MAX_OBJECTS_WITHOUT_BLAS_THREADS:
        release_freed_memory()
        return in_threads(work, tasks)
    return [work(task) for task in tasks]
