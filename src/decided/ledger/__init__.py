"""The only code that opens `decisions/` and the event log: locate, lock, read, commit, merge."""
