"""The MCP server, through which a coding agent calls SAGE."""
