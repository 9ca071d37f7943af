"""Where each side's responses come from."""
