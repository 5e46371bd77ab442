"""One module a command, named after it. Heavy imports stay inside the functions, so --help is quick."""
