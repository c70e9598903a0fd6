"""Answering a coding agent's hooks."""
