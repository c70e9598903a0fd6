"""Bringing decisions back: queries, the index, the briefing and review."""
