"""The MCP server, which offers the ledger's verbs to a coding agent as tools."""
