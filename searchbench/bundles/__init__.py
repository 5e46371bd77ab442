"""The folder that a round leaves: writing, reading, scoring and verifying it."""
