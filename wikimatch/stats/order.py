"""A random order that depends on the names and the seed alone."""

from collections.abc import Iterable
from hashlib import blake2b


def shuffled(names: Iterable[str], seed: int) -> list[str]:
    """The distinct names. Any two keep their order whatever others come with them."""
    return sorted(set(names), key=lambda name: blake2b(f"{seed} {name}".encode(), digest_size=12).digest())
