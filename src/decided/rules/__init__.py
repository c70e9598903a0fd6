"""Holding the code to decisions' rules."""
