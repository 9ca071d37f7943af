"""What a judge is."""
