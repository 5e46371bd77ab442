"""Plain data types, and the readers that every layer shares."""
