"""The vocabulary, as types."""
