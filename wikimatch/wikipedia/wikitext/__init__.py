"""Reading wikitext: its prose, its links, and whether it is an article at all."""
