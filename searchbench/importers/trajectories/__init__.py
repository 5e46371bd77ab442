"""Runs that other agents recorded, read into trace events."""
