"""The page on which a person accepts or rejects proposed pairs."""
