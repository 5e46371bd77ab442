"""Each job as one typed call. The command line and `import searchbench` both use these."""
