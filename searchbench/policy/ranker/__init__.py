"""The weights that turn signals into probabilities, and how they are fitted."""
