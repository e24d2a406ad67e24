"""A wiki read from its dumps."""
