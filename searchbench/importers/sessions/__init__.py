"""Turns a user's own agent logs into tasks and traces, with one run for each request."""
