"""Running other programs on a task: their workspace, their sandbox, and making sure that they end."""
