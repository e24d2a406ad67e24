"""Work on many texts, in batches that can go to other processes or to a cluster."""

from collections.abc import Callable, Iterator, Sequence, Sized
from typing import TypeVar

from wikimatch.runtime.batches import slices
from wikimatch.runtime.parallel import in_parallel

Text = TypeVar("Text", bound=Sized)
Value = TypeVar("Value")

CHARACTERS_PER_BATCH = 1_000_000
_CHARACTERS_WORTH_PROCESSES = 20_000_000
# Even an empty text costs about as much as this many characters.
_CHARACTERS_OF_OVERHEAD = 10
_TEXTS_SAMPLED = 200


def in_batches(work: Callable[[Sequence[Text]], Value], texts: Sequence[Text]) -> Iterator[Value]:
    """Yield the result of `work` for each batch of the texts, in order. There is at least one batch.

    A batch is a slice, so texts that are on disk are read only when their turn comes.
    """
    sample = texts[:: len(texts) // _TEXTS_SAMPLED + 1]
    mean_length = sum(map(len, sample)) // max(len(sample), 1)
    batch_size = max(CHARACTERS_PER_BATCH // (mean_length + _CHARACTERS_OF_OVERHEAD), 1)
    if len(texts) <= batch_size:
        return iter([work(texts)])
    jobs = None if mean_length * len(texts) > _CHARACTERS_WORTH_PROCESSES else 1
    return in_parallel(work, [texts[batch] for batch in slices(len(texts), batch_size)], jobs=jobs)
