"""What a bundle shows and what it does not, in sentences."""
