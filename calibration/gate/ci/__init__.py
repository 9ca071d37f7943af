"""The download for CI, and its workflow."""
