"""Bundles, shown to people."""
