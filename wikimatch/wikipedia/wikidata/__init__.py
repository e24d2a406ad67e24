"""Turning accepted pairs into edits that a person can make on Wikidata. Nothing here edits a wiki."""
