"""The Model Context Protocol: other people's servers as tools, and our tools as a server."""
