"""Import and export: other tools' records of decisions, and ours for other tools."""
