"""How long jobs tell their caller where they are."""

import warnings
from collections.abc import Callable
from functools import partial

# Called with what is being done now, the steps finished, and the steps in all if that is known.
Progress = Callable[[str, int, int | None], None]
# Called with a sentence that the user should see.
Notify = Callable[[str], None]


def silent(activity: str, done: int, total: int | None) -> None:
    """The progress of a caller who does not want to know."""


def unheard(message: str) -> None:
    """The same for messages."""


def warner(notify: Notify) -> Notify:
    """For a message that must not be lost: where nobody listens, it becomes a Python warning."""
    return partial(warnings.warn, stacklevel=3) if notify is unheard else notify
