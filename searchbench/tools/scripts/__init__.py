"""Short Python scripts that combine search results, run in a sandbox."""
