"""Child processes that answer requests, and never outlive their parent."""
