"""Decisions made in conversations with coding agents: reading them, the private inbox, and model calls."""
