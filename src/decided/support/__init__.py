"""Files, locks, git, GitHub, SQLite, words, masking and settings: what knows nothing of the ledger."""
