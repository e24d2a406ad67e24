"""The permutation test, for each two of the conditions that were given."""

from typing import Any

from wikimatch.features.options import ViewOptions
from wikimatch.matching.dissimilarity.relatedness import MOST_SUBJECTS, PERMUTATIONS, Relatedness
from wikimatch.matching.known_pairs import left_out_note, training_sets
from wikimatch.runtime.errors import check_whole_number
from wikimatch.runtime.messages import Notify, sending_messages_to, warn
from wikimatch.runtime.progress import Progress, silent
from wikimatch.stats.dependence import FEWEST_OBJECTS


def evaluate_relatedness(
    source: Any = None,
    second: Any = None,
    *,
    permutations: int = PERMUTATIONS,
    sample: int = MOST_SUBJECTS,
    seed: int = 0,
    progress: Progress = silent,
    notify: Notify | None = None,
    **options: Any,
) -> list[Relatedness]:
    """Test the hypothesis that two conditions are independent, on a random `sample` of the pairs if there are more.

    It takes the same data as `Matcher.fit`.
    """
    permutations, seed = check_whole_number(permutations, "permutations"), check_whole_number(seed, "seed", minimum=0)
    sample = check_whole_number(sample, "sample", minimum=FEWEST_OBJECTS)
    results = []
    with sending_messages_to(notify):
        for dataset in training_sets(source, second, None, ViewOptions(**options))[0]:
            if note := left_out_note(dataset):
                warn(note)
            results.append(Relatedness.of(dataset.conditions, seed % 2**32, progress, permutations, sample))
    return results
