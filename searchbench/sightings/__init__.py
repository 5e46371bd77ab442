"""Which files a tool call listed, showed, opened or edited, from its arguments and its output."""
