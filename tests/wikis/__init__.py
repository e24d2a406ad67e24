"""Real MediaWikis on loopback, the pages in them, and a proxy that makes them misbehave."""
