"""The built-in metrics. Each is a function of one run."""
