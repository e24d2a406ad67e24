"""P@1 and power of the papers' methods at m = 25, on each corpus's fixed hold-out."""

from typing import Any

from benchmarks.data import TASKS
from wikimatch import evaluate_power, evaluate_rank
from wikimatch.report.tables import with_interval

if __name__ == "__main__":
    print("| Corpus (training / held out) | Method | P@1 | Power at 0.05 |\n|---|---|---|---|")
    for task in TASKS:
        corpus = task.corpus()
        options: dict[str, Any] = {"langs": task.langs, "holdout": task.holdout(), "train": task.train, "repeats": 1}
        ranking, testing = evaluate_rank(corpus, **options), evaluate_power(corpus, alpha=0.05, **options)
        label = f"{task.name} ({ranking.setup.train:,} / {ranking.setup.candidates:,})"
        for rank, test in zip(ranking.results, testing.results, strict=True):
            print(f"| {label} | {rank.method} | {with_interval(rank, 'p_at_1')} | {with_interval(test, 'power')} |")
            label = ""
