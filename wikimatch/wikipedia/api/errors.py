"""The ways in which a request fails."""

from wikimatch.runtime.errors import InputError


class FetchError(InputError):
    """A wiki could not be read, and trying again now would not help."""


class PassingFault(Exception):
    """A failure that is worth another try, after `retry_after` seconds if the wiki named a time."""

    def __init__(self, cause: str, *, retry_after: float | None = None, unreachable: bool = False) -> None:
        super().__init__(cause)
        self.retry_after = retry_after
        self.unreachable = unreachable
