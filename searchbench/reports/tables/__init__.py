"""A bundle's figures as tables of plain text, which the terminal, the page and Markdown each draw."""
