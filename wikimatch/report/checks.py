"""The results of `check` as rows and sentences."""

from wikimatch.matching.results import Check, Results
from wikimatch.report.matches import Table


def check_table(checks: Results[Check]) -> Table:
    header = ["first", "second", "score", "p_value", "p_unrelated", "rejected", "in_training"]
    rows = [
        [c.first, c.second, round(c.score, 3), c.p_value, c.p_unrelated, c.rejected, any(c.in_training)] for c in checks
    ]
    return header, rows


def check_lines(check: Check) -> list[str]:
    if check.rejected:
        verdict = "Not a match: true pairs are rarely this far apart."
    elif check.p_unrelated <= check.alpha:
        verdict = "A match is not rejected. That is no proof: documents on related subjects can also come this close."
    else:
        verdict = "Undecided: a match is not rejected, but unrelated pairs often come this close too."
    seen = [str(name) for name, flag in zip((check.first, check.second), check.in_training, strict=True) if flag]
    return [
        verdict,
        f'p = {check.p_value:.3g} under "matched" (α = {check.alpha:g}): the share of true pairs that score this low.',
        f'p = {check.p_unrelated:.3g} under "unrelated": '
        f"about 1 unrelated pair in {1 / check.p_unrelated:,.0f} comes this close.",
        f"With the pairs that this model held out, the first p cannot be below {check.smallest_p:.2g}.",
        *([f"In the training set: {' and '.join(seen)}. The p-values hold only for new documents."] if seen else []),
    ]
