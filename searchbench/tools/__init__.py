"""What a model can call: tool sets, lookups, scripts, and the MCP client and server."""
