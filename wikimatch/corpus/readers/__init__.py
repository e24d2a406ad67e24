"""One module for each format that documents, tables and matrices come in."""
