"""What earlier fixes taught, and recalling it for a new issue."""
