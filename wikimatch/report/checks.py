"""The results of `check` as rows and sentences."""

from math import isnan
from typing import Any

from wikimatch.matching.results import Checks
from wikimatch.report.matches import Table, result_table
from wikimatch.report.terminal import counted
from wikimatch.stats.p_values import ADJUSTMENTS, fewest_to_reject

_P_VALUES = ("p_value", "p_unrelated")
_ADJUSTED = ("p_value_adjusted", "p_unrelated_adjusted")


def check_table(checks: Checks, *, rounded: bool = False) -> Table:
    return result_table(checks, rounded=(*_P_VALUES, *_ADJUSTED) if rounded else ())


def check_details(checks: Checks) -> dict[str, Any]:
    names = ("alpha", "adjustment", "calibration_pairs", "smallest_p", "smallest_p_unrelated")
    return {name: getattr(checks, name) for name in names}


def check_lines(checks: Checks) -> list[str]:
    """For a single pair."""
    [check] = checks
    odds = f"about 1 unrelated pair in {1 / check.p_unrelated:,.0f} comes this close"
    unrelated = f'p = {check.p_unrelated:.3g} under "unrelated": {odds}.'
    if check.reason:
        return [check.reason, *[unrelated] * (not isnan(check.p_unrelated)), *_in_training(checks)]
    if check.rejected:
        verdict = "Not a match: true pairs are rarely this far apart."
    elif check.p_unrelated <= check.alpha:
        alike = "documents on related subjects" if checks.has_text else "two similar subjects"
        verdict = f"A match is not rejected. That is no proof: {alike} can also come this close."
    else:
        verdict = "Undecided: a match is not rejected, but unrelated pairs often come this close too."
    return [
        verdict,
        f'p = {check.p_value:.3g} under "matched" (α = {check.alpha:g}): the share of true pairs that score this low.',
        unrelated,
        *["Both hold only for documents like those that the model was trained on."] * checks.has_text,
        *_limits(checks),
    ]


def check_notes(checks: Checks) -> list[str]:
    """What goes with the rows."""
    lines = [
        f"{counted(len(checks), 'pair')} tested at α = {checks.alpha:g}, "
        f"and adjusted by {ADJUSTMENTS[checks.adjustment].title}."
    ]
    for null, *names in zip(("matched", "unrelated"), _P_VALUES, _ADJUSTED, strict=True):
        if isnan(getattr(checks[0], names[0])):
            continue
        before, after = (sum(getattr(each, name) <= checks.alpha for each in checks) for name in names)
        lines.append(f'"{null.capitalize()}" is rejected for {before:,}, and for {after:,} after adjustment.')
    return lines + ([checks[0].reason, *_in_training(checks)] if checks[0].reason else _limits(checks))


def _limits(checks: Checks) -> list[str]:
    lines = [
        f"The smallest p-value that {checks.calibration_pairs:,} calibration pairs allow is {checks.smallest_p:.2g} "
        f'under "matched", and {checks.smallest_p_unrelated:.2g} under "unrelated".'
    ]
    fewest = fewest_to_reject(checks.smallest_p, len(checks), checks.adjustment, checks.alpha)
    if checks.smallest_p > checks.alpha:
        lines.append(f'So "matched" can never be rejected at α = {checks.alpha:g}. That takes more training pairs.')
    elif fewest is None:
        lines.append('So after this adjustment "matched" can never be rejected. That takes more training pairs.')
    elif fewest > 1:
        lines.append(f'So after adjustment "matched" is rejected for at least {fewest:,} pairs together, or for none.')
    return lines + _in_training(checks)


def _in_training(checks: Checks) -> list[str]:
    if seen := [each.first if each.in_training[0] else each.second for each in checks if any(each.in_training)]:
        more = f" and {len(seen) - 1:,} more" if len(seen) > 1 else ""
        new = "documents" if checks.has_text else "subjects"
        return [f"In the training set: {seen[0]}{more}. The p-values hold only for new {new}."]
    return []
