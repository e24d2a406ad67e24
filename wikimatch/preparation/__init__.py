"""The one way from documents as they were read to documents that can be compared."""
