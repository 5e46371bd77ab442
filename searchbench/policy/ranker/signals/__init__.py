"""What an issue and a repository say about where the fix is. Each signal is one number a file."""
