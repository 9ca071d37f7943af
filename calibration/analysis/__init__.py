"""A study's labels to findings. Pages, reports and commands only show what is computed here."""
