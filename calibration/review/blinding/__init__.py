"""What a rater may see, and what must not leave the study."""
