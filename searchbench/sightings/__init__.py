"""Works out which files a tool call listed, showed, opened or edited, from its arguments and output."""
