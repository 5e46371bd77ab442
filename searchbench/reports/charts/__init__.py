"""Charts, drawn once as SVG for both the page and files of their own."""
