"""The error for faults that the user can mend."""

from numbers import Integral


class InputError(ValueError):
    """Bad input or options. The message names the cause, and the command line shows nothing else."""


def check_whole_number(value: object, name: str, *, minimum: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise InputError(f"{name} must be a whole number of at least {minimum}, not {value!r}.")
    return int(value)
