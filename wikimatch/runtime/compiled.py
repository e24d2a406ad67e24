"""The decorator for numba's kernels, and the cache that keeps their machine code between runs."""

import hashlib
import inspect
from collections.abc import Callable, Iterator
from contextlib import suppress
from numbers import Number
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import is_jitted


def compiled(**options: Any) -> Callable[[Any], Any]:
    """Return a decorator that compiles a function at its first call. The options are those of `numba.njit`.

    The machine code is kept beside the package or in the user's cache. If both are read-only, it is not kept.
    """

    def decorated(function: Any) -> Any:
        # No kernel is passed around as a C function, so the wrapper for that need not be compiled.
        kernel = numba.njit(no_cfunc_wrapper=True, **options)(function)
        # The cache raises this error if it finds no folder that it can write to.
        with suppress(RuntimeError):
            if is_jitted(kernel):
                kernel._cache = _KernelCache(kernel)
        return kernel

    return decorated


def cache_folder() -> Path | None:
    """Return a folder in the place where machine code is kept, or None if no such place can be written to."""
    try:
        return Path(FunctionCache(cache_folder).cache_path)
    except RuntimeError:
        return None


class _KernelCache(FunctionCache):
    """A cache whose entries depend on everything that goes into a kernel's machine code.

    numba's own looks only at the kernel's file. It misses a change to a function, a constant or a named tuple that
    comes from another file.
    """

    def __init__(self, kernel: Any) -> None:
        super().__init__(kernel.py_func)
        self._kernel = kernel

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Return the machine code for these types of arguments, or None if it has to be compiled."""
        # numba would load its whole compiler here, which is slow. Finished code needs only the memory manager.
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            try:
                return self._load_overload(sig, target_context)
            except (AttributeError, ImportError):
                # An older version of the kernel took a named tuple that has since been renamed or moved.
                self.flush()
        return None

    def _index_key(self, sig: Any, codegen: Any) -> tuple[Any, ...]:
        ingredients = [*_described(self._kernel, seen=set()), *_field_names(sig)]
        fingerprint = hashlib.sha256(repr(ingredients).encode()).hexdigest()
        return (*super()._index_key(sig, codegen), fingerprint)


def _described(value: Any, seen: set[Any]) -> Iterator[Any]:
    """Yield plain values that describe a kernel, or something that a kernel uses, and that are the same in each run."""
    if isinstance(value, np.ndarray):
        yield value.dtype.str, value.shape, value.tobytes()
    elif isinstance(value, Number | np.generic | np.dtype | str | bytes | None):
        yield value
    elif isinstance(value, tuple):
        yield getattr(value, "_fields", len(value))
        for member in value:
            yield from _described(member, seen)
    elif isinstance(value, type):
        yield value.__name__, getattr(value, "_fields", ())
    elif callable(value):
        yield getattr(value, "__name__", "")
        if is_jitted(value):
            yield sorted(value.targetoptions.items())
        function = inspect.unwrap(value)
        if inspect.isfunction(function) and not _is_in_library(function.__module__) and function not in seen:
            seen.add(function)
            yield from _described(function.__defaults__, seen)
            yield from _described_code(function.__code__, function.__globals__, seen)


def _described_code(code: CodeType, namespace: dict[str, Any], seen: set[Any]) -> Iterator[Any]:
    """Yield a function's instructions and constants, and a description of each global that it names."""
    yield code.co_code, code.co_names, code.co_varnames
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _described_code(constant, namespace, seen)
        else:
            yield from _described(constant, seen)
    for name in code.co_names:
        value = namespace.get(name)
        if isinstance(value, ModuleType) and not _is_in_library(value.__name__):
            # The names include those of attributes, so this finds the `LIMIT` of `module.LIMIT`.
            value = tuple(vars(value).get(attribute) for attribute in code.co_names)
        yield from _described(value, seen)


def _is_in_library(module_name: str) -> bool:
    """Return whether a module is one whose functions numba implements itself. Its cache depends on its own version."""
    return module_name.partition(".")[0] in ("numba", "numpy", "math")


def _field_names(signature: Any) -> Iterator[tuple[str, ...]]:
    """Yield the fields of each named tuple among the arguments. The machine code finds a field by its position."""
    for argument_type in getattr(signature, "args", signature):
        if isinstance(argument_type, numba.types.BaseTuple):
            yield tuple(getattr(argument_type, "fields", ()))
            yield from _field_names(argument_type)
