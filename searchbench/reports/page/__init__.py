"""report.html: the data that it holds, and putting it together with the files of `web`."""
