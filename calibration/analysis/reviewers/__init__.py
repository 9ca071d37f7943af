"""How the reviewers agree with each other."""
