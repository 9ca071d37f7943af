"""A study's parts: its settings, criteria, items, raters and samples."""
