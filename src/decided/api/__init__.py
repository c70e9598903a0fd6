"""Calls that arrive as JSON, one at a time over MCP or many in a batch."""
