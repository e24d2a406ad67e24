"""What the commands warn of, Python warns of too, unless `notify` takes the message."""

import pytest

from tests.samples import topic_records, write_jsonl
from wikimatch import evaluate_power, evaluate_rank
from wikimatch.experiments.related import evaluate_relatedness

IDLE_ELBOW = {"methods": "pom", "m": 4, "elbow": 3}


@pytest.mark.parametrize(
    ("evaluate", "options", "expected"),
    [
        (evaluate_rank, IDLE_ELBOW, "does nothing"),
        (evaluate_power, IDLE_ELBOW, "does nothing"),
        (evaluate_relatedness, {"permutations": 9}, "Left out 1 unpaired"),
    ],
)
def test_a_warning_reaches_the_caller_once(tmp_path, recwarn, evaluate, options, expected):
    corpus = write_jsonl(tmp_path / "corpus.jsonl", topic_records()[1:])
    messages = []
    evaluate(corpus, notify=messages.append, **options)
    assert sum(expected in message for message in messages) == 1
    assert not recwarn
    with pytest.warns(UserWarning, match=expected):
        evaluate(corpus, **options)
