"""How the library speaks to people.

A remark goes to the logger `wikimatch`, and a message that must not be missed becomes a Python warning. Within
`sending_messages_to`, both go to one function instead. That is how the command line prints them.
"""

import logging
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Notify = Callable[[str], None]

_logger = logging.getLogger("wikimatch")
_listener: ContextVar[Notify | None] = ContextVar("listener", default=None)


def inform(message: str) -> None:
    """Say what was done, where a program can do without knowing it."""
    listener = _listener.get()
    if listener:
        listener(message)
    else:
        _logger.info(message)


def warn(message: str) -> None:
    """Say that the result may not be what the user expects."""
    listener = _listener.get()
    if listener:
        listener(message)
    else:
        warnings.warn(message, stacklevel=_depth_of_caller())


@contextmanager
def sending_messages_to(notify: Notify | None) -> Iterator[None]:
    """Give every message within this block to `notify`. With None, they go where they went before."""
    token = _listener.set(notify or _listener.get())
    try:
        yield
    finally:
        _listener.reset(token)


def _depth_of_caller() -> int:
    """Return the stack level of the user's own code, so that a warning points at their line."""
    depth = 1
    frame = sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(("wikimatch.", "contextlib")):
        frame = frame.f_back
        depth += 1
    return depth
