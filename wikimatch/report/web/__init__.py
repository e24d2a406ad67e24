"""What the pages for a browser share: how one is put together, and their common style and scripts."""
