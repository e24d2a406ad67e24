"""Splits, ranks, power and intervals, on arrays alone."""
