"""Questions about a codebase, answered with sources and kept as conversations."""
