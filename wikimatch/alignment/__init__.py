"""From two collections to their pairs, each with a probability."""
