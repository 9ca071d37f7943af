"""Which items a round holds."""
