"""Text to tokens, bags of words and tf-idf vectors, and what those show: copies and languages."""
