"""What is particular to each coding agent: one module for each, and one registry."""
