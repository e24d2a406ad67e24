"""Files: reading within limits, decoding, safe cells, and writing whole."""
