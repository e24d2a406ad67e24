"""The error for faults that the user can mend."""

from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral

_on_command_line = False


class InputError(ValueError):
    """Bad input or options. The message names the cause, and the command line shows nothing else."""


@contextmanager
def on_command_line() -> Iterator[None]:
    """Within this block, messages name flags and not Python keywords."""
    global _on_command_line
    _on_command_line = True
    try:
        yield
    finally:
        _on_command_line = False


def option(keyword: str, flag: str | None = None) -> str:
    """An option as the user would write it: `langs` in Python, and --langs on the command line.

    Give the `flag` where it is not simply the keyword with dashes.
    """
    return (flag or f"--{keyword.replace('_', '-')}") if _on_command_line else f"`{keyword}`"


def check_whole_number(value: object, name: str, *, minimum: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise InputError(f"{name} must be a whole number of at least {minimum}, not {value!r}.")
    return int(value)
