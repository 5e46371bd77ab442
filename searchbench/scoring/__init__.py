"""Scores and decisions, as pure functions of task, graph and trace."""
