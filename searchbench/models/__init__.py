"""Talking to a model: its settings, the two APIs, and the loop that lets it call tools."""
