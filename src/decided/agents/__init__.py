"""What is installed into git, Claude Code and Codex: the merge driver, skills, hooks and the MCP server."""
