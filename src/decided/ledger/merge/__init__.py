"""Joining two versions of a ledger file, for git's merge driver and for `repair`."""

DRIVER = "decided"
"""The name of our merge driver in `.gitattributes`."""
