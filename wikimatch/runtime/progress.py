"""How long jobs tell their caller where they are."""

from collections.abc import Callable

# Called with what is being done now, the steps finished, and the steps in all if that is known.
Progress = Callable[[str, int, int | None], None]


def silent(activity: str, done: int, total: int | None) -> None:
    """The progress of a caller who does not want to know."""
