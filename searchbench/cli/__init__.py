"""The command line: it parses, calls `api` and prints. Commands import what is slow, so --help is quick."""
