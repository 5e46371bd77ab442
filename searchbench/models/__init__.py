"""Talking to a model: its settings, the providers' APIs, and the loop that lets it call tools."""
