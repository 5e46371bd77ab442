"""Built-in anchors: where a search starts."""
