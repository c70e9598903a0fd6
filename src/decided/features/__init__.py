"""The feature log: commits, pull requests, missions and conversations, grouped into features."""
