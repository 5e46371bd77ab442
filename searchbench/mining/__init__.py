"""Making task sets from a repository's history, and auditing them."""
