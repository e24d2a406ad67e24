"""A wiki reached through its API."""
