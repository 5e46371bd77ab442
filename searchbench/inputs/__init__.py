"""Readers of users' files: text, rows, JSON, archives, settings and plug-ins."""
