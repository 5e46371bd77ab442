"""Answers that were made elsewhere, read from the files that their tools write."""
