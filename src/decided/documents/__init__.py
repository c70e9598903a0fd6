"""Readers for the formats in which other tools and people write decisions down."""
