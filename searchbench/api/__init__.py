"""Whole jobs, each as one call. The command line and `import searchbench` both come here."""
