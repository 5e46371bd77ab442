"""Sweeps: the settings to try, the splits to try them on, and the choice among them."""
