"""Decisions, their states and their rules. Pure: no files, no clock, no git."""
