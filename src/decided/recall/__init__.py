"""Bringing decisions back: queries, the search cache, the briefing and review."""
