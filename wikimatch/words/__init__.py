"""Text to tokens and stems."""
