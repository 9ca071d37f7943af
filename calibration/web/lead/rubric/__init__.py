"""The Rubric page."""
