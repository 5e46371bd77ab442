"""Task sets: reading each format into one Task type."""
