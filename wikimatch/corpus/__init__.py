"""Documents, corpora and their files."""
