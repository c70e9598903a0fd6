"""What `init` writes: the merge driver, and the skills, hooks and MCP server of each coding agent."""
