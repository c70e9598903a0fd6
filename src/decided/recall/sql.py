"""Conditions on a table's `path` column."""

AT_OR_UNDER = "(path = :path OR path > :path || '/' AND path < :path || '0')"
"""The parameter `path`, or anything in that folder. "0" is the character after "/"."""
