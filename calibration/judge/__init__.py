"""What a judge is, and running one over a study."""
