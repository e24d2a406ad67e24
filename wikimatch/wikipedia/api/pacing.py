"""All the waiting: Wikimedia's rate limits, and pauses before a retry."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic, sleep
from typing import TypeVar

from wikimatch.runtime.errors import option
from wikimatch.runtime.messages import inform
from wikimatch.wikipedia.api.errors import FetchError, PassingFault

Reply = TypeVar("Reply")

RATE_WITH_CONTACT, RATE_WITHOUT_CONTACT = 200, 10  # a minute, over all of Wikimedia's wikis together
_SLOW_REQUEST, _PAUSE_AFTER_SLOW_REQUEST = 1, 5
_MARGIN = 1.02

_TRIES, _TRIES_WHEN_TOLD_TO_WAIT, _TRIES_TO_CONNECT = 6, 12, 3
_LONGEST_WAIT = 900
CARRY_ON = "What was downloaded is kept, and the same command carries on from there."


class Pacer:
    """Spaces requests out. One pacer serves all the wikis that share a limit."""

    def __init__(self, per_minute: int) -> None:
        self._interval = _MARGIN * 60 / per_minute
        self._next_turn = monotonic()

    @contextmanager
    def turn(self) -> Iterator[None]:
        sleep(max(self._next_turn - monotonic(), 0))
        start = monotonic()
        try:
            yield
        finally:
            end = monotonic()
            pause = _PAUSE_AFTER_SLOW_REQUEST if end - start > _SLOW_REQUEST else 0
            self._next_turn = max(start + self._interval, end + pause)


def with_retries(request: Callable[[], Reply], host: str) -> Reply:
    tries = 0
    while True:
        tries += 1
        try:
            return request()
        except PassingFault as fault:
            if fault.unreachable and tries >= _TRIES_TO_CONNECT:
                offline = option("load_corpus('wiki-en-fr')", "wikimatch rank wiki-en-fr")
                raise FetchError(
                    f"Cannot reach {host} ({fault}). {CARRY_ON} With no network, use the built-in corpus: {offline}"
                ) from None
            if tries >= (_TRIES if fault.retry_after is None else _TRIES_WHEN_TOLD_TO_WAIT):
                raise FetchError(f"{host} failed {tries} times in a row ({fault}). {CARRY_ON}") from None
            seconds = 2 ** (tries - 1) if fault.retry_after is None else max(fault.retry_after, 1)
            if seconds > _LONGEST_WAIT:
                raise FetchError(f"{host} asks for a pause of {seconds / 60:,.0f} minutes. {CARRY_ON}") from None
            if not fault.unreachable:
                inform(f"{host}: {fault}. Trying again in {seconds:.0f} s.")
            sleep(seconds)
