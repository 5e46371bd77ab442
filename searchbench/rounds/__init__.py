"""Planning and running rounds."""
