"""Decisions that are written in documents, with one reader for each format."""
