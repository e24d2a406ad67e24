"""Kinds of evidence that two objects match. Each represents an object alone, and compares two such."""
