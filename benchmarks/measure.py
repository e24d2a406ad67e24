"""Timing calls and whole commands."""

import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from functools import partial
from time import perf_counter
from typing import TypeVar

Value = TypeVar("Value")
WIKIMATCH = [sys.executable, "-m", "wikimatch"]


def timed(call: Callable[[], Value]) -> tuple[float, Value]:
    start = perf_counter()
    value = call()
    return perf_counter() - start, value


def run_measured(command: Sequence[object]) -> tuple[float, float]:
    """A command's seconds, and the peak megabytes of its largest process."""
    # A child's peak starts at its parent's, so a small launcher stands between them.
    launcher = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    arguments = [sys.executable, "-S", "-c", launcher, *map(str, command)]
    # An installed package has its bytecode, so the command may keep its own.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    run = partial(subprocess.run, arguments, capture_output=True, text=True, check=False, env=environment)
    seconds, done = timed(run)
    if done.returncode:
        sys.exit(done.stderr)
    return seconds, int(done.stdout) / (1e6 if sys.platform == "darwin" else 1e3)
