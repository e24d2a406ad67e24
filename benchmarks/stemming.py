"""Whether stemming helps, on splits of the training parts alone."""

from typing import Any

from benchmarks.data import TASKS
from wikimatch import evaluate_rank

if __name__ == "__main__":
    print("| Corpus | jofc's MRR on words | on stems |\n|---|---|---|")
    for task in TASKS:
        corpus = task.training_part()
        sizes: dict[str, Any] = (
            {"train": task.train, "repeats": 3} if task.train else {"candidates": 100, "repeats": 10}
        )
        reports = [
            evaluate_rank(corpus, langs=task.langs, methods="jofc", stem=stem, **sizes) for stem in (False, True)
        ]
        print(f"| {task.name} | " + " | ".join(f"{report.results[0].mrr:.3f}" for report in reports) + " |")
