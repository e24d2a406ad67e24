"""Methods: they fit on conditions and score queries against candidates."""
