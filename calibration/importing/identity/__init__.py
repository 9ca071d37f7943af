"""Which case and item a row is about."""
