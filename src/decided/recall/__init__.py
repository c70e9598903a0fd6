"""Bringing decisions back: queries, the search cache, review, import and export."""
