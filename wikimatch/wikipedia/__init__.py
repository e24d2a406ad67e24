"""Building corpora from Wikipedia's API or dumps."""
