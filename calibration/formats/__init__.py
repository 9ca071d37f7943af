"""Bytes to tables and back. Nothing here knows what a table means for a study."""
