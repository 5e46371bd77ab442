"""What a search can know of a snapshot: graph, text and history."""
