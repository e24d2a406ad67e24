"""Methods run over splits, and their results."""
