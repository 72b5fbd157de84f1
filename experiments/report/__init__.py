"""`restyle report`: an HTML page, and Markdown and LaTeX tables, from finished runs."""
