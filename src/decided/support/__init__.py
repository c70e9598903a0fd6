"""Helpers that know nothing of the ledger: files, locks, git, GitHub, SQLite, words, masking and settings."""
