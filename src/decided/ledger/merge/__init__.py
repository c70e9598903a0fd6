"""Joining two versions of a ledger file, for git's merge driver and for `repair`."""
