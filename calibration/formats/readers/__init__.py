"""Each kind of file as a grid of text, and what one cell holds."""
